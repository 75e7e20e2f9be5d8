import { join } from "node:path";
import { exists } from "../system/files.ts";
import { readPlainFile } from "../system/untrusted-files.ts";
import { independentCommits } from "./commits.ts";
import { GITLINK_MODE, pathChangesBetween, type TreeChange } from "./diff.ts";
import { type Checkout, fromRaw, git, gitLines } from "./run.ts";
import { gitDirOf } from "./submodule-changes.ts";

/** Read from its files, since git is never run with a submodule's own config. */
function hasOnlyBeenAt(folder: string, commit: string): boolean {
  const gitDir = gitDirOf(folder);
  if (gitDir === null || readPlainFile(join(gitDir, "HEAD"))?.trim() !== commit) return false;
  const moves = readPlainFile(join(gitDir, "logs/HEAD"))?.split("\n").filter(Boolean) ?? [];
  // The clone's own first line names wherever the base's copy was.
  return moves.every((line) => line.split(" ")[1] === commit || line.includes("\tclone: "));
}

/**
 * A merge moves a submodule's pin and leaves its checkout behind, and `git add -A` then commits the old pin again.
 * Gives each pin that `tree` takes back to where it was at `start`, though the checkout has never been moved.
 */
export async function pinsSweptBack(at: Checkout, start: string, head: string, tree: string): Promise<TreeChange[]> {
  if (head === start || !exists(join(at.workTree, ".gitmodules"))) return [];
  const own = [head, "--not", "--exclude=harness/*", "--branches", "--remotes"];
  const boundary = (await gitLines(at, ["rev-list", "--boundary", ...own, "--"])).filter((line) =>
    line.startsWith("-"),
  );
  const [developers = head, another] = await independentCommits(
    at,
    boundary.map((line) => line.slice(1)),
  );
  if (another !== undefined) return [];
  const bumps = (await pathChangesBetween(at, start, developers)).filter(
    ({ oldMode, newMode }) => oldMode === GITLINK_MODE && newMode === GITLINK_MODE,
  );
  const swept: TreeChange[] = [];
  for (const change of bumps.length > 0 ? await pathChangesBetween(at, developers, tree) : []) {
    const path = fromRaw(change.path);
    const isTakenBack = bumps.some((bump) => bump.path === change.path && bump.oldId === change.newId);
    if (!isTakenBack || !hasOnlyBeenAt(join(at.workTree, path), change.newId)) continue;
    const subjects = await git(at, ["--literal-pathspecs", "rev-list", "--format=%s", ...own, "--", path]);
    if (!/^Revert /m.test(subjects)) swept.push(change);
  }
  return swept;
}
