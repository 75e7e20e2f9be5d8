import { readHead } from "../../base/git/refs.ts";
import { HarnessError } from "../../base/model/error.ts";
import { handleOf, isActive, isRunning } from "../../base/model/session.ts";
import { STOP_WORDS } from "../../base/model/stop-words.ts";
import type { Context } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { isUnbuilt } from "../../core/context/present-state.ts";
import type { Layout } from "../../core/store/layout.ts";
import { findRecord } from "../../core/store/records.ts";
import { readTrashEntry } from "../../core/store/trash.ts";
import { deliveriesOf } from "../../session/changes/delivered.ts";
import { commitCurrentWork } from "../../session/worktree/save-work.ts";
import type { Progress } from "./next.ts";

export interface Predecessor {
  progress: Progress;
  /** What to tell those behind it, if it ended badly. */
  why: string;
  wasInterrupted: boolean;
}

/** How the session that `--after` names stands. */
export function predecessorOf(layout: Layout, id: string): Predecessor {
  const record = findRecord(layout, id)?.record;
  if (!record) {
    const trashed = readTrashEntry(layout, id);
    const hasLanded = trashed?.record.state === "integrated" || trashed?.removal.reason === "integrated";
    const wasTidied = trashed?.removal.reason === "unchanged" && trashed.record.exitCode === 0;
    const why = `session ${trashed ? handleOf(trashed.record) : id} was deleted`;
    return { progress: hasLanded || wasTidied ? "ended-well" : "ended-badly", why, wasInterrupted: false };
  }
  const { state, exitCode, check, ...session } = toSession(layout, record);
  // Its supervisor was killed, and no command has written that down yet.
  const isAbandoned = state === "stopped" && isRunning(record);
  const stopReason = session.stopReason ?? (isAbandoned ? "interrupted" : null);
  const wasInterrupted = stopReason === "interrupted";
  const ended = (progress: Progress, how = ""): Predecessor => ({
    progress,
    why: `session ${handleOf(record)} ${how}`,
    wasInterrupted,
  });
  if (!wasInterrupted && isActive({ state })) return ended("pending");
  if (state === "integrated") return ended("ended-well");
  if (stopReason) return ended("ended-badly", `did not finish (${STOP_WORDS[stopReason]})`);
  if (isUnbuilt(record)) return ended("ended-badly", "did not start");
  if (check?.status === "failed") return ended("ended-badly", "failed its check");
  return exitCode || state === "stopped" ? ended("ended-badly", "failed") : ended("ended-well");
}

/** The commit that holds its work. Null if it has none of its own, having run in place. */
export async function workOf(context: Context, id: string): Promise<string | null> {
  const { layout, repository } = context;
  const record = findRecord(layout, id)?.record;
  if (record?.isWorktree && record.state !== "no-changes") return commitCurrentWork(context, record);
  const trashed = readTrashEntry(layout, id);
  if (record || trashed?.removal.reason === "unchanged") return (record ?? trashed?.record)?.baseCommit ?? null;
  const { progress, why } = predecessorOf(layout, id);
  if (progress !== "ended-well") throw new HarnessError("failed", `It did not start, because ${why}.`);
  // It was integrated and removed, but the developer may have switched to a branch without it.
  const head = repository && (await readHead(repository));
  const last = trashed?.record.integrations.at(-1);
  if (!head || !trashed || !last) return head?.commit ?? null;
  const deliveries = await deliveriesOf(repository, trashed.record, head.commit);
  const isThere = deliveries.some(({ integration, stands }) => stands && integration === last);
  return isThere ? head.commit : (last.landed ?? last.commit);
}
