import { renameSync } from "node:fs";
import { basename, isAbsolute, join, relative, resolve } from "node:path";
import { formatConfig, readSettings, type Setting } from "../../../base/git/config.ts";
import type { ConfigEntry } from "../../../base/git/environment.ts";
import { copyIndex } from "../../../base/git/index-file.ts";
import { type RefListing, readRefListing } from "../../../base/git/mirror.ts";
import {
  createEmptyDirectory,
  createPrivateDirectory,
  formatSettings,
  isShared,
  submoduleDirectories,
} from "../../../base/git/private-directory.ts";
import { withoutSecretSettings } from "../../../base/git/secrets.ts";
import { Unsound } from "../../../base/git/side.ts";
import { exists, readText, removeTree, writeAtomically } from "../../../base/system/files.ts";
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
  const own = settings.filter(({ scope }) => scope === "local" || scope === "worktree");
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

function writePlainConfig({ notes }: GitDirs, idLength: number): void {
  writeAtomically(join(notes, "config"), formatConfig(formatSettings(idLength)));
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
  const guard = guardFolder(layout, session.record.id);
  createPrivateDirectory(join(draft, module), {
    gitDir: outer.gitDir,
    commonDir,
    listing,
    settings: ownSettings(settings, layout, dirs),
    objects: join(module === "" ? COMMON_INSIDE : OUTER_INSIDE, module, "objects"),
    include: module === "" ? join(COMMON_INSIDE, relative(commonDir, guard), "config") : null,
  });
  writePlainConfig(dirs, listing.head.commit?.length ?? 40);
  copyIndex(join(draft, module, "index"), join(dirs.notes, "index"));
  const shallowRoots = readText(join(draft, module, "shallow"));
  if (shallowRoots !== null) writeAtomically(join(dirs.notes, "shallow"), shallowRoots);
  writeKnownRefs(
    dirs,
    [...listing.refs].filter(([ref]) => isShared(ref)),
  );
  const tip = listing.refs.get(branch ?? "") ?? null;
  const last = { head: positionOf(listing, branch), tip, mergeHead: null, stamps: null, holdsOtherWork: false };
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
  const idLength = session.record.baseCommit?.length ?? 40;
  const { gitDir } = gitDirsOf(session).outer;
  // Outside, it would lie among the objects or refs of another submodule.
  const intrudesOn = (module: string): boolean =>
    dirs.outer.gitDir.startsWith(`${join(gitDir, module)}/`) &&
    !dirs.outer.gitDir.startsWith(`${join(gitDir, module)}/modules/`);
  if (basename(dirs.notes).length > LONGEST_NAME || submoduleDirectories(gitDir).some(intrudesOn))
    throw new Unsound(`${dirs.innerPath} cannot be a submodule's git directory.`);
  if (!exists(dirs.outer.gitDir)) createEmptyDirectory(dirs.outer.gitDir, formatConfig(formatSettings(idLength)));
  writePlainConfig(dirs, idLength);
  return { head: null, tip: null, mergeHead: null, stamps: null, holdsOtherWork: false };
}
