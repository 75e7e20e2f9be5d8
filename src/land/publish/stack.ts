// A branch of the train has more than its session's commits: a merge of the branch that it is stacked on, and repairs.

import { independentCommits, treeOf } from "../../base/git/commits.ts";
import { commitTreeAsDeveloper, signsCommits } from "../../base/git/developer-commit.ts";
import { mergeCommits } from "../../base/git/merge.ts";
import { fromRaw } from "../../base/git/run.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import { handleOf } from "../../base/model/session.ts";
import { printable } from "../../base/model/text.ts";
import type { Context } from "../../core/context/context.ts";
import type { Offer } from "../../session/changes/offer.ts";
import type { Work } from "../../session/changes/selection.ts";
import { targetName } from "../../session/changes/target.ts";
import { chooseMessage } from "../integrate/commit-plan.ts";
import { lastTreeOf, type Mended } from "../integrate/landing.ts";
import { summaryMessages } from "../integrate/message.ts";
import { type Car, mend } from "../train/assemble.ts";

/** A session's place in `publish --passing`. */
export interface Stacking {
  car: Car;
  /** The sessions whose branches its own builds on, the lowest first, and the commit of the highest. */
  under: Car[];
  on: string | undefined;
}

export interface OwnWork extends Offer, Work {
  /** The last of the session's own commits, as they are pushed. */
  own: string;
  /** Where the branch is, if it has merges or repairs of ours that the session lacks. */
  above: string | null;
}

/** The files that the branch is to have, and the commits that those come from. Null if they are just the session's. */
async function filesOfBranch(
  context: Context,
  work: OwnWork,
  stacking: Stacking | undefined,
): Promise<(Mended & { from: string[] }) | null> {
  const { record, base, target, merged, own, above } = work;
  if (stacking && stacking.under.length + stacking.car.repairs.length > 0) {
    const earlier = stacking.under.map(({ rider }) => rider);
    const mended = await mend(context, stacking.car.rider, work, earlier);
    if (!("marked" in mended)) return { ...mended, from: [own, target.commit] };
  } else {
    if (above === null) return null;
    const updated = await mergeCommits(base, above, own);
    if (updated.clean) return { tree: updated.tree, repairs: [], from: [own] };
    if (merged.clean) return { tree: merged.tree, repairs: [], from: [own, target.commit] };
  }
  const message = `${handleOf(record)} conflicts with ${targetName(target)} on the remote, and no repair fits.`;
  const again = hint("Pull your branch, have it repaired", ["gz-ia", "train"], "and publish with --passing");
  throw new HarnessError("conflict", message, [again], merged.conflicts.map(fromRaw));
}

/** The commit to push, and what its repairs do. */
export async function topOfBranch(
  context: Context,
  work: OwnWork,
  stacking: Stacking | undefined,
  dryRun = false,
): Promise<{ commit: string; repairs: string[] }> {
  const { record, base, target, own, above } = work;
  const files = await filesOfBranch(context, work, stacking);
  if (files === null) return { commit: own, repairs: [] };
  const repairs = files.repairs.map(({ summary }) => summary);
  const wanted = [...new Set([above ?? own, ...files.from])];
  const needed = await independentCommits(base, wanted);
  const [first = own, ...others] = wanted.filter((commit) => needed.includes(commit));
  const has = others.length === 0 ? await treeOf(base, first) : null;
  if (has === lastTreeOf(files)) return { commit: first, repairs };

  const sign = !dryRun && (await signsCommits(base));
  const write = async (tree: string, parents: string[], summary: string): Promise<string> => {
    const { ok, output } = await chooseMessage(base, summaryMessages(summary), "message");
    if (ok) return commitTreeAsDeveloper(base, { tree, parents, message: output.trim(), sign });
    throw new HarnessError("failed", `One of your hooks rejected a commit message.\n${printable(output)}`);
  };
  const isNewBase = others.includes(target.commit);
  const summary = isNewBase ? `Merge ${targetName(target)} into ${handleOf(record)}` : `Update ${handleOf(record)}`;
  let commit = has === files.tree ? first : await write(files.tree, [first, ...others], summary);
  for (const repair of files.repairs) commit = await write(repair.tree, [commit], repair.summary);
  return { commit, repairs };
}
