import { mergeFrom } from "../../base/git/apply-change.ts";
import { commitTree, isAncestor, mergeBases, treeOf } from "../../base/git/commits.ts";
import { type MergeResult, mergeCommits } from "../../base/git/merge.ts";
import type { Head } from "../../base/git/refs.ts";
import { type Checkout, fromRaw } from "../../base/git/run.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { branchOf, branchRef, handleOf } from "../../base/model/session.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { appendEvent } from "../../core/store/events.ts";
import { newOperation } from "../../core/store/history.ts";
import { updateRecord } from "../../core/store/records.ts";
import type { WorktreeState } from "../../core/store/step.ts";
import { withMerged } from "../../session/changes/borrowed.ts";
import { withNotesCombined } from "../../session/changes/combine.ts";
import { offerOf } from "../../session/changes/offer.ts";
import { requireTarget, targetName } from "../../session/changes/target.ts";
import { inspect } from "../../session/worktree/inspect.ts";
import type { Inspection } from "../../session/worktree/inspection.ts";
import { rewriteWorktree } from "../../session/worktree/rewrite.ts";
import { requireIdle, saveWork } from "../../session/worktree/save-work.ts";
import { stateOnBranch } from "../../session/worktree/state.ts";
import { refuseUnresolved } from "../../session/worktree/unresolved.ts";
import { refuseUnfinishedCommand } from "./base-state.ts";

/** Commits that other people have pushed to the branch that a session was published as. */
export interface Incoming {
  name: string;
  commit: string;
  /** The last commit of that branch whose changes the session has, perhaps under another id. */
  since: string;
  /** Leave the developer's branch out this time: it has commits that would keep the session from being published. */
  alone: boolean;
}

/** Merges in the developer's branch, or else `incoming`. Call within `changeWorktree`. */
export async function mergeIn(
  context: Context,
  record: SessionRecord,
  incoming?: Incoming,
): Promise<"up-to-date" | "merged"> {
  const handle = handleOf(record);
  requireIdle(context, record);
  const inspection = await inspect(context, record);
  const { checkout, snapshot } = inspection;
  refuseUnresolved(inspection);
  refuseUnfinishedCommand(requireRepository(context));
  const target = incoming
    ? { commit: incoming.commit, tree: await treeOf(checkout, incoming.commit), ref: incoming.name }
    : await requireTarget(context);
  if (await isAncestor(checkout, target.commit, inspection.head)) return "up-to-date";
  const ref = branchRef(record.id);
  if (snapshot.head?.ref !== ref) {
    throw new HarnessError("refused", `The worktree of ${handle} is not on ${branchOf(record.id)}.`, [
      hint("Move that branch to what is checked out", [
        "gz-ia",
        "exec",
        handle,
        "--",
        "git",
        "switch",
        "-C",
        branchOf(record.id),
      ]),
    ]);
  }
  const cause = newOperation("sync", `with ${targetName(target)}`);
  const { merge } = await rewriteWorktree(context, inspection, cause, (...marked) =>
    planMerge(...marked, target, incoming),
  );
  const conflicts = [...new Set(merge.stages.map((stage) => fromRaw(stage.slice(stage.indexOf("\t") + 1))))];
  appendEvent(context.layout, record.id, { type: "synced", commit: target.commit, conflicts });
  if (merge.heads.length === 0) return "merged";
  const hints = [
    `Resolve them, and \`git add\` them: cd "$(gz-ia session path ${handle})"`,
    ...(record.provider ? [hint("Or hand them to its agent", ["gz-ia", "sync", handle, "--resolve"])] : []),
    hint("Or give up", ["gz-ia", "exec", handle, "--", "git", "merge", "--abort"]),
  ];
  throw new HarnessError(
    "conflict",
    `Merging ${targetName(target)} left conflicts in the worktree of ${handle}.`,
    hints,
    conflicts,
  );
}

/** The session's git directory with the developer's files, so that a merge driver is never a script of the session's. */
const inBase = (context: Context, { gitDir }: Checkout): Checkout => ({ ...requireRepository(context), gitDir });

async function mergeBranch(context: Context, inspection: Inspection, target: Head): Promise<MergeResult> {
  const offer = await offerOf(context, inspection, target, { withAncestors: true });
  // Names make better labels on conflict markers than ids do.
  const [ours, theirs] = offer.followsHistory
    ? ["HEAD", target.ref ?? target.commit]
    : [await offer.theirs(), offer.ours];
  return mergeCommits(inBase(context, inspection.checkout), ours, theirs);
}

async function mergeIncoming(context: Context, tip: string, { commit, since }: Incoming): Promise<MergeResult> {
  const base = requireRepository(context);
  // An earlier sync may have brought in some of it. Git's own merge base would be older than the published copy.
  const [shared = since] = await mergeBases(base, tip, commit);
  return mergeFrom(base, (await isAncestor(base, since, shared)) ? shared : since, tip, commit);
}

/** Commits the session's work, and gives the worktree as it is to be with the target merged in. */
async function planMerge(
  context: Context,
  inspection: Inspection,
  target: Head,
  incoming?: Incoming,
): Promise<WorktreeState> {
  const { record, checkout, snapshot } = inspection;
  const tip = await saveWork(context, inspection);
  if (await isAncestor(checkout, target.commit, tip)) return stateOnBranch(record, tip, snapshot.tree);
  const byGit = await (incoming ? mergeIncoming(context, tip, incoming) : mergeBranch(context, inspection, target));
  const merged = await withNotesCombined(requireRepository(context), byGit);
  await updateRecord(context.layout, record.id, {
    ...(!incoming && { synced: withMerged(record, target.commit) }),
    conflicted: [...new Set([...record.conflicted, ...merged.conflicts])],
  });
  const message = `Merge ${targetName(target)} into ${branchOf(record.id)}`;
  if (!merged.clean) {
    const merge = { heads: [target.commit], message, stages: merged.stages };
    return { ...stateOnBranch(record, tip, merged.tree), merge };
  }
  const isAtBranch = !incoming && merged.tree === target.tree;
  const canFastForward = isAtBranch && (await isAncestor(checkout, tip, target.commit));
  const head = canFastForward ? target.commit : await commitTree(checkout, merged.tree, [tip, target.commit], message);
  // A session that had no work of its own still has none.
  const hasNoWork = isAtBranch && tip === record.baseCommit;
  const start = hasNoWork ? { head: target.commit, tree: target.tree, carried: null } : record.start;
  return { ...stateOnBranch(record, head, merged.tree), start };
}
