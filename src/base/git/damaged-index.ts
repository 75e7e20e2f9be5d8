import { HarnessError } from "../model/error.ts";
import { shellWord } from "../model/text.ts";
import { indexOf, withScratchIndex } from "./index-file.ts";
import { type Checkout, runGit } from "./run.ts";

async function canListIndex(at: Checkout): Promise<boolean> {
  return (await runGit(at, ["ls-files", "--unmerged"], { expect: [128] })).status === 0;
}

/** Call once git has failed here. Null unless the index is the cause: git then works with an empty one. */
export async function damagedIndexError(at: Checkout): Promise<HarnessError | null> {
  if ((await canListIndex(at)) || !(await withScratchIndex(at, null, canListIndex))) return null;
  const repair = `rm ${shellWord(indexOf(at))} && git -C ${shellWord(at.workTree)} reset -q`;
  return new HarnessError("git-failed", `Git's index of ${at.workTree} is damaged.`, [
    `Build it again, which unstages everything and changes no file: ${repair}`,
  ]);
}
