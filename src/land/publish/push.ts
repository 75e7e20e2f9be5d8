import { join } from "node:path";
import { isAncestor } from "../../base/git/commits.ts";
import { updateRefs } from "../../base/git/refs.ts";
import { pushBranch } from "../../base/git/remotes.ts";
import { HarnessError } from "../../base/model/error.ts";
import type { PublishOptions, PullRequest } from "../../base/model/publish.ts";
import type { Integration, SessionRecord } from "../../base/model/record.ts";
import { printable } from "../../base/model/text.ts";
import { withLock } from "../../base/system/lock.ts";
import { throwIfInterrupted } from "../../base/system/signals.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { logStep, newOperation } from "../../core/store/history.ts";
import { stateFolder } from "../../core/store/layout.ts";
import { type Publication, type Push, readPublication, updatePublication } from "../../core/store/publication.ts";
import { updateRecord } from "../../core/store/records.ts";
import { holderOf, recordEvenIfDeleted } from "../../session/changes/stack.ts";
import { runPrePush } from "../integrate/hooks.ts";
import type { Pull } from "./forges/forge.ts";

type Place = Pick<Push, "remote" | "branch">;
type Pending = NonNullable<Publication["pending"]>;

export const isSamePlace = (one: Place | undefined, other: Place): boolean =>
  one?.remote === other.remote && one.branch === other.branch;

export const refOf = ({ remote, branch }: Place): string => `refs/remotes/${remote}/${branch}`;

/** Not the session's own lock, which a slow network or hook would hold against every other command. */
export function withPublishLock<T>(context: Context, id: string, work: () => Promise<T>): Promise<T> {
  return withLock(join(stateFolder(context.layout, id), "publish.lock"), work, () =>
    context.notify({ level: "info", message: "Waiting for another publish or fetch to finish." }),
  );
}

/** Safe to repeat. The integration is what makes the work count as delivered once the developer's branch has it. */
async function recordPush({ layout }: Context, record: SessionRecord, pending: Pending): Promise<void> {
  const { push, operation, integration } = pending;
  const { pushed, pullRequest } = readPublication(layout, record.id);
  await updateRecord(layout, record.id, ({ integrations }) => ({
    // This push's integration replaces the previous push's, unless the base branch has merged that one since.
    integrations: [
      ...integrations.filter(({ into, commit }) => into !== integration.into || commit === integration.from),
      integration,
    ],
  }));
  const { remote, branch, commit } = push;
  const cause = { operation, kind: "publish", detail: `to ${remote}/${branch}` } as const;
  await logStep(layout, cause, record, { type: "push", remote, branch, commit });
  const same = isSamePlace(pushed, push) ? pullRequest : undefined;
  await updatePublication(layout, record.id, {
    pushed: push,
    pending: undefined,
    pullRequest: same && { ...same, checks: null },
  });
}

/** Gives what is on record, after adding a push that arrived at `tip` though its process never heard so. */
export async function settlePending(
  context: Context,
  record: SessionRecord,
  place: Place,
  tip: string | null,
): Promise<Publication> {
  const { pending } = readPublication(context.layout, record.id);
  const mayHaveArrived = pending && tip !== null && isSamePlace(pending.push, place);
  if (mayHaveArrived && (await isAncestor(requireRepository(context), pending.push.commit, tip)))
    await recordPush(context, record, pending);
  return readPublication(context.layout, record.id);
}

/** The sessions whose code a push holds. That code is checked, and meets the hooks, where the strictest of them ran. */
export function sessionsIn(context: Context, record: SessionRecord, { under = [] }: Push): SessionRecord[] {
  return [record, ...under.flatMap((id) => recordEvenIfDeleted(context, id) ?? [])];
}

/** Moves the remote's branch on from `tip`, and writes that down. */
export async function pushAndRecord(
  context: Context,
  record: SessionRecord,
  { push, tip, integration }: { push: Push; tip: string | null; integration: Integration },
  { runHooks }: PublishOptions,
): Promise<void> {
  const base = requireRepository(context);
  const { remote, branch, commit } = push;
  if (tip !== null && !(await isAncestor(base, tip, commit))) throw new Error(`${commit} does not build on ${tip}.`);
  await updateRefs(base, [await holderOf(base, record.id, integration)], "hold an integration");
  const update = { remote, ref: `refs/heads/${branch}`, from: tip, to: commit };
  await runPrePush(context, sessionsIn(context, record, push), update, runHooks);
  const pending = { push, integration, operation: newOperation("publish").operation };
  await updatePublication(context.layout, record.id, { pending });
  context.notify({ level: "progress", message: `Pushing to ${remote}/${branch}` });
  const { ok, output } = await pushBranch(base, remote, { branch, from: tip, to: commit });
  if (ok) return recordPush(context, record, pending);
  throwIfInterrupted("Interrupted during the push. Run the command again to finish it.");
  throw new HarnessError("failed", `The push to ${remote}/${branch} failed.\n${printable(output)}`, [
    "Put right what git or the remote reports, then run the command again.",
  ]);
}

/** Keeps what the forge has just said of the session's pull request. Without `checks`, the last known ones stay. */
export async function notePull(
  { layout }: Context,
  id: string,
  { url, number, state, head, mergedAs }: Pull,
  checks?: PullRequest["checks"],
): Promise<void> {
  const { origin, pushed, pullRequest: known } = readPublication(layout, id);
  const earlier = known?.number === number ? known.checks : null;
  const pullRequest = { url, number, state, checks: checks === undefined ? earlier : checks };
  if (!pushed && origin?.kind === "pull") return updatePublication(layout, id, { origin: { ...origin, pullRequest } });
  await updatePublication(layout, id, { pullRequest });
  if (!pushed || mergedAs === null || head !== pushed.commit) return;
  await updateRecord(layout, id, ({ integrations, undone }) => {
    // A get of the same work may have been tried and undone, which leaves the session on that get's copy of its commit.
    const tried = undone.filter(({ commit, rewrittenFrom = commit }) => rewrittenFrom === pushed.source);
    const { commit = pushed.source, rewrittenFrom } = tried.at(-1) ?? {};
    // A squash or rebase is then known by its commit, whatever has become of its lines.
    const merged = { commit, rewrittenFrom, landed: mergedAs };
    return {
      undone: undone.filter((one) => !tried.includes(one)),
      integrations: integrations.map((one) =>
        one.into === refOf(pushed) && one.commit === pushed.source ? { ...one, ...merged } : one,
      ),
    };
  });
}
