import * as v from "valibot";
import { isWithin } from "../../base/model/path.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { LOCAL_RUNNER } from "../../base/model/runner.ts";
import { poll } from "../../base/system/poll.ts";
import { isAlive, type ProcessIdentity, processInfo } from "../../base/system/process-table.ts";
import type { Context } from "../../core/context/context.ts";
import type { Adapter, ClientJson, Protocol } from "../../core/providers/adapter.ts";
import { appendEvent } from "../../core/store/events.ts";
import { scanRecords, updateRecord } from "../../core/store/records.ts";
import { isStopRequested, liveRuns, type Run } from "../../core/store/runs.ts";
import { inSession, stateFile } from "../../core/store/state-file.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { type ClientWorktreeJob, startInBackground } from "../supervisor/background.ts";
import { runAtOnce, superviseWork } from "../supervisor/supervise.ts";
import { briefingFor } from "./briefing.ts";
import { commitLeftovers, withAgentSession } from "./subagents.ts";
import { toolGuardFor } from "./tool-check.ts";
import { Transcript } from "./transcript.ts";

// A client may make worktrees of its own, for its isolated subagents. Through its hooks, it is given sessions instead.
// No process of ours runs in one, so a supervisor only keeps it open for as long as the client uses it.

const useSchema = v.object({
  /** The client's name for the worktree. */
  name: v.string(),
  /** Whether the client has finished with it. */
  returned: v.boolean(),
});
const useFile = stateFile(inSession("loan.json"), useSchema);

type ClientWorktree = v.InferOutput<typeof useSchema> & { record: SessionRecord };

/** The client whose hook is calling. */
export interface CallingClient {
  adapter: Adapter;
  /** Its worktrees are in use at most as long as this process lives. */
  clientProcess: ProcessIdentity;
  /** The session that it runs in, if any. */
  parent: SessionRecord | null;
}

/** What to print for the hook, or null for nothing. Undefined leaves the call to whoever listens next. */
type Answer = object | string | null | undefined;

const POLL_MS = 100;

function worktreesOf(context: Context, adapter: Adapter): ClientWorktree[] {
  return scanRecords(context.layout).records.flatMap((record) => {
    const use = record.provider === adapter.name ? useFile.read(context.layout, record.id) : null;
    return use && !record.worktreeRemoved ? [{ ...use, record }] : [];
  });
}

/** A subagent is known by its name, wherever it has moved to. */
function sessionOfCall(all: ClientWorktree[], subagent: string | null, cwd: string): SessionRecord | undefined {
  const own = all.find(({ name }) => name === subagent);
  return (own ?? all.find(({ record, returned }) => !returned && isWithin(record.path, cwd)))?.record;
}

/** Gives the path of the session that has this name, made if need be. */
async function open(
  context: Context,
  { adapter, clientProcess, parent }: CallingClient,
  name: string,
): Promise<string> {
  const markInUse = async ({ id, path }: SessionRecord): Promise<string> => {
    useFile.save(context.layout, id, { name, returned: false });
    const job: ClientWorktreeJob = { kind: "client-worktree", id, program: adapter.program, clientProcess };
    if (liveRuns(context.layout, id).length === 0) await startInBackground(context, job);
    return path;
  };
  const earlier = worktreesOf(context, adapter).find((worktree) => worktree.name === name);
  if (earlier) return markInUse(earlier.record);
  const description = `${adapter.title}'s worktree ${name}`;
  return withAgentSession(
    context,
    { description, provider: adapter.name, isolation: "worktree", sandbox: false, on: LOCAL_RUNNER, parent },
    markInUse,
  );
}

/** The supervisor's part: it ends the run once the client has finished with the worktree, or has gone. */
export async function keepOpen(context: Context, job: ClientWorktreeJob, onStart: () => void): Promise<void> {
  const { id, program, clientProcess } = job;
  const isOver = (run: Run) =>
    useFile.read(context.layout, id)?.returned !== false ||
    !isAlive(clientProcess) ||
    isStopRequested(context.layout, run.key);
  await runAtOnce(context, id, { isChat: true }, () =>
    superviseWork(context, id, true, async ({ run, baselineNoted }) => {
      await baselineNoted;
      appendEvent(context.layout, id, { type: "started", command: [program], sandboxed: false });
      onStart();
      await poll(() => isOver(run), { everyMs: POLL_MS });
      await commitLeftovers(context, id);
      return { status: 0, signal: null, timedOut: false };
    }),
  );
}

async function close(context: Context, worktree: ClientWorktree | undefined, finalMessage?: string): Promise<null> {
  if (!worktree) return null;
  const { record, name } = worktree;
  if (finalMessage) await updateRecord(context.layout, record.id, { finalMessage });
  useFile.save(context.layout, record.id, { name, returned: true });
  await poll(() => !liveRuns(context.layout, record.id).some(({ main }) => main), { everyMs: POLL_MS });
  return null;
}

async function guardCall(
  context: Context,
  protocol: Protocol,
  record: SessionRecord,
  input: ClientJson,
): Promise<Answer> {
  const { tool } = protocol.readHook(input);
  if (!tool) return undefined;
  const transcript = new Transcript(context.layout, record.id, null);
  transcript.called(tool.name, tool.summary);
  const reason = await toolGuardFor(context, record)(tool.call);
  if (reason === null) return null;
  transcript.refused(`${tool.name} ${tool.summary}`, reason);
  return protocol.denial(reason);
}

/** Answers a hook that concerns one of the client's own worktrees. */
export async function answerForWorktrees(context: Context, caller: CallingClient, input: ClientJson): Promise<Answer> {
  const { adapter, parent } = caller;
  const { protocol } = adapter;
  if (!protocol?.worktrees) return undefined;
  const event = protocol.worktrees.read(input);
  const all = (): ClientWorktree[] => worktreesOf(context, adapter);
  if (event.kind === "remove" || event.kind === "subagent-end") {
    const isOver = ({ name, record }: ClientWorktree) =>
      event.kind === "remove" ? record.path === event.path : name === event.subagent;
    return close(context, all().find(isOver), "message" in event ? event.message : undefined);
  }
  const isSessionsOwnAgent = parent !== null && event.subagent === null;
  const record = isSessionsOwnAgent ? undefined : sessionOfCall(all(), event.subagent, event.cwd);
  if (event.kind === "create") return open(context, { ...caller, parent: record ?? parent }, event.name);
  if (!record) return undefined;
  if (event.kind !== "subagent-start") return guardCall(context, protocol, record, input);
  // In a session the client loads no project instructions by itself, so its subagents would have none.
  const { base } = context.layout;
  return protocol.worktrees.briefing(briefingFor(record, base), parent === null ? null : base);
}

/** The same inside a session of ours, where the main agent has its worktree already. */
export async function answerForSubagents(
  context: Context,
  adapter: Adapter,
  parent: SessionRecord,
  parentBriefing: string,
  input: ClientJson,
): Promise<Answer> {
  const { protocol } = adapter;
  if (!protocol?.worktrees) return undefined;
  const { kind } = protocol.worktrees.read(input);
  if (kind === "enter" && parent.isWorktree) {
    return protocol.denial(`You are already isolated, in ${parent.path}. Work there.`);
  }
  // A sandboxed agent could not write to another worktree, and must not be able to ask for an unconfined one.
  const self = runnerOf(parent).confines ? undefined : processInfo(process.pid);
  const caller = self && { adapter, parent, clientProcess: { pid: self.pid, started: self.started } };
  const answer = caller && (await answerForWorktrees({ ...context, notify() {} }, caller, input));
  return answer === undefined && kind === "subagent-start"
    ? protocol.worktrees.briefing(parentBriefing, context.layout.base)
    : answer;
}
