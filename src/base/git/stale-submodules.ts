import { GITLINK_MODE } from "./diff.ts";
import { updateIndex } from "./index-file.ts";
import { type ReflogEntry, readReflog } from "./refs.ts";
import { type Checkout, fromRaw, git, gitLines } from "./run.ts";
import type { Status } from "./status.ts";
import { listGitlinks } from "./submodule-changes.ts";

/** A raw diff for each line of `commits`: between its two commits, or from the parent of its one. */
function pinChanges(at: Checkout, commits: string[], paths: string[]): Promise<string> {
  const compare = ["diff-tree", "--stdin", "-r", "--raw", "--ignore-submodules=none", "--", ...paths];
  return git(at, ["--literal-pathspecs", ...compare], { input: commits.map((line) => `${line}\n`).join("") });
}

/** Text that holds every id which these paths had, at HEAD or at an ancestor that this checkout has stood on. */
async function earlierPins(at: Checkout, head: string, reflog: ReflogEntry[], paths: string[]): Promise<string> {
  const visited = [...new Set(reflog.map(({ commit }) => commit))];
  const abandoned = new Set(
    await gitLines(at, ["rev-list", "--stdin"], { input: [...visited, `^${head}`, ""].join("\n") }),
  );
  const pairs = visited.filter((commit) => !abandoned.has(commit)).map((commit) => `${head} ${commit}`);
  return (
    (await git(at, ["--literal-pathspecs", "ls-tree", head, "--", ...paths])) + (await pinChanges(at, pairs, paths))
  );
}

/**
 * A merge or rebase moves a submodule's entry and leaves its checkout behind, and staging that would take the move
 * back. In a scratch index where all is staged, this restores such entries. Gives the commit that each checkout is at.
 */
export async function unstageStaleSubmodules(scratch: Checkout, status: Status): Promise<Map<string, string>> {
  const { head, movedSubmodules: moved } = status;
  if (head === null || moved.length === 0) return new Map();
  const paths = moved.map(({ path }) => fromRaw(path));
  const reflog = await readReflog(scratch, "HEAD");
  const madeHere = reflog
    .filter(({ message }) => /^(commit|gz-ia: safety commit)/.test(message))
    .map(({ commit }) => commit);
  const [staged, earlier, ownMoves] = await Promise.all([
    listGitlinks(scratch),
    earlierPins(scratch, head, reflog, paths),
    pinChanges(scratch, madeHere, paths),
  ]);
  // A pin that was committed here is one that the checkout was at, so it has been moved away on purpose.
  const outrun = moved.filter(({ inIndex }) => !ownMoves.includes(`${inIndex} M`)).map(({ path }) => fromRaw(path));
  const stale = new Map(
    staged
      .filter(({ path, commit }) => outrun.includes(path) && earlier.includes(commit))
      .map(({ path, commit }) => [path, commit]),
  );
  const entries = moved
    .filter(({ path }) => stale.has(fromRaw(path)))
    .map(({ path, inIndex }) => `${GITLINK_MODE} ${inIndex}\t${path}`);
  await updateIndex(scratch, ["--index-info"], entries);
  return stale;
}
