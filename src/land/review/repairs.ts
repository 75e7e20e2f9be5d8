import { changesBetween, streamDiff, toChangedFile } from "../../base/git/diff.ts";
import type { Checkout } from "../../base/git/run.ts";
import type { Repair } from "../../base/model/review.ts";
import { patchText } from "./file-diffs.ts";

const DIFF_LIMIT = 1024 * 1024;

/** The repairs that a session had in the last train, to be read. */
export function describeRepairs(at: Checkout, repairs: Pick<Repair, "commit" | "summary">[]): Promise<Repair[]> {
  return Promise.all(
    repairs.map(async ({ commit, summary }) => {
      const { diff, truncated } = await patchText(streamDiff(at, `${commit}^`, commit, "readable"), DIFF_LIMIT);
      const rest = truncated ? `\nThe rest is left out. See all of it: git show ${commit}\n` : "";
      const files = (await changesBetween(at, `${commit}^`, commit)).map(toChangedFile);
      return { commit, summary, files, diff: diff + rest };
    }),
  );
}
