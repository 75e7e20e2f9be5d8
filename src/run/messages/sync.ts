import { pathChangesBetween } from "../../base/git/diff.ts";
import { hasConflictMarkers } from "../../base/git/merge.ts";
import { stageAsFound } from "../../base/git/snapshot.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { SyncResult } from "../../base/model/integration.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import type { LaunchOptions } from "../../base/model/start.ts";
import { holdSignals, throwIfInterrupted } from "../../base/system/signals.ts";
import { requireMayChange } from "../../core/context/caller.ts";
import type { Context } from "../../core/context/context.ts";
import { findSession } from "../../core/context/lookup.ts";
import { amendStep, readLog } from "../../core/store/history.ts";
import { readRecord } from "../../core/store/records.ts";
import { type Incoming, mergeIn } from "../../land/integrate/sync.ts";
import { incomingFor } from "../../land/publish/incoming.ts";
import { describeSession } from "../../land/review/list.ts";
import { changeWorktree } from "../../session/worktree/change.ts";
import { inspect } from "../../session/worktree/inspect.ts";
import type { Inspection } from "../../session/worktree/inspection.ts";
import { keepStates } from "../../session/worktree/keep-states.ts";
import { saveWork } from "../../session/worktree/save-work.ts";
import { stateOf } from "../../session/worktree/state.ts";
import { refuseUnresolved } from "../../session/worktree/unresolved.ts";

/** The resolution becomes part of the sync that left the conflicts, so that one undo takes back both. */
async function extendSync({ layout }: Context, conflicted: Inspection, resolved: Inspection): Promise<void> {
  const step = readLog(layout).steps.findLast(({ session }) => session === resolved.record.id);
  if (step?.kind !== "sync" || step.effect.type !== "worktree") return;
  if (step.effect.after.files !== conflicted.snapshot.tree) return;
  const after = { ...step.effect.after, ...(await stateOf(resolved)) };
  await keepStates(resolved.checkout, [after]);
  await amendStep(layout, { ...step, effect: { ...step.effect, after } });
}

/** Has the session's agent resolve the merge that `sync` has left under way, and commits it. */
async function handToAgent(
  context: Context,
  record: SessionRecord,
  files: string[],
  stdio: LaunchOptions["stdio"],
): Promise<void> {
  const prompt = [
    "The developer's branch has been merged into your worktree, and these files conflict:",
    ...files.slice(0, 200).map((file) => `- ${JSON.stringify(file)}`),
    "Edit each so that the intent of both sides is kept and no conflict marker is left. Do not abort the merge.",
    "A binary file, or one that a side has deleted, has no markers: replace it, delete it, or `git add` it as it is.",
  ].join("\n");
  const before = await changeWorktree(context, record.id, (current) => inspect(context, current));
  const { resumeSession } = await import("../queue/resume.ts");
  // Ctrl-C goes to the agent, whose exit status need not show it.
  const release = holdSignals();
  const { exitCode, finalMessage } = await resumeSession(context, record.id, { prompt, stdio }).finally(release);
  throwIfInterrupted(`Interrupted. The merge is still under way in the worktree of ${handleOf(record)}.`);
  context.notify({ level: "info", message: `The agent has ended: ${finalMessage ?? `exit status ${exitCode}`}` });
  await changeWorktree(context, record.id, async (current) => {
    // An agent may not be allowed to run git, so what it has edited is staged for it.
    const { checkout, snapshot } = await inspect(context, current);
    const touched = (await pathChangesBetween(checkout, before.snapshot.tree, snapshot.tree)).map(({ path }) => path);
    const edited = snapshot.status.unmerged.filter(
      (path) => touched.includes(path) && !hasConflictMarkers(checkout, path),
    );
    if (exitCode === 0) await stageAsFound(checkout, edited, []);
    const resolved = await inspect(context, current);
    refuseUnresolved(resolved);
    await saveWork(context, resolved);
    await extendSync(context, before, await inspect(context, current));
  });
}

/** Merges into a session what others have pushed to its branch, and then the developer's branch. */
export async function sync(
  context: Context,
  handle: string,
  options: { resolve?: boolean } & Pick<LaunchOptions, "stdio">,
): Promise<SyncResult> {
  const record = findSession(context, handle);
  requireMayChange(context, record);
  if (options.resolve && record.provider === null) {
    throw new HarnessError("usage", `Session ${handleOf(record)} has no agent to hand conflicts to.`, [
      hint("Resolve them yourself", ["gz-ia", "sync", handleOf(record)]),
    ]);
  }
  const merge = async (incoming?: Incoming): Promise<SyncResult["outcome"]> => {
    try {
      return await changeWorktree(context, record.id, (current) => mergeIn(context, current, incoming));
    } catch (error) {
      if (!options.resolve || !(error instanceof HarnessError) || error.code !== "conflict") throw error;
      await handToAgent(context, record, error.files ?? [], options.stdio);
      return "resolved";
    }
  };
  const incoming = await incomingFor(context, record);
  const first = incoming ? await merge(incoming) : "up-to-date";
  const isAlone = first !== "up-to-date" && incoming?.alone;
  if (first !== "up-to-date") {
    const rest = isAlone ? " Your branch has commits that are not pushed, so it takes another sync to merge that." : "";
    context.notify({ level: "info", message: `Merged what others pushed to ${incoming?.name}.${rest}` });
  }
  const outcomes = [first, isAlone ? first : await merge()];
  const outcome = (["resolved", "merged"] as const).find((one) => outcomes.includes(one)) ?? "up-to-date";
  return { session: await describeSession(context, readRecord(context.layout, record.id)), outcome };
}
