import type { CheckResult } from "../../base/model/check.ts";
import { OutputDigest } from "../../base/model/check-output.ts";
import type { Notice } from "../../base/model/event.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { LOCAL_RUNNER } from "../../base/model/runner.ts";
import { listOf } from "../../base/model/text.ts";
import { loadConfig } from "../../core/config/load.ts";
import type { Context } from "../../core/context/context.ts";
import { noteSnapshot, type RecordedCheck, readCheck, readSavedCheck, saveCheck } from "../../core/store/checks.ts";
import { appendEvent } from "../../core/store/events.ts";
import { runProjectCommand } from "../../runners/project-command.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import type { Offer } from "../changes/offer.ts";
import { changedProtectedPaths } from "../changes/protected.ts";
import { lookAt } from "../worktree/inspect.ts";
import type { Inspection } from "../worktree/inspection.ts";
import { withTemporarySession } from "./create/create.ts";
import { tearDown } from "./remove/teardown.ts";

const OUTPUT_LIMIT = 64 * 1024;

export interface CheckRequest {
  command: string;
  commit: string;
  tree: string;
  /** Default: as configured. */
  timeoutMs?: number;
  /** Stops the command when it aborts. */
  halt?: AbortSignal;
  /** Sees the worktree just before the command runs in it. */
  onReady?(worktree: SessionRecord): void;
}

/** `digest` is the part of the output that matters. */
export type Verdict = CheckResult & { digest: string };

/** Runs a check on a commit, in a worktree of its own that is confined as `session` is. Needs no lock. */
function runCheck(context: Context, session: SessionRecord, request: CheckRequest): Promise<Verdict> {
  const { command, commit, tree, halt } = request;
  const { runner, network } = session;
  const place = { base: commit, parent: null, on: LOCAL_RUNNER, runner, sandbox: runnerOf(session).confines, network };
  let output = "";
  const digest = new OutputDigest();
  const notify = (notice: Notice): void => {
    if (notice.level === "output") {
      output += `${notice.message}\n`;
      if (output.length > 2 * OUTPUT_LIMIT) output = output.slice(-OUTPUT_LIMIT);
      digest.add(notice.message);
    }
    context.notify(notice);
  };
  return withTemporarySession(context, place, async ({ record, config }) => {
    request.onReady?.(record);
    const timeoutMs = request.timeoutMs ?? config.checkTimeoutMs;
    const failure = await runProjectCommand({ ...context, notify }, record, "check", command, timeoutMs, halt);
    await runnerOf(record).stop(context, record.id);
    await tearDown(context, record);
    return {
      command,
      status: failure ? "failed" : "passed",
      tree,
      output: output.slice(-OUTPUT_LIMIT),
      failure: failure?.message ?? null,
      digest: digest.text(),
    };
  });
}

/** The config's patterns, and those that the session was run with. */
export async function protectedPatterns({ layout, env }: Context, own: string[] = []): Promise<string[]> {
  return [...new Set([...(await loadConfig(layout, env)).values.protect, ...own])];
}

export function failedCheck({ command, tree }: Pick<CheckRequest, "command" | "tree">, failure: string): Verdict {
  return { command, status: "failed", tree, output: "", failure, digest: "" };
}

/** Checks a commit that holds a session's work. If that changes a protected path, the command is not even run. */
export async function checkWork(
  context: Context,
  /** `only` are the paths that the commit takes, if it holds just a part. */
  work: { inspection: Inspection; offer: Offer; protect: string[]; only?: string[] },
  request: CheckRequest,
): Promise<Verdict> {
  const all = await changedProtectedPaths(work.inspection, work.offer, work.protect);
  const changed = all.filter((path) => work.only?.includes(path) ?? true);
  if (changed.length > 0)
    return failedCheck(request, `The check failed, as protected paths changed: ${listOf(changed)}`);
  if (request.command === "") return { ...failedCheck(request, ""), status: "passed", failure: null };
  return runCheck(context, work.inspection.record, request);
}

/** Without `attempts`, the count stays as it was: only an agent's turn is one. */
export function recordCheck(
  { layout }: Context,
  { record: { id }, snapshot }: Inspection,
  { command, status, failure, digest }: Verdict,
  protect: string[],
  attempts = readSavedCheck(layout, id)?.attempts ?? 0,
): void {
  // That no protected path has changed does not show that the work is good.
  if (command === "" && status === "passed") {
    saveCheck(layout, id, null);
    return;
  }
  saveCheck(layout, id, { command, protect, status, attempts, snapshot: snapshot.id, output: digest, failure });
  noteSnapshot(layout, id, snapshot.id);
  appendEvent(layout, id, { type: "checked", command, status, failure });
}

/** A session's recorded check, which is `outdated` if its files have changed since. It looks at them afresh. */
export async function currentCheck(context: Context, record: SessionRecord): Promise<RecordedCheck | null> {
  const { layout } = context;
  if (readSavedCheck(layout, record.id) === null) return null;
  if (record.state !== "no-changes") noteSnapshot(layout, record.id, (await lookAt(context, record)).snapshot.id);
  return readCheck(layout, record.id);
}
