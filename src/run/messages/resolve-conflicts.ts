import { pathChangesBetween } from "../../base/git/diff.ts";
import { hasConflictMarkers } from "../../base/git/merge.ts";
import { stageAsFound } from "../../base/git/snapshot.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import type { LaunchOptions } from "../../base/model/start.ts";
import { holdSignals, throwIfInterrupted } from "../../base/system/signals.ts";
import type { Context } from "../../core/context/context.ts";
import { amendStep, readLog } from "../../core/store/history.ts";
import { changeWorktree } from "../../session/worktree/change.ts";
import { inspect } from "../../session/worktree/inspect.ts";
import type { Inspection } from "../../session/worktree/inspection.ts";
import { keepStates } from "../../session/worktree/keep-states.ts";
import { saveWork } from "../../session/worktree/save-work.ts";
import { stateOf } from "../../session/worktree/state.ts";
import { refuseUnresolved } from "../../session/worktree/unresolved.ts";
import { resumeSession } from "../queue/resume.ts";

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
export async function handToAgent(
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
