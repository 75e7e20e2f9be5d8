import { join, resolve } from "node:path";
import { exists, statOf } from "../system/files.ts";
import { readPlainFile } from "../system/untrusted-files.ts";
import { GITLINK_MODE } from "./diff.ts";
import { type Checkout, fromRaw, git, gitFields, runGit } from "./run.ts";
import { listIndex } from "./status.ts";

export async function listGitlinks(at: Checkout): Promise<{ path: string; commit: string }[]> {
  return (await listIndex(at, GITLINK_MODE)).map(({ path, id }) => ({ path: fromRaw(path), commit: id }));
}

export function gitDirOf(folder: string): string | null {
  const dotGit = join(folder, ".git");
  const stats = statOf(dotGit);
  if (stats?.isDirectory()) return dotGit;
  const target = readPlainFile(dotGit)?.match(/^gitdir: (.*)/)?.[1];
  return target === undefined ? null : resolve(folder, target);
}

/**
 * Submodules with edits that they have not committed. A submodule's config is the agent's to write, so its index
 * and files are read through the outer git directory and never through its own. `moved` has the commits
 * that submodules are at, where the outer index may not say so yet.
 */
export async function dirtySubmodules(at: Checkout, moved = new Map<string, string>()): Promise<string[]> {
  if (!exists(join(at.workTree, ".gitmodules"))) return [];
  const dirty: string[] = [];
  for (const { path, commit } of await listGitlinks(at)) {
    const workTree = join(at.workTree, path);
    // A link back to an outer folder would be followed for ever.
    const gitDir = statOf(workTree)?.isDirectory() ? gitDirOf(workTree) : null;
    if (gitDir === null || !statOf(join(gitDir, "index"))?.isFile()) continue;
    const objects = JSON.stringify(join(gitDir, "objects"));
    const env = { ...at.env, GIT_INDEX_FILE: join(gitDir, "index"), GIT_ALTERNATE_OBJECT_DIRECTORIES: objects };
    const inner = { ...at, workTree, env };
    const edits = await git(inner, ["ls-files", "--modified", "--others", "--exclude-standard"]);
    const staged = await runGit(inner, ["diff-index", "--cached", "--quiet", moved.get(path) ?? commit, "--"], {
      expect: [1, 128],
    });
    if (edits !== "" || staged.status !== 0) dirty.push(path);
    else dirty.push(...(await dirtySubmodules(inner)).map((nested) => join(path, nested)));
  }
  return dirty;
}

/** The paths that a tree's `.gitmodules` declares. */
export async function declaredSubmodules(at: Checkout, tree: string): Promise<string[]> {
  const args = ["config", "-z", "--blob", `${tree}:.gitmodules`, "--get-regexp", "^submodule\\..*\\.path$"];
  return (await gitFields(at, args, { expect: [1, 128] })).map((entry) =>
    fromRaw(entry.slice(entry.indexOf("\n") + 1)),
  );
}
