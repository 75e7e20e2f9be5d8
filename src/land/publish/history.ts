import { isAncestor, listCommits, treeOf } from "../../base/git/commits.ts";
import { signsCommits } from "../../base/git/developer-commit.ts";
import type { TreeChange } from "../../base/git/diff.ts";
import { fromRaw } from "../../base/git/run.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { PublishOptions } from "../../base/model/publish.ts";
import { handleOf } from "../../base/model/session.ts";
import type { Push } from "../../core/store/publication.ts";
import { isAgentsCommit } from "../../session/changes/commits.ts";
import type { Offer } from "../../session/changes/offer.ts";
import type { Work } from "../../session/changes/selection.ts";
import { targetName } from "../../session/changes/target.ts";
import { chooseMessage } from "../integrate/commit-plan.ts";
import { historyWarnings, planHistory, writeHistory } from "../integrate/copy-history.ts";
import { squashMessages, uncommittedMessages } from "../integrate/message.ts";

/** A session's work, measured against the remote's base branch. */
export interface Outgoing extends Offer, Work {
  /** The session's commit of the reviewed snapshot. */
  saved: string;
  /** What was last pushed to this branch, and where the branch is now. */
  earlier: Pick<Push, "source" | "commit"> | undefined;
  remoteTip: string | null;
  /** Commits that the remote has, or is to get as they are. */
  shared: string[];
  squash: boolean;
}

/** The commit that the branch builds on, and the files that it then has. */
async function footingOf(work: Outgoing): Promise<{ footing: string; tree: string }> {
  const { record, base, target, forkPoint } = work;
  if (await isAncestor(base, forkPoint, target.commit)) return { footing: forkPoint, tree: work.tree };
  // The session began from work that the remote has under other ids, perhaps in a commit with the very same files.
  const start = await treeOf(base, forkPoint);
  const twin = (await listCommits(base, [target.commit], [forkPoint])).find(({ tree }) => tree === start);
  if (twin) return { footing: twin.id, tree: work.tree };
  if (work.merged.clean) return { footing: target.commit, tree: work.merged.tree };
  const handle = handleOf(record);
  throw new HarnessError(
    "conflict",
    `The work that ${handle} builds on has changed on ${targetName(target)}, and the two conflict.`,
    [hint("Check out and pull that branch, then merge it into the session", ["gz-ia", "sync", handle])],
    work.merged.conflicts.map(fromRaw),
  );
}

/** The commit to push. It builds on whatever the branch has. */
export async function historyToPublish(
  work: Outgoing,
  { title, dryRun, keepCommits }: PublishOptions,
): Promise<{ commit: string; warnings: string[] }> {
  const { record, base, forkPoint, leavesOut, saved, earlier, remoteTip: tip, shared } = work;
  const { footing, tree } = leavesOut ? await footingOf(work) : { footing: forkPoint, tree: work.tree };
  if (tip && tree === (await treeOf(base, tip)) && (await isAncestor(base, footing, tip)))
    return { commit: tip, warnings: [] };

  const copies: [string, string][] = earlier ? [[earlier.source, earlier.commit]] : [];
  // Commits that are left out must not come along, so the session's own are kept only where a twin stands for those.
  const hasTwin =
    leavesOut && footing !== forkPoint && tree === work.tree && (await isAncestor(base, forkPoint, saved));
  if (hasTwin) copies.push([forkPoint, footing]);
  const isRewritten = earlier && tip && !(await isAncestor(base, earlier.commit, tip));
  const mustSquash = work.squash || isRewritten || work.part !== null || (leavesOut && !hasTwin);
  const plan = await planHistory({
    offer: work,
    tree,
    shared,
    copies,
    onto: [...(tip ? [tip] : []), ...(leavesOut ? [footing] : [])],
    commits: mustSquash ? "squash" : keepCommits ? "keep" : "keep-if-shown",
  });

  const known = [...work.known, ...shared, ...(earlier ? [earlier.source] : [])];
  const commits = work.part ? [] : await listCommits(base, [saved], known);
  const messageFor = async (changes: TreeChange[]): Promise<string> => {
    // The task describes the first push, and not what was changed after it.
    const material = { record: earlier ? { ...record, task: null } : record, commits, changes };
    const usual = plan.isOneCommit ? squashMessages(material, work.part ?? saved) : uncommittedMessages(material);
    const given = title === undefined ? [] : [title];
    const isAllThereIs = !earlier && (plan.isOneCommit || !commits.some(isAgentsCommit));
    const messages = isAllThereIs ? [...given, ...usual] : [...usual, ...given];
    const { ok, output } = await chooseMessage(base, messages, "message");
    if (ok) return output;
    throw new HarnessError(
      "failed",
      `One of your hooks rejected the commit message, so nothing was pushed.\n${output}`,
      [hint("Write your own", ["gz-ia", "publish", handleOf(record), "--title"], '"<subject>"')],
    );
  };
  // A dry run signs nothing, since a key may have to be touched.
  const sign = !dryRun && (await signsCommits(base));
  return { commit: await writeHistory(plan, saved, sign, messageFor), warnings: historyWarnings(plan, "publish") };
}
