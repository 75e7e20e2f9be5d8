import { existsSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import { refreshIndex } from "../../../../base/git/index-file.ts";
import { HarnessError } from "../../../../base/model/error.ts";
import { isWithin } from "../../../../base/model/path.ts";
import { listFolder, readText, removeTree, statOf } from "../../../../base/system/files.ts";
import { capture } from "../../../../base/system/spawn.ts";
import type { BuildKind, CopiedBuild } from "../kind.ts";
import { Sources } from "./sources.ts";
import { profilesOf, type Unit, unitsOf, withDependents } from "./units.ts";

/** Cargo does not compile a crate again when only one of these has changed. */
const PLACES = /^CARGO_(MANIFEST_(DIR|PATH)|TARGET_TMPDIR|BIN_EXE_[^=]*)=/;
/** Any use but to include a generated file keeps the path for run time. */
const KEEPS_OUT_DIR = /(?<!include\w*!\s*\(\s*concat!\s*\(\s*)\b(option_)?env!\s*\(\s*"OUT_DIR"/;

interface Judging extends CopiedBuild {
  /** The folder that rustc ran in, from the root. */
  workspace: string;
  sources: Sources;
  units: Unit[];
}

/** Those of the files, and of the files in those folders, that hold the text. */
async function filesHolding({ checkout }: CopiedBuild, text: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const argv = ["grep", "-rlF", "-e", text, "--", ...paths];
  const { status, stdout, stderr } = await capture({ argv, cwd: "/", env: { ...checkout.env, LC_ALL: "C" } });
  if (status > 1) throw new HarnessError("failed", stderr.trim());
  return stdout.toString().split("\n").filter(Boolean);
}

/** Whether it is compiled from the project's own files, and not from a registry's. */
function isLocal({ base }: CopiedBuild, { read }: Unit): boolean {
  const root = read?.files[0];
  return root !== undefined && (!isAbsolute(root) || isWithin(base, root));
}

/** The nearest folder above a file that has a manifest in the base. */
function packageFolderOf({ base, workspace }: Judging, file: string): string {
  let folder = dirname(isAbsolute(file) ? relative(base, file) : join(workspace, file));
  while (folder !== "." && !existsSync(join(base, folder, "Cargo.toml"))) folder = dirname(folder);
  return folder;
}

/** Another workspace may share the target folder. Its paths start elsewhere, so other files would be compared. */
function isOfWorkspace(judging: Judging, { packageName, read }: Unit): boolean {
  const manifest = readText(join(judging.base, packageFolderOf(judging, read?.files[0] ?? ""), "Cargo.toml")) ?? "";
  return [...manifest.matchAll(/\bname\s*=\s*["']([^"']*)/g)].some(([, name]) => name === packageName);
}

function isCrateValid(judging: Judging, unit: Unit): boolean {
  const { base, worktree, path, workspace, sources } = judging;
  if (unit.read === null) return false;
  const { files, variables } = unit.read;
  const isGenerated = (file: string): boolean => isAbsolute(file) && isWithin(join(base, path), file);
  // Cargo would go on watching the base's file.
  if (files.some((file) => isAbsolute(file) && isWithin(base, file) && !isGenerated(file))) return false;
  if (!isLocal(judging, unit)) return true;
  if (!isOfWorkspace(judging, unit)) return false;

  const own = files.filter((file) => !isAbsolute(file)).map((file) => join(workspace, file));
  if (!own.every((file) => sources.areSame(file))) return false;
  return variables.every((variable) => {
    if (!variable.startsWith("OUT_DIR=")) return !PLACES.test(variable) && !variable.includes(base);
    return files.some(isGenerated) && !own.some((file) => KEEPS_OUT_DIR.test(readText(join(worktree, file)) ?? ""));
  });
}

/** The folder of each of the project's own packages with this name that has a build script. */
function localPackagesOf(judging: Judging, { packageName }: Unit): string[] {
  const scripts = judging.units.filter(
    (unit) => unit.packageName === packageName && /"dep_info":"[^"]*\/dep-build-script-/.test(unit.details),
  );
  return scripts
    .filter((script) => isLocal(judging, script))
    .map(({ read }) => packageFolderOf(judging, read?.files[0] ?? ""));
}

/** A script may read or write anything in its package without saying so, and may note where it ran. */
async function isRunValid(judging: Judging, unit: Unit, runFolder: string): Promise<boolean> {
  const { base, worktree, sources, checkout } = judging;
  const output = readText(join(runFolder, "output"));
  const outDir = readText(join(runFolder, "root-output"));
  const out = join(runFolder, "out");
  if (output === null || outDir === null || !existsSync(out)) return false;
  // Cargo itself corrects the script's own OUT_DIR in what it printed.
  if (output.replaceAll(outDir, "").includes(base) || existsSync(join(out, "build/CMakeCache.txt"))) return false;
  const packages = localPackagesOf(judging, unit);
  if (packages.length === 0) return true;

  const watched = [...output.matchAll(/^cargo::?rerun-if-changed=([^/].*)/gm)].map(([, file = ""]) => file);
  const inputs = packages.flatMap((folder) => [folder, ...watched.map((file) => join(folder, file))]);
  if (!inputs.every((input) => sources.areSame(input))) return false;
  if ((await filesHolding(judging, base, [out])).length > 0) return false;

  // Where a script watches nothing, Cargo wants the time of the package's newest file to the nanosecond. Node has microseconds.
  const newest = unit.details.match(/"Precalculated":"[\d.]+s \(([^/"][^"]*)\)"/)?.[1];
  for (const file of newest ? packages.map((folder) => join(folder, newest)) : []) {
    if (!statOf(join(worktree, file))?.isFile() || !sources.areSame(file)) continue;
    await capture({ argv: ["touch", "-m", "-r", join(base, file), join(worktree, file)], cwd: "/", env: checkout.env });
  }
  return true;
}

/** A macro that asks where the package lies can read its files or embed its path, and rustc notes neither. */
async function usersOfPathMacros(judging: Judging, profiles: string[]): Promise<Set<Unit>> {
  const libraries = profiles.flatMap((profile) =>
    listFolder(join(profile, "deps"))
      .filter((name) => /-[0-9a-f]{16}\.(so|dylib)$/.test(name))
      .map((name) => join(profile, "deps", name)),
  );
  const askingForPath = await filesHolding(judging, "CARGO_MANIFEST_DIR", libraries);
  const macros = judging.units.filter(({ id }) => askingForPath.some((file) => file.includes(`-${id}.`)));
  const users = withDependents(macros, judging.units);
  for (const macro of macros) users.delete(macro);
  return users;
}

async function adapt(copied: CopiedBuild): Promise<void> {
  const { base, path, copy, checkout } = copied;
  const profiles = profilesOf(realpathSync(copy));
  const units = profiles.flatMap(unitsOf);
  const workspace = existsSync(join(base, dirname(path), "Cargo.toml")) ? dirname(path) : ".";
  const judging = { ...copied, workspace, units, sources: new Sources(copied) };
  const suspect = await usersOfPathMacros(judging, profiles);
  for (const unit of units) {
    const { runFolder } = unit;
    const isValid = runFolder
      ? await isRunValid(judging, unit, runFolder)
      : isCrateValid(judging, unit) && !(suspect.has(unit) && isLocal(copied, unit));
    if (isValid) continue;
    removeTree(unit.fingerprint);
    if (runFolder) removeTree(runFolder);
  }
  await refreshIndex(checkout);
}

/** rustc discards `incremental` in another folder. A finished program may be of other sources; Cargo links it anew. */
function leftOut(target: string): string[] {
  return profilesOf(target).flatMap((profile) => {
    const paths = ["", "examples"].flatMap((place) =>
      listFolder(join(profile, place)).map((name) => join(profile, place, name)),
    );
    const finished = paths.filter((file) => {
      const stats = statOf(file);
      if (!stats?.isFile() || /-[0-9a-f]{16}(\.\w+)?$/.test(file)) return false;
      return stats.nlink > 1 || file.endsWith(".d") || existsSync(`${file.replace(/\.\w+$/, "")}.d`);
    });
    return [join(profile, "incremental"), ...finished].map((file) => relative(target, file));
  });
}

/** A folder in a layout that is not known here is not recognised, and so not copied. */
export const cargoTarget: BuildKind = {
  isOne: (folder) => existsSync(join(folder, ".rustc_info.json")) && profilesOf(realpathSync(folder)).length > 0,
  usualNames: ["target"],
  manifests: ["Cargo.toml"],
  variables: ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"],
  leftOut,
  adapt,
};
