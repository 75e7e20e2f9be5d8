import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { ignoredAmong } from "../../base/git/ignore-rules.ts";
import { foldersOf } from "../../base/git/populate.ts";
import { readHead } from "../../base/git/refs.ts";
import { sessionCheckout } from "../../base/git/repository.ts";
import { fromRaw } from "../../base/git/run.ts";
import type { Config } from "../../base/model/config.ts";
import { isWithin } from "../../base/model/path.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { listOf } from "../../base/model/text.ts";
import { exists, listFolder, makeFolder, moveIfPresent, statOf, writeAtomically } from "../../base/system/files.ts";
import { INCLUDE_FILE, readSettingsFile } from "../../core/config/text-file.ts";
import { type Context, requireRepository, warnOf } from "../../core/context/context.ts";
import { separateCargo } from "../../core/context/inherited/cargo.ts";
import { installFolder, mavenRepositoryIn } from "../../core/context/inherited/installs.ts";
import { redirectSettings } from "../../core/context/inherited/variables.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { adviseOnce, SECRETS, unmovableNotice } from "./advice.ts";
import { type Build, findBuilds, ignoresItself } from "./builds/find.ts";
import { type Builds, installBuilds } from "./builds/install.ts";
import { backdate, copyLink, copyPath, hasRoomFor, type Transfer } from "./copy.ts";
import { dropBuildInfo, findDependencies, redirectLaunchers, warnOfStaleDependencies } from "./dependencies.ts";
import { findIncludes, type Includes, includePatterns } from "./includes.ts";
import { makeMavenRepository } from "./maven.ts";
import { findSiblings, linkSiblings } from "./siblings.ts";
import { surveyBase } from "./survey.ts";

export interface Dependencies {
  /** The base's `node_modules` folders. */
  paths: string[];
  /** Where an up-to-date copy of one of them lies ready to be moved. */
  ready: Map<string, string>;
}

export interface FromBase {
  dependencies: Dependencies;
  builds: Builds;
}

/** The base's dependency folders, given the tracked folders of the commit that they are for. */
export async function dependenciesFor(context: Context, config: Config, folders: string[]): Promise<string[]> {
  return config.dependencies === "none" ? [] : findDependencies(requireRepository(context), folders.map(fromRaw));
}

/** The base's build folders, in the same way. */
export async function buildsFor(context: Context, config: Config, folders: string[]): Promise<Build[]> {
  return config.builds === "none" ? [] : findBuilds(requireRepository(context), folders.map(fromRaw));
}

/** What to copy from the base for a commit with these folders, when nothing lies ready. */
export async function findInBase(context: Context, config: Config, folders: string[]): Promise<FromBase> {
  const [paths, found] = await Promise.all([
    dependenciesFor(context, config, folders),
    buildsFor(context, config, folders),
  ]);
  return { dependencies: { paths, ready: new Map() }, builds: { found, ready: new Map() } };
}

/** Copies a path, or what the worktree lacks of it, and gives the paths that it made. */
async function copyMissing(transfer: Transfer, path: string): Promise<string[]> {
  const source = join(transfer.base, path);
  const present = statOf(join(transfer.root, path));
  if (!existsSync(source) || !hasRoomFor(transfer.root, path)) return [];
  const isFolder = statSync(source).isDirectory();
  const isLink = statOf(source)?.isSymbolicLink();
  if (present) {
    const copied: string[] = [];
    if (!present.isDirectory() || !isFolder || isLink) return copied;
    for (const name of listFolder(source)) copied.push(...(await copyMissing(transfer, join(path, name))));
    return copied;
  }
  if (!isFolder && !statSync(source).isFile()) return [];
  // A linked folder is usually shared on purpose, and may be of any size.
  if (isFolder && isLink) {
    copyLink(transfer, path);
    return [path];
  }
  await copyPath(transfer, path);
  // A Makefile often has a rule that would replace an older .env with its template.
  if (isFolder || !SECRETS.test(basename(path))) await backdate(transfer, path);
  else redirectEnvFile(transfer, path);
  return [path];
}

/** A path into the base in a copied `.env` would lead to the developer's own data. */
function redirectEnvFile({ base, root }: Transfer, path: string): void {
  const file = join(root, path);
  const before = readFileSync(file);
  const after = isUtf8(before) && redirectSettings(before.toString(), { base, worktree: root });
  if (after && after !== before.toString()) writeAtomically(file, after, statSync(file).mode);
}

export async function copyDependencies(
  context: Context,
  worktree: string,
  { paths, ready }: Dependencies,
): Promise<string[]> {
  const { base } = context.layout;
  const missing = paths.filter(
    (path) => exists(join(worktree, dirname(path))) && hasRoomFor(worktree, path) && !exists(join(worktree, path)),
  );
  for (const path of missing) {
    const copy = ready.get(path);
    if (copy === undefined || !moveIfPresent(copy, join(worktree, path))) {
      context.notify({ level: "progress", message: `Copying ${path}` });
      await copyPath({ base, root: worktree, env: context.env }, path);
    }
    redirectLaunchers(base, worktree, path);
    dropBuildInfo(join(worktree, path));
  }
  return missing;
}

/** What `.worktreeinclude` and `copy` name, apart from gz-ia's own folders and those in `leaveOut`. */
export async function includesOf(
  context: Context,
  config: Config,
  leaveOut: string[],
): Promise<Includes & { leftOut: string[] }> {
  const { layout } = context;
  // Without its own, Go would find the base's in a parent folder, or build without the modules that it names.
  const goWorkspace = exists(join(layout.base, "go.work")) ? ["go.work", "go.work.sum"] : [];
  const patterns = includePatterns(readSettingsFile(join(layout.base, INCLUDE_FILE)), [...config.copy, ...goWorkspace]);
  const ownFolders = [layout.harness, config.worktrees]
    .filter((folder) => isWithin(layout.base, folder))
    .map((folder) => relative(layout.base, folder));
  const leftOut = [...ownFolders, ...leaveOut];
  return { ...(await findIncludes(requireRepository(context), patterns, leftOut)), leftOut };
}

/** A developer whose Cargo builds go elsewhere may have no rule for the `target/` that a session builds in. */
function ignoreOwnTarget({ env, layout }: Context, worktree: string): void {
  const target = join(worktree, "target");
  if (!exists(join(worktree, "Cargo.toml")) || exists(target)) return;
  if (!Object.values(separateCargo(env, { base: layout.base, worktree })).includes(target)) return;
  writeAtomically(join(target, ".gitignore"), "*\n");
  // Cargo tags only a folder that it made itself.
  writeAtomically(join(target, "CACHEDIR.TAG"), "Signature: 8a477f597d28d172789f06886806bc55\n");
}

/** Copies what `.worktreeinclude` and `copy` name, then the builds. Gives all that was provisioned, `dependencies` included. */
export async function copyIgnored(
  context: Context,
  record: SessionRecord,
  config: Config,
  dependencies: string[],
  builds: Builds,
): Promise<string[]> {
  const { layout, notify, env } = context;
  const base = requireRepository(context);
  const copiedApart = [...dependencies, ...builds.found.map(({ path }) => path)];
  const { paths, unmovable, leftOut } = await includesOf(context, config, copiedApart);
  if (paths.length > 0) notify({ level: "progress", message: `Copying ${listOf(paths, 3)}` });
  const provisioned = [...dependencies];
  for (const path of paths)
    provisioned.push(...(await copyMissing({ base: layout.base, root: record.path, env }, path)));
  // Last, since a build is valid only for the files that are then in place.
  provisioned.push(...(await installBuilds(context, record, builds)));
  if (!record.runner) ignoreOwnTarget(context, record.path);

  const [ignored, advice] = await Promise.all([
    ignoredAmong(sessionCheckout(base, record), provisioned),
    adviseOnce(context, config, record, [...unmovable, ...leftOut]),
  ]);
  const safe = new Set(ignored);
  const exposed = provisioned.filter((path) => !safe.has(path) && !ignoresItself(join(record.path, path)));
  if (exposed.length > 0) {
    warnOf(context, {
      message: `The session's commit does not ignore ${listOf(exposed)}, so \`git add -A\` there would commit it.`,
      hints: ["Commit your .gitignore, or add the rule to .git/info/exclude."],
    });
  }
  for (const path of unmovable) notify(unmovableNotice(layout.base, path, "warning"));
  for (const notice of advice) notify(notice);
  return provisioned;
}

/** Prepares what the project needs outside its worktree: links to its siblings, and a place to install into. */
export async function provisionAround(context: Context, record: SessionRecord): Promise<void> {
  const { layout } = context;
  const { outward, javaBuildFiles } = await surveyBase(context);
  await linkSiblings(context, record, findSiblings(layout.base, outward));
  const { hasMirror, confines } = runnerOf(record);
  if (hasMirror || confines) return;
  const folder = installFolder(layout, record.id);
  makeFolder(folder);
  const buildFiles = javaBuildFiles.map((file) => join(record.path, file));
  makeMavenRepository(context, buildFiles, mavenRepositoryIn(folder));
}

/** Copies in the dependencies, listed files and builds that the worktree lacks, and gives their paths. */
export async function provisionWorktree(context: Context, record: SessionRecord, config: Config): Promise<string[]> {
  const checkout = sessionCheckout(requireRepository(context), record);
  const commit = (await readHead(checkout))?.commit ?? record.baseCommit;
  const folders = commit === null ? [] : await foldersOf(checkout, commit);
  const wanted = await findInBase(context, config, folders);
  await provisionAround(context, record);
  const dependencies = await copyDependencies(context, record.path, wanted.dependencies);
  warnOfStaleDependencies(context, record.path, dependencies);
  return copyIgnored(context, record, config, dependencies, wanted.builds);
}
