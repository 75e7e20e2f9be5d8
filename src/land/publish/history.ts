import { independentCommits, isAncestor, listCommits, treeOf } from "../../base/git/commits.ts";
import { commitTreeAsDeveloper, signsCommits } from "../../base/git/developer-commit.ts";
import { pathChangesBetween, type TreeChange } from "../../base/git/diff.ts";
import { HarnessError } from "../../base/model/error.ts";
import { hint } from "../../base/model/hint.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import type { Push } from "../../core/store/publication.ts";
import { isAgentsCommit, SAVED_TRAILER } from "../../session/changes/commits.ts";
import type { Offer } from "../../session/changes/offer.ts";
import { chooseMessage } from "../integrate/commit-plan.ts";
import { presentableHistory } from "../integrate/copy-history.ts";
import { squashMessages, uncommittedMessages } from "../integrate/message.ts";

export interface HistoryPlan {
  record: SessionRecord;
  /** Measured against the remote's base branch. */
  offer: Offer;
  /** The session's commit of the reviewed snapshot. */
  source: string;
  /** What was last pushed to this branch, and where the branch is now. */
  earlier: Pick<Push, "source" | "commit"> | undefined;
  tip: string | null;
  /** Other people's commits that the session began from, which keep their ids. */
  others: string[];
  squash: boolean;
  title: string | undefined;
  /** Signs nothing, since a key may have to be touched. */
  dryRun: boolean;
}

async function acceptedMessage({ offer, record }: HistoryPlan, messages: string[]): Promise<string> {
  const { ok, output } = await chooseMessage(offer.base, messages, "message");
  if (ok) return output;
  throw new HarnessError("failed", `One of your hooks rejected the commit message, so nothing was pushed.\n${output}`, [
    hint("Write your own", ["gz-ia", "publish", handleOf(record), "--title"], '"<subject>"'),
  ]);
}

/** The commit to push. It has exactly the files of `source`, and builds on whatever the branch has. */
export async function historyToPublish(plan: HistoryPlan): Promise<string> {
  const { record, offer, source, earlier, others, title } = plan;
  const { base, target, forkPoint } = offer;
  const onto = plan.tip ?? earlier?.commit;
  const tree = await treeOf(base, source);
  if (onto && tree === (await treeOf(base, onto)) && (await isAncestor(base, forkPoint, onto))) return onto;

  const published = [...others, ...(onto ? [onto] : [])];
  const commits = await listCommits(
    base,
    [source],
    [...offer.known, ...published, ...(earlier ? [earlier.source] : [])],
  );
  const sign = !plan.dryRun && (await signsCommits(base));
  // The task describes the first push, and not what was changed after it.
  const work = { record: earlier ? { ...record, task: null } : record, commits };
  const given = title === undefined ? [] : [title];

  // Once the session or the branch has been rewritten, its commits no longer fit on what is there.
  const fits =
    !earlier ||
    ((await isAncestor(base, earlier.source, source)) && (await isAncestor(base, earlier.commit, onto ?? source)));
  if (fits && !plan.squash) {
    const messageFor = (changes: TreeChange[]): Promise<string> => {
      // Without the trailer it is a commit like any other, which no later copy leaves out.
      const usual = uncommittedMessages({ ...work, changes }, undefined).map((message) =>
        message.slice(0, message.lastIndexOf(SAVED_TRAILER)).trimEnd(),
      );
      const isAllThereIs = !earlier && !commits.some(isAgentsCommit);
      return acceptedMessage(plan, isAllThereIs ? [...given, ...usual] : [...usual, ...given]);
    };
    const copies = new Map(published.map((commit) => [commit, commit]));
    if (earlier) copies.set(earlier.source, earlier.commit);
    const request = { record, tip: source, target: target.commit, messageFor, published: { copies, sign } };
    const history = await presentableHistory(base, request);
    if (!onto || (await isAncestor(base, onto, history))) return history;
  }

  const wanted = [...(onto ? [onto] : others), forkPoint];
  const needed = await independentCommits(base, wanted);
  const parents = wanted.filter((commit) => needed.includes(commit));
  const changes = await pathChangesBetween(base, parents[0] ?? forkPoint, source);
  const usual = squashMessages({ ...work, changes }, source);
  const message = await acceptedMessage(plan, earlier ? [...usual, ...given] : [...given, ...usual]);
  return commitTreeAsDeveloper(base, { tree, parents, message, sign });
}
