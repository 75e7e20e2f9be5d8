import { copyFileSync, renameSync, writeFileSync } from "node:fs";
import { basename, isAbsolute, join, relative, resolve } from "node:path";
import { formatConfig, readSettings, type Setting } from "../../../base/git/config.ts";
import type { ConfigEntry } from "../../../base/git/environment.ts";
import { copyFilterKeys } from "../../../base/git/filter-keys.ts";
import { copyIndex } from "../../../base/git/index-file.ts";
import { type RefListing, readRefListing } from "../../../base/git/mirror.ts";
import { isShared, sharedRefs, submoduleDirectories } from "../../../base/git/private-directory.ts";
import { withoutSecretSettings } from "../../../base/git/secrets.ts";
import { Unsound } from "../../../base/git/side.ts";
import {
  exists,
  listFolder,
  makeFolder,
  removeTree,
  unlessMissing,
  writeAtomically,
} from "../../../base/system/files.ts";
import { guardFolder, type Layout } from "../../../core/store/layout.ts";
import {
  COMMON_INSIDE,
  type GitDirs,
  gitDirsOf,
  type LastExchange,
  OUTER_INSIDE,
  outerStamps,
  type PrivateGit,
  stampsOf,
  writeKnownRefs,
  writeLastExchange,
} from "./directories.ts";

const LONGEST_NAME = 255;
const NO_EXCHANGE: LastExchange = { head: null, tip: null, mergeHead: null, stamps: null, holdsOtherWork: false };

/** Settings that describe how a git directory is laid out, or that have been expanded already. */
const LAYOUT_SETTING =
  /^(core\.(repositoryformatversion|bare|fsmonitor)|extensions\.(?!partialclone)\w+|include\.path|includeif\..*|lfs\.storage)$/;

export function positionOf({ head }: RefListing, branch: string | null): string | null {
  return head.ref !== null && head.ref === branch ? branch : head.commit;
}

/** The folder of a remote on this disk, or null for any other. */
export function localRemote({ key, value }: Setting, base: string): string | null {
  if (!/^(remote|submodule)\..*\.url$/.test(key)) return null;
  const path = value.replace(/^file:\/\//, "");
  return isAbsolute(path) || /^\.\.?(\/|$)/.test(path) ? resolve(base, path) : null;
}

function ownSettings(settings: Setting[], layout: Layout, { branch }: GitDirs): ConfigEntry[] {
  const own = settings.filter(
    ({ scope, key }) => (scope === "local" || scope === "worktree") && !LAYOUT_SETTING.test(key),
  );
  if (branch === null) return withoutSecretSettings(own.map(({ key, value }) => [key, value]));
  // The guard's hooks path comes by an include. With two in the file, `git config` could set neither.
  const entries = own
    .filter(({ scope, key }) => scope === "local" || key !== "core.hookspath")
    .map((setting): ConfigEntry => {
      const isRelative = setting.value.startsWith(".");
      return [setting.key, (isRelative && localRemote(setting, layout.base)) || setting.value];
    });
  return withoutSecretSettings(entries.filter(([key]) => key !== "core.worktree"));
}

/** The config of a git directory that has no settings. */
function plainConfig(idLength: number): string {
  const hash: ConfigEntry[] = idLength === 64 ? [["extensions.objectformat", "sha256"]] : [];
  return formatConfig([["core.repositoryformatversion", String(hash.length)], ["core.bare", "false"], ...hash]);
}

function createEmptyDirectory(path: string, config: string): void {
  for (const folder of ["refs/heads", "objects/pack", "info"]) makeFolder(join(path, folder));
  writeFileSync(join(path, "config"), config);
  writeFileSync(join(path, "HEAD"), "ref: refs/heads/main\n");
}

/** Copies the outer side's refs, index and rule files. It runs no git, because a launch waits for it. */
function fillDirectory(path: string, { outer, commonDir }: GitDirs, listing: RefListing): void {
  const { symbolic, head } = listing;
  const write = (name: string, text: string): void => writeAtomically(join(path, name), Buffer.from(text, "latin1"));
  write("packed-refs", [...sharedRefs(listing)].map(([ref, id]) => `${id} ${ref}\n`).join(""));
  for (const [ref, target] of symbolic) if (isShared(ref)) write(ref, `ref: ${target}\n`);
  if (head.commit !== null) write("HEAD", head.ref === null ? `${head.commit}\n` : `ref: ${head.ref}\n`);

  const { gitDir } = outer;
  const copy = (folder: string, name: string): unknown =>
    unlessMissing(() => copyFileSync(join(folder, name), join(path, name)));
  for (const name of ["shallow", "info/exclude", "info/attributes"]) copy(commonDir, name);
  for (const name of listFolder(gitDir).filter((entry) => entry.startsWith("sharedindex."))) copy(gitDir, name);
  copy(gitDir, "info/sparse-checkout");
  copyFilterKeys(gitDir, path);
  copyIndex(join(gitDir, "index"), join(path, "index"));
}

/** Writes one private directory into `draft`. Gives the step that is left for when the draft is in place. */
async function draftDirectory(
  session: PrivateGit,
  layout: Layout,
  module: string,
  draft: string,
  pendingSettings: Promise<Setting[]>,
): Promise<() => boolean> {
  const dirs = gitDirsOf(session, module);
  const { outer, commonDir, branch } = dirs;
  const before = outerStamps(dirs);
  const [listing, settings] = await Promise.all([readRefListing(outer), pendingSettings]);
  const path = join(draft, module);
  const plain = plainConfig(listing.head.commit?.length ?? 40);
  // It comes last, so that it has the last word.
  const guard = join(COMMON_INSIDE, relative(commonDir, guardFolder(layout, session.record.id)), "config");
  const include: ConfigEntry[] = module === "" ? [["include.path", guard]] : [];
  createEmptyDirectory(path, plain + formatConfig([...ownSettings(settings, layout, dirs), ...include]));
  const objects = join(module === "" ? COMMON_INSIDE : OUTER_INSIDE, module, "objects");
  writeAtomically(join(path, "objects/info/alternates"), `${objects}\n`);
  fillDirectory(path, dirs, listing);

  writeAtomically(join(dirs.notes, "config"), plain);
  copyIndex(join(path, "index"), join(dirs.notes, "index"));
  unlessMissing(() => copyFileSync(join(path, "shallow"), join(dirs.notes, "shallow")));
  writeKnownRefs(dirs, listing);
  const last = { ...NO_EXCHANGE, head: positionOf(listing, branch), tip: listing.refs.get(branch ?? "") ?? null };
  writeLastExchange(dirs, last);
  // A merge in progress is left for the first exchange to copy.
  const isSettled = !exists(join(outer.gitDir, "MERGE_HEAD"));
  return () => {
    if (isSettled) writeLastExchange(dirs, { ...last, stamps: stampsOf(dirs, before) });
    return isSettled;
  };
}

/** Call under the sandbox's lock, when there is none. True if it needs no exchange. */
export async function createPrivateGit(
  session: PrivateGit,
  layout: Layout,
  settings: Promise<Setting[]>,
): Promise<boolean> {
  const draft = `${session.path}-draft`;
  for (const stale of [draft, join(session.folder, "agreed")]) removeTree(stale);
  const lastSteps = await Promise.all([
    draftDirectory(session, layout, "", draft, settings),
    ...submoduleDirectories(gitDirsOf(session).outer.gitDir).map((module) =>
      draftDirectory(session, layout, module, draft, readSettings(gitDirsOf(session, module).outer)),
    ),
  ]);
  renameSync(draft, session.path);
  return lastSteps.map((step) => step()).every(Boolean);
}

/** Gives a submodule that the agent cloned an outer git directory, so that git outside can read its commits. */
export function adoptSubmodule(session: PrivateGit, dirs: GitDirs): LastExchange {
  const plain = plainConfig(session.record.baseCommit?.length ?? 40);
  const { gitDir } = gitDirsOf(session).outer;
  // Outside, it would lie among the objects or refs of another submodule.
  const intrudesOn = (module: string): boolean =>
    dirs.outer.gitDir.startsWith(`${join(gitDir, module)}/`) &&
    !dirs.outer.gitDir.startsWith(`${join(gitDir, module)}/modules/`);
  if (basename(dirs.notes).length > LONGEST_NAME || submoduleDirectories(gitDir).some(intrudesOn))
    throw new Unsound(`${dirs.innerPath} cannot be a submodule's git directory.`);
  if (!exists(dirs.outer.gitDir)) createEmptyDirectory(dirs.outer.gitDir, plain);
  writeAtomically(join(dirs.notes, "config"), plain);
  return NO_EXCHANGE;
}
