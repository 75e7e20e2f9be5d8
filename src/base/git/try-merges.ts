import { mkdtempSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import pMap from "p-map";
import { removeTree } from "../system/files.ts";
import { gitVersion } from "./config.ts";
import { type MergeResult, mergeCommits } from "./merge.ts";
import type { Repository } from "./repository.ts";
import { type Checkout, gitFields, type RawPath } from "./run.ts";

export type MergeVerdict = Pick<MergeResult, "clean" | "conflicts">;

const MERGES_PER_PROCESS = 200;

/** Each merge is its status, its tree, its conflicted files and an empty field. */
async function mergeInOneProcess(at: Checkout, pairs: [string, string][]): Promise<MergeVerdict[]> {
  const flags = ["--stdin", "--write-tree", "--name-only", "--no-messages", "--allow-unrelated-histories"];
  const fields = await gitFields(at, ["merge-tree", ...flags], {
    input: pairs.map((pair) => `${pair.join(" ")}\n`).join(""),
  });
  let start = 0;
  return pairs.map(() => {
    const end = fields.indexOf("" as RawPath, start);
    const verdict = { clean: fields[start] === "1", conflicts: fields.slice(start + 2, end) };
    start = end + 1;
    return verdict;
  });
}

async function mergeOneByOne(at: Checkout, pairs: [string, string][]): Promise<MergeVerdict[]> {
  const merges = await pMap(pairs, (pair) => mergeCommits(at, ...pair), { concurrency: 1 });
  return merges.map(({ clean, conflicts }) => ({ clean, conflicts }));
}

/** Says of each pair of commits whether it merges. The results are thrown away, and never reach the object store. */
export async function tryMerges(
  repository: Repository,
  pairs: [string, string][],
  onProgress: (done: number) => void,
): Promise<MergeVerdict[]> {
  if (pairs.length === 0) return [];
  const merge = (await gitVersion(repository)).atLeast(39) ? mergeInOneProcess : mergeOneByOne;
  const groups = Array.from({ length: Math.ceil(pairs.length / MERGES_PER_PROCESS) }, (_, index) =>
    pairs.slice(index * MERGES_PER_PROCESS, (index + 1) * MERGES_PER_PROCESS),
  );
  let done = 0;
  const tryGroup = async (group: [string, string][]): Promise<MergeVerdict[]> => {
    const scratch = mkdtempSync(join(tmpdir(), "gz-ia-"));
    // Quoted, as a colon would otherwise end the path.
    const objects = JSON.stringify(join(repository.commonDir, "objects"));
    const env = { ...repository.env, GIT_OBJECT_DIRECTORY: scratch, GIT_ALTERNATE_OBJECT_DIRECTORIES: objects };
    const verdicts = await merge({ ...repository, env }, group).finally(() => removeTree(scratch));
    done += group.length;
    onProgress(done);
    return verdicts;
  };
  return (await pMap(groups, tryGroup, { concurrency: availableParallelism() })).flat();
}
