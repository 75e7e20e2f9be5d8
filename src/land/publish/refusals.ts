import {
  type CommitDetails,
  countCommits,
  filesOf,
  hasObject,
  isAncestor,
  listCommits,
} from "../../base/git/commits.ts";
import { mergeHeads } from "../../base/git/merge.ts";
import { fromRaw, type RawPath } from "../../base/git/run.ts";
import { HarnessError, type Hint, hint } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { plural } from "../../base/model/text.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { readEvents } from "../../core/store/events.ts";
import type { Push } from "../../core/store/publication.ts";
import type { Offer } from "../../session/changes/offer.ts";
import { commitLines } from "../../session/changes/refusals.ts";
import { isNamedLikeSecret } from "../../session/changes/risks.ts";
import type { Inspection } from "../../session/worktree/inspection.ts";
import type { Destination } from "./destination.ts";
import type { Stacking } from "./stack.ts";

function publish(record: SessionRecord, ...flags: string[]): string[] {
  return ["gz-ia", "publish", handleOf(record), ...flags];
}

/** Refuses a push that would drop or revert what others have put on the branch. `ours` is what this session last put there. */
export async function refuseOverwriting(
  context: Context,
  { record, head, checkout }: Inspection,
  { remote, branch, tip, baseTip }: Destination,
  ours: string | undefined,
): Promise<void> {
  if (tip === null) return;
  const base = requireRepository(context);
  const [handle, there] = [handleOf(record), `${remote.name}/${branch}`];
  const another = hint("Publish under another name", publish(record, "--branch"), "<name>");
  if (ours === undefined) {
    const message = `${remote.name} already has a branch ${branch}, which session ${handle} did not create.`;
    throw new HarnessError("refused", message, [another]);
  }
  const heads = [head, ...mergeHeads(checkout)];
  const theirs = await listCommits(base, [tip], [...heads, ours]);
  if (theirs.length > 0) {
    throw new HarnessError("refused", `Someone else has pushed to ${there}:${commitLines(theirs)}`, [
      hint("Bring that into the session, then publish again", ["gz-ia", "sync", handle]),
    ]);
  }
  if (tip !== ours && (await isAncestor(base, tip, ours)))
    throw new HarnessError("refused", `Someone has taken commits off ${there}.`, [another]);
  if ((await lostMerge(context, record, ours, [...heads, baseTip])) === null) return;
  const message = `Session ${handle} has lost what a sync took from ${there}, and a push would revert that.`;
  throw new HarnessError("refused", message, [
    hint("Bring it back, then publish again", ["gz-ia", "sync", handle]),
    { ...another, purpose: "Or publish under another name" },
  ]);
}

/** What `publish --passing` does not do unasked to a session that it has checked, or to its branch. */
export function refuseRestacking(
  { record, snapshot }: Inspection,
  { remote, branch, tip, base }: Destination,
  pushed: Push | undefined,
  { car, on }: Stacking,
): void {
  const refuse = (message: string, next: Hint): never => {
    throw new HarnessError("refused", message, [next]);
  };
  if (snapshot.id !== car.rider.snapshot.id)
    refuse(`Session ${handleOf(record)} has changed since the train was checked.`, "Run the command again.");
  if (pushed && tip === null)
    refuse(`${remote.name}/${branch} has been deleted.`, hint("If it was not merged, push it again", publish(record)));
  // Its branch has the work of the sessions that it was stacked on, and would now revert that.
  if (on && pushed?.under?.length && pushed.base !== base)
    refuse(`${branch} is stacked on ${pushed.base}, and now needs ${base}.`, `Merge ${pushed.base} first, and pull.`);
}

export function refuseUnpushed(
  record: SessionRecord,
  { upstream, base: branch }: Destination,
  riding: CommitDetails[],
): void {
  if (riding.length === 0) return;
  const lacks = `${plural(riding.length, "commit")} that ${upstream.name}/${branch} lacks`;
  throw new HarnessError("refused", `Session ${handleOf(record)} builds on ${lacks}:${commitLines(riding)}`, [
    hint("Push the branch that has them first, as with", ["git", "push", upstream.name, record.baseBranch ?? branch]),
    hint("Or merge into a branch that has them", publish(record, "--base"), "<branch>"),
    hint("Or publish them too", publish(record, "--with-ancestors")),
  ]);
}

/** `paths` are those of every commit to be pushed, since a file that a later one deletes leaves the machine too. */
export async function refuseSecrets({ record, base }: Offer, paths: RawPath[], published: string[]): Promise<void> {
  const suspects = paths.filter(isNamedLikeSecret);
  if (suspects.length === 0) return;
  const there = new Set((await Promise.all(published.map((commit) => filesOf(base, commit)))).flat());
  const files = suspects.filter((path) => !there.has(path)).map(fromRaw);
  if (files.length === 0) return;
  const hints = [
    hint("Take them out of the session", ["gz-ia", "drop", handleOf(record), "--", ...files]),
    hint("Or push them", publish(record, "--allow-secrets")),
  ];
  throw new HarnessError("refused", "These files are named like secrets, so nothing was pushed.", hints, files);
}

/** A commit that a sync merged and `pushed` has, but that `kept` no longer reach: a rewind or a reset has taken it out. */
export async function lostMerge(
  context: Context,
  { id }: SessionRecord,
  pushed: string,
  kept: string[],
): Promise<string | null> {
  const base = requireRepository(context);
  for (const event of readEvents(context.layout, id).events.toReversed()) {
    if (event.type !== "synced" || !(await hasObject(base, event.commit))) continue;
    const { commit } = event;
    if ((await isAncestor(base, commit, pushed)) && (await countCommits(base, [commit], kept)) > 0) return commit;
  }
  return null;
}
