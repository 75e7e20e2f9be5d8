import { realpathSync } from "node:fs";
import { relative, resolve } from "node:path";
import { HarnessError } from "../../base/model/error.ts";
import type { Harness } from "../../base/model/harness.ts";
import { isWithin } from "../../base/model/path.ts";

/** Paths are relative to the current folder or `--dir`, as in git, when that is in the base checkout or a session. */
export async function repositoryPaths(harness: Harness, dir: string, id: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const worktrees = (await harness.list({ changes: false })).filter(({ isWorktree }) => isWorktree);
  // The base comes last, since the worktrees may lie inside it.
  const roots = [await harness.path(id), ...worktrees.map(({ path }) => path), harness.root];
  const here = realpathSync(dir);
  return paths.map((path) => {
    const absolute = resolve(roots.some((root) => isWithin(root, here)) ? here : harness.root, path);
    const root = roots.find((candidate) => isWithin(candidate, absolute));
    if (root !== undefined) return relative(root, absolute) || ".";
    throw new HarnessError("usage", `${path} is outside the repository.`, [
      `See the changed files: gz-ia diff ${id} --stat`,
    ]);
  });
}

/** For `get` and `drop`. An unset variable gives an empty path, which would resolve to the whole folder. */
export function pathsToChange(harness: Harness, dir: string, id: string, paths: string[]): Promise<string[]> {
  if (paths.includes("")) throw new HarnessError("usage", "A path is empty.", ["For the whole folder, write a dot."]);
  return repositoryPaths(harness, dir, id, paths);
}
