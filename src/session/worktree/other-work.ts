import { join } from "node:path";
import { countUnsavedCommits, hasObject } from "../../base/git/commits.ts";
import { GITLINK_MODE, pathChangesBetween } from "../../base/git/diff.ts";
import { autostashOf } from "../../base/git/merge.ts";
import { headLogMayHave } from "../../base/git/ref-files.ts";
import { listStash, readReflog } from "../../base/git/refs.ts";
import { fromRaw } from "../../base/git/run.ts";
import { dirtySubmodules, gitDirOf } from "../../base/git/submodule-changes.ts";
import { branchOf } from "../../base/model/session.ts";
import { headline, printableLine, shellWord } from "../../base/model/text.ts";
import { exists } from "../../base/system/files.ts";
import type { Context } from "../../core/context/context.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import type { Inspection } from "./inspection.ts";

type Found = Pick<Inspection, "record" | "checkout" | "snapshot" | "head" | "branches">;

async function inSubmodules({ layout }: Context, { record, checkout, snapshot, head }: Found): Promise<string[]> {
  if (!exists(join(checkout.workTree, ".gitmodules"))) return [];
  const movedSince = async (commit: string): Promise<[string, string][]> =>
    (await pathChangesBetween(checkout, commit, snapshot.tree))
      .filter(({ newMode }) => newMode === GITLINK_MODE)
      .map(({ path, newId }) => [fromRaw(path), newId]);
  const [moved, uncommitted] = await Promise.all([movedSince(record.baseCommit ?? head), movedSince(head)]);
  const work = (await dirtySubmodules(checkout, new Map([...moved, ...uncommitted, ...snapshot.staleSubmodules]))).map(
    (path) => `Submodule ${path} has uncommitted changes, which are not in the diff.`,
  );
  for (const [path, commit] of moved) {
    const [own, workTree] = [join(record.path, path), join(layout.base, path)];
    const gitDir = gitDirOf(workTree);
    if (
      snapshot.staleSubmodules.has(path) ||
      gitDirOf(own) === null ||
      (gitDir && (await hasObject({ gitDir, workTree, env: checkout.env }, commit)))
    )
      continue;
    const fetch = gitDir ? `git -C ${shellWord(workTree)} fetch ${shellWord(own)} HEAD` : "git submodule update --init";
    work.push(`Submodule ${path} is at a commit that your checkout lacks. Once it is integrated, fetch that: ${fetch}`);
  }
  return work;
}

async function inOtherCommits({ record, checkout, head, branches }: Found): Promise<string[]> {
  const reflog = headLogMayHave(checkout, "checkout: moving from") ? await readReflog(checkout, "HEAD") : [];
  const leftDetached = reflog.flatMap(
    ({ message }) => message.match(/^checkout: moving from ([0-9a-f]{40,64}) to /)?.[1] ?? [],
  );
  const work: string[] = [];
  for (const [name, tip] of [...branches, ...leftDetached.map((commit) => [commit, commit] as const)]) {
    if ((await countUnsavedCommits(checkout, [tip], [head, record.baseCommit ?? head])) === 0) continue;
    work.push(`Commits on ${name.replace("refs/heads/", "")} are not checked out, so they are not in the diff.`);
  }
  return work;
}

async function inStash(context: Context, { record, checkout }: Found): Promise<string[]> {
  const runner = runnerOf(record);
  if (runner.hasPrivateGit) return runner.otherWork(context, record);
  const isOwn = new RegExp(`^(WIP on|On) ${branchOf(record.id)}`);
  const own = (await listStash(checkout)).filter(({ message }) => isOwn.test(message));
  const work = own.map(({ message }) => `The stash entry "${message}" is not in the diff.`);
  return (await autostashOf(checkout)) ? [...work, "The edits that --autostash set aside are not in the diff."] : work;
}

/** Work that the snapshot and its history do not hold, in words. While there is any, a session is not done with. */
export async function findOtherWork(context: Context, found: Found): Promise<string[]> {
  const nested = found.snapshot.nestedRepositories.map(
    (path) => `${path} is a git repository of its own, so its files are not in the diff.`,
  );
  const leftOut = found.snapshot.leftOut.map(
    ({ path, reason }) => `${headline(printableLine(path), 200)} is not in the diff, because ${reason}.`,
  );
  const others = await Promise.all([inSubmodules(context, found), inOtherCommits(found), inStash(context, found)]);
  return [...nested, ...leftOut, ...others.flat()];
}
