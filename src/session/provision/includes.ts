import { existsSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { ignoredAmong, untrackedMatches } from "../../base/git/ignore-rules.ts";
import type { Checkout } from "../../base/git/run.ts";
import { foldersAbove } from "../../base/model/path.ts";
import { statOf } from "../../base/system/files.ts";

export interface Includes {
  paths: string[];
  /** Build folders that a pattern matches, and that are not copied, as a copy would go on using the base. */
  unmovable: string[];
}

/** A plain copy of a folder that holds one of these would go on using the base's sources. */
const BUILD_MARKERS = ["pyvenv.cfg", "CMakeCache.txt", ".rustc_info.json"];

const isUnmovable = (folder: string): boolean => BUILD_MARKERS.some((marker) => existsSync(join(folder, marker)));

export const withFoldersAbove = (path: string): string[] => [...foldersAbove(path), path];

/** The patterns of `.worktreeinclude`, then the paths of `copy`, which start at the root. */
export function includePatterns(includeFile: string | null, copy: string[]): string[] {
  const lines = (includeFile ?? "").split("\n").map((line) => line.replace(/(?<!\\)[ \t]+$/, ""));
  const paths = copy.map((path) => `/${normalize(path).replace(/\/$/, "")}`);
  return [...lines.filter((line) => line !== "" && !line.startsWith("#")), ...paths];
}

/** The ignored paths that match, as whole folders where possible. Nothing at or under a path of `leaveOut` is taken. */
export async function findIncludes(base: Checkout, patterns: string[], leaveOut: string[]): Promise<Includes> {
  if (patterns.length === 0) return { paths: [], unmovable: [] };
  const { folders, files, repositories } = await untrackedMatches(base, patterns);
  // A copy of a worktree would share its HEAD and index with the original.
  const worktrees = repositories.filter((path) => statOf(join(base.workTree, path, ".git"))?.isFile());

  const markers = files.filter((path) => BUILD_MARKERS.some((marker) => path.endsWith(`/${marker}`)));
  const tops = new Set(files.map((path) => path.split("/", 1)[0] ?? ""));
  const wanted = markers.map(dirname);
  // A loose pattern such as *.pem reaches into a virtualenv without asking for it.
  const excluded = [
    ...leaveOut,
    ...worktrees,
    ...wanted,
    ...[...tops].filter((top) => isUnmovable(join(base.workTree, top))),
  ];
  const holdsExcluded = new Set(excluded.flatMap(withFoldersAbove));
  const covered = new Set(excluded);
  const isOpen = (path: string): boolean =>
    !holdsExcluded.has(path) && !withFoldersAbove(path).some((at) => covered.has(at));

  const wholeFolders: string[] = [];
  for (const folder of (await ignoredAmong(base, folders.filter(isOpen))).sort()) {
    if (!isOpen(folder)) continue;
    wholeFolders.push(folder);
    covered.add(folder);
  }
  const unmovable = wanted.filter((folder) => !withFoldersAbove(folder).some((at) => leaveOut.includes(at)));
  return { paths: [...wholeFolders, ...(await ignoredAmong(base, files.filter(isOpen)))], unmovable };
}
