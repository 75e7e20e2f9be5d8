// What a run on a runner reports becomes part of the session here. None of it is trusted with more than that.

import { treeOf } from "../../../base/git/commits.ts";
import { now } from "../../../base/model/clock.ts";
import { HarnessError } from "../../../base/model/error.ts";
import type { SessionRecord } from "../../../base/model/record.ts";
import type { Context } from "../../../core/context/context.ts";
import { withSessionLock } from "../../../core/context/locks.ts";
import { noteSnapshot, readSavedCheck, saveCheck } from "../../../core/store/checks.ts";
import { readComments, type StoredComment, updateComments } from "../../../core/store/comments.ts";
import { changeState } from "../../../core/store/lifecycle.ts";
import { readLink } from "../../../core/store/links.ts";
import { readRecord, updateRecord } from "../../../core/store/records.ts";
import { readRules } from "../../../core/store/rules.ts";
import { LIMITS } from "../../../land/review/comments/write.ts";
import { PATIENT_MS } from "../../../runners/far/connection.ts";
import { exchangeWithRunner } from "../../../runners/far/contact.ts";
import type { FarStatus, Outcome } from "../../../runners/far/protocol.ts";
import { checksOfRun } from "../../../session/check/required.ts";
import { takeCheckpoint } from "../../../session/worktree/checkpoints.ts";
import { lookAt } from "../../../session/worktree/inspect.ts";
import type { RunEnd } from "../../supervisor/ending.ts";
import { notifyDeveloper } from "../../supervisor/notify.ts";

type Said = StoredComment["replies"][number];
type FarCheck = FarStatus["check"];

/** Only adds, and only in the agent's name: nothing there can resolve a comment or speak as the developer. */
function withAgentsWords(ours: StoredComment[], theirs: StoredComment[], author: string): StoredComment[] {
  const isAgents = (said: Said): boolean => said.author.startsWith("agent:") && !Number.isNaN(Date.parse(said.time));
  const signed = ({ text, time }: Said): Said => ({ author, text: text.slice(0, LIMITS.characters), time });
  const answered = ours.map((comment) => {
    const replies = comment.withheld ? [] : (theirs.find(({ id }) => id === comment.id)?.replies ?? []);
    const added = replies.filter(
      (reply) => isAgents(reply) && !comment.replies.some(({ time }) => time === reply.time),
    );
    return { ...comment, replies: [...comment.replies, ...added.map(signed)].slice(0, LIMITS.replies) };
  });
  const own = theirs
    .filter(
      (comment) => isAgents(comment) && /^[0-9a-f]{8}$/.test(comment.id) && !ours.some(({ id }) => id === comment.id),
    )
    .map(({ id, anchor, ...said }): StoredComment => {
      // The snapshot that it was tied to may never have come here.
      const place = anchor ? `${anchor.path}${anchor.lines ? `:${anchor.lines.first}` : ""}: ` : "";
      return { id, ...signed({ ...said, text: place + said.text }), anchor: null, state: "open", replies: [] };
    });
  return [...answered, ...own].slice(0, Math.max(ours.length, LIMITS.comments));
}

export async function takeStatus(context: Context, id: string, status: FarStatus): Promise<void> {
  const { layout } = context;
  const record = readRecord(layout, id);
  const { conversationId, finalMessage, comments, run } = status;
  const activity = status.needsInput && run.state === "running" ? "needs-input" : "working";
  const { lifecycle } = record;
  const hasEndedTurn = activity === "needs-input" && lifecycle.kind === "running" && lifecycle.activity !== activity;
  if (hasEndedTurn) {
    await exchangeWithRunner(context, record, PATIENT_MS)
      .then(() =>
        withSessionLock(context, id, async () => takeCheckpoint(context, await lookAt(context, record), "end of turn")),
      )
      // The exchange has noted its trouble, and the agent waits all the same.
      .catch(() => {});
  }
  await changeState(layout, id, { type: "activity", activity });
  if (status.progress) await changeState(layout, id, { type: "progressed", progress: status.progress });
  if (conversationId !== record.conversationId || finalMessage !== record.finalMessage)
    await updateRecord(layout, id, { conversationId, finalMessage });
  if (hasEndedTurn) void notifyDeveloper(context, "needs-input", id);

  const merged = (ours: StoredComment[]): StoredComment[] =>
    withAgentsWords(ours, comments, `agent:${record.provider}`);
  const present = comments.length > 0 ? readComments(layout, id) : [];
  if (JSON.stringify(merged(present)) !== JSON.stringify(present)) await updateComments(layout, id, merged);
}

/** The result stands for the mirror only while that has just the files that were checked. */
async function takeCheck(context: Context, record: SessionRecord, check: FarCheck): Promise<void> {
  const { layout } = context;
  const { id } = record;
  const commands = (await checksOfRun(context, record, readRules(layout, id)))?.commands ?? [];
  // A pass is that of the first command, and a failure that of any.
  const expected = check?.status === "failed" ? commands : commands.slice(0, 1);
  if (check === null || (commands.length > 0 ? !expected.includes(check.command) : check.command !== "")) return;
  // The runner checks the work alone, which does not mend a clash with the developer's branch.
  if (readSavedCheck(layout, id)?.isClash) return;
  const { checkout, snapshot } = await lookAt(context, record);
  const { agreed, trouble } = readLink(layout, id) ?? {};
  const isMirrored = agreed && !trouble && (await treeOf(checkout, agreed.files)) === check.snapshot;
  saveCheck(layout, id, { ...check, snapshot: isMirrored ? snapshot.id : check.snapshot });
  noteSnapshot(layout, id, snapshot.id);
}

/** Call once the run's last work is in the mirror. */
export async function takeOutcome(context: Context, id: string, outcome: Outcome, check: FarCheck): Promise<RunEnd> {
  const record = readRecord(context.layout, id);
  const { exitCode, wasSignalled, stopReason, hold, reason, question, error } = outcome;
  if (error) throw new HarnessError(error.code, `On runner ${record.runner?.name}: ${error.message}`, error.hints);
  await takeCheck(context, record, check);
  const signal = wasSignalled && stopReason === null ? "SIGTERM" : null;
  const end: RunEnd = { status: exitCode, signal, timedOut: stopReason === "timeout", reason, question };
  if (hold === null) return { ...end, stopReason };
  if (hold.kind !== "login")
    return { ...end, turnedAway: { kind: hold.kind, waits: hold.waits, until: now() + hold.forMs } };
  const advice = `On runner ${record.runner?.name}: ${hold.advice ?? "Log in."}`;
  return { ...end, turnedAway: { kind: "login", advice } };
}
