import { join } from "node:path";
import { worktreeGitDir } from "../../base/git/repository.ts";
import { type Hint, hint, hintLines, toHarnessError } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { type Env, handleOf } from "../../base/model/session.ts";
import { headline, listOf, plural } from "../../base/model/text.ts";
import type { ChannelHandlers } from "../../base/system/channel.ts";
import { canHaveSandbox } from "../../base/system/platform.ts";
import { type Context, warnInSession } from "../../core/context/context.ts";
import { sessionEnvironment } from "../../core/context/environment.ts";
import { noteQuestion } from "../../core/context/question.ts";
import { folderInSession } from "../../core/context/start-folder.ts";
import type { AgentRun, ClientJson, Protocol, UsageCount } from "../../core/providers/adapter.ts";
import { hookVariables, pathWithOwnCommand } from "../../core/providers/injection.ts";
import { readEvents } from "../../core/store/events.ts";
import { stateFolder } from "../../core/store/layout.ts";
import { readRecord, updateRecord } from "../../core/store/records.ts";
import { readRules } from "../../core/store/rules.ts";
import { inContainer } from "../../runners/container-hint.ts";
import type { ProcessEnd, Program } from "../../runners/launch.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { stopSession } from "../../runners/stop.ts";
import { changeWorktree } from "../../session/worktree/change.ts";
import { lookAt } from "../../session/worktree/inspect.ts";
import { readAgentFolder } from "./agent-folder.ts";
import { briefingFor, folderNote, WAY_OUT_BY_COMMAND } from "./briefing.ts";
import { answerForSubagents } from "./client-worktrees.ts";
import { requireGrants } from "./grants.ts";
import { HookListener, type Setting } from "./hooks.ts";
import { type AgentJob, findRole } from "./job.ts";
import { readClientOutput, readPlainOutput } from "./output.ts";
import { recapFor } from "./recap.ts";
import { childrenOf, commitLeftovers, lineageOf, warnOfRunningChildren } from "./subagents.ts";
import { usableTools } from "./tool-limits.ts";
import { Transcript } from "./transcript.ts";
import type { Turn } from "./turns/turns.ts";
import { keepUnanswered, withUnanswered } from "./turns/unanswered.ts";
import { VendorWatch } from "./turns/vendor-watch.ts";

/** A client that has run no hook by now is showing a question of its own, about trust or a login. */
const FIRST_HOOK_MS = 20_000;

type Talk = Pick<Program, "handlers" | "read" | "halt" | "conclude">;

function warn({ context, record }: Setting, message: string, hints: Hint[]): void {
  warnInSession(context, record.id, { message, hints });
}

/** Turns a job into the program that the supervisor runs. `shown` says whether a person is watching. */
export async function agentProgram(
  context: Context,
  record: SessionRecord,
  job: AgentJob,
  shown: boolean,
  turn: Turn | null,
): Promise<Program> {
  const { layout, repository } = context;
  const lineage = lineageOf(context, record);
  const rules = turn?.rules ?? readRules(layout, record.id);
  const role = await findRole(context, { ...record, parent: lineage[1] ?? null, model: rules.model });
  const { adapter, definition, limits, model, version } = role;
  const host = { ...(lineage.find(({ isWorktree }) => isWorktree) ?? record), permission: record.permission };
  const { folder, here } = readAgentFolder(layout, record.id);
  const startsIn = here ? folder : "";
  const env: Env = {
    ...sessionEnvironment(context, host),
    GZ_IA_SESSION: record.id,
    PWD: folderInSession(record, startsIn),
  };
  const { events, offset } = readEvents(layout, record.id);
  const instructions = [folderNote(folder, here), definition?.instructions].flatMap((text) => text || []);
  // With no conversation to go on in, the agent has to be told the task again.
  const task = turn?.feedback && adapter.protocol && record.conversationId ? null : job.prompt;
  const asked = [task, turn?.feedback].filter(Boolean).join("\n\n") || null;
  const prompt = turn && asked ? withUnanswered(layout, record.id, asked) : asked;
  // A configured provider's first prompt is the task alone.
  const isFollowUp = Boolean(turn?.feedback) || events.some(({ type }) => type === "prompt");
  const wayOut = turn && isFollowUp ? [WAY_OUT_BY_COMMAND] : [];
  const costLeft = turn?.budget.left().cost ?? Infinity;
  const run: AgentRun = {
    ...job,
    // A plain program has no other way to be given instructions.
    prompt: adapter.protocol ? prompt : [instructions, prompt ?? [], wayOut].flat().join("\n\n") || null,
    conversationId: record.conversationId,
    recap: () => recapFor(layout, record, prompt ?? ""),
    permission: record.permission,
    sandboxed: runnerOf(record).confines,
    model,
    maxTurns: definition?.maxTurns ?? null,
    costLeftUsd: costLeft === Infinity ? null : costLeft,
    version,
    tools: usableTools(limits),
    briefing: [briefingFor({ ...host, id: record.id, parentId: record.parentId }, layout.base), ...instructions].join(
      "\n\n",
    ),
    base: layout.base,
    cwd: record.path,
    subfolder: folder,
    startsIn,
    gitFolders: repository && host.isWorktree ? [repository.commonDir, worktreeGitDir(repository, host.id)] : [],
    folder: join(stateFolder(layout, record.id), "agent"),
    env: context.env,
  };
  const { warning, access, runningTotals = [], ...launch } = await adapter.prepare(run);
  if (access) await requireGrants(context, adapter.title, access.grants);
  for (const message of turn?.feedback ? [] : [role.warnings, warning ?? []].flat())
    warnInSession(context, record.id, { message });
  const show = (message: string) => shown && context.notify({ level: "output", message });
  const transcript = new Transcript(layout, record.id, job.interactive ? null : show);
  const setting = { context, record, host, role, transcript, run, turn };
  const talk: Talk = adapter.protocol
    ? converse(setting, adapter.protocol, runningTotals)
    : { read: shown ? undefined : readPlainOutput(transcript) };
  const mcp: ChannelHandlers[string] = (call, signal) => context.services.callTool(context, record.id, call, signal);
  return {
    input: job.interactive ? null : run.prompt,
    ...launch,
    ...talk,
    handlers: {
      ...talk.handlers,
      question: (input) => noteQuestion(layout, record.id, input),
      // A configured provider in a sandbox is given no way to start other agents, or to read other sessions.
      ...((adapter.protocol || !run.sandboxed) && { mcp }),
    },
    label: [adapter.program],
    folder: startsIn,
    needs: { ...launch.needs, ...access, readable: [...(launch.needs.readable ?? []), run.folder] },
    env: { ...env, ...hookVariables(), PATH: pathWithOwnCommand(run, env.PATH), ...launch.env },
    async conclude(end, wasStopped) {
      const told = (await talk.conclude?.(end, wasStopped)) ?? end;
      const wasCutShort = wasStopped || end.timedOut || Boolean(turn?.watchdog.reason);
      const question = turn && !wasCutShort ? questionSince(setting, offset) : "";
      // An agent that has asked has only its farewell left, so a failure after that loses nothing.
      const judged = question ? { status: 0, signal: null, timedOut: false, question } : withReason(setting, told);
      await wrapUp(setting, judged).catch((error) => warn(setting, toHarnessError(error).message, []));
      return judged;
    },
  };
}

function questionSince({ context, record }: Setting, offset: number): string {
  const { events } = readEvents(context.layout, record.id, offset);
  return [...new Set(events.flatMap((event) => (event.type === "question" ? event.text : [])))].join("\n\n");
}

function withReason({ role, transcript }: Setting, end: ProcessEnd): ProcessEnd {
  if (end.reason !== undefined || (end.status === 0 && !end.timedOut)) return end;
  const how = end.timedOut
    ? "timed out"
    : end.signal
      ? `was ended by ${end.signal}`
      : `exited with status ${end.status}`;
  const lines = transcript.explanation();
  const reason = transcript.error === null ? `${role.adapter.name} ${how}${lines ? `:\n${lines}` : "."}` : lines;
  return { ...end, reason };
}

/** The parts of a program that listen to a known client. */
function converse(setting: Setting, protocol: Protocol, runningTotals: UsageCount[]): Talk {
  const { context, record, role, transcript, run, turn } = setting;
  const { name } = role.adapter;
  const halt = new AbortController();
  const note = (message: string) => warn(setting, message, []);
  const vendor = turn && new VendorWatch(turn, () => halt.abort(), note);
  const listener = new HookListener(setting, protocol, vendor);
  if (run.interactive && run.prompt === null) listener.setState("waiting");
  const assumeWaiting = () => run.interactive && !listener.hasHeard && listener.setState("waiting");
  const silence = setTimeout(assumeWaiting, FIRST_HOOK_MS).unref();

  let wasUnguarded = false;
  let hasWarned = false;
  const checkGuard = (isRunning: boolean) => {
    if (listener.hasHeard || hasWarned) return;
    hasWarned = true;
    // Nothing else would stand between an autonomous agent and any call that it likes.
    wasUnguarded = isRunning && record.permission === "autonomous";
    if (wasUnguarded) halt.abort();
    const outcome = wasUnguarded ? "this autonomous run was stopped" : "the tool guard checked none of its calls";
    warn(setting, `${name} never ran gz-ia's hook, so ${outcome}.`, [
      hint("Its settings may have turned hooks off, or its version may be too old. Check your checkout", [
        "git",
        "status",
      ]),
    ]);
  };
  let isOnlyTalk = false;
  const readLine = protocol.outputReader();
  const onLine = (line: ClientJson) => {
    const report = readLine(line);
    if (report.isPastFirstHook || (report.events?.length && !report.error)) checkGuard(true);
    isOnlyTalk ||= report.isOnlyTalk === true;
    if (report.warning) note(report.warning);
    listener.noteConversation(report.conversationId);
    transcript.take(report, runningTotals);
    vendor?.hearOutput(report);
  };
  const onErrorLine = (line: string) => vendor?.hearTrouble(protocol.readErrorLine?.(line) ?? {});
  return {
    read: run.interactive ? undefined : readClientOutput(transcript, onLine, onErrorLine),
    halt: halt.signal,
    handlers: {
      async hook(input: ClientJson) {
        const own = await answerForSubagents(context, role.adapter, record, run.briefing, input);
        return own === undefined ? listener.answer(input) : own;
      },
    },
    async conclude(end, wasStopped) {
      clearTimeout(silence);
      await listener.close();
      const { setback, lastRetry } = vendor?.close() ?? {};
      const hasFailed = lastRetry !== undefined || transcript.error !== null || end.status !== 0;
      if (vendor) await noteWhatWasHeard(setting, setback !== undefined && !vendor.wasAnswered && hasFailed);
      if (wasUnguarded) return { ...end, status: 1, signal: null, reason: `${name} never ran gz-ia's hook.` };
      if (turn?.watchdog.reason) return end;
      if (setback && hasFailed) {
        transcript.error = lastRetry ?? transcript.explanation();
        warn(setting, `${name} failed: ${transcript.error}`, []);
        return { ...end, status: 1, signal: lastRetry ? null : end.signal, setback };
      }
      if (end.status === 0) checkGuard(false);
      const isStopped = end.timedOut || end.signal !== null || wasStopped;
      if (isOnlyTalk && !isStopped && (await isFirstTurnInVain(setting)))
        transcript.error ??= `It called no tool and changed nothing. It said: ${headline(transcript.finalMessage ?? "", 400)}`;
      if (run.interactive || isStopped || (transcript.error === null && end.status === 0)) return end;
      warn(setting, `${name} failed: ${transcript.explanation() || `exit status ${end.status}`}`, [
        hint("Try again", ["gz-ia", "resume", handleOf(record), "-i"], "<prompt>"),
      ]);
      // Some clients exit with 0 after an API error.
      return { ...end, status: end.status || 1 };
    },
  };
}

/** A `readonly` agent is meant to change nothing. */
async function isFirstTurnInVain({ context, record, run }: Setting): Promise<boolean> {
  if (run.conversationId !== null || run.permission === "readonly" || !record.isWorktree) return false;
  const now = await changeWorktree(context, record.id, (current) => lookAt(context, current));
  return now.snapshot.tree === now.record.start?.tree;
}

async function noteWhatWasHeard({ context, record, role, run }: Setting, wasTurnedAway: boolean): Promise<void> {
  const { layout } = context;
  const hasConversation = readRecord(layout, record.id).conversationId !== null;
  const isLost = wasTurnedAway && (role.adapter.protocol?.forgetsUnanswered || !hasConversation);
  keepUnanswered(layout, record.id, isLost ? run.prompt : null);
  if (isLost) await updateRecord(layout, record.id, { conversationId: run.conversationId });
}

function waysToAllow(record: SessionRecord): string[] {
  const resume = (flags: string): string => `gz-ia resume ${handleOf(record)} ${flags} -i "Go on"`;
  if (record.permission === "readonly") return [`Allow edits: ${resume("--perm supervised")}`];
  if (!canHaveSandbox()) return hintLines([inContainer("Allow everything, in a new session", "--perm", "autonomous")]);
  return [
    ...(runnerOf(record).confines ? [] : [`Allow shell commands, in the sandbox: ${resume("--sandbox")}`]),
    `Allow everything, in the sandbox: ${resume("--perm autonomous")}`,
  ];
}

async function wrapUp(setting: Setting, end: ProcessEnd): Promise<void> {
  const { context, record, run, transcript } = setting;
  const { denied, error, finalMessage } = transcript;
  if (denied.length > 0) {
    warn(
      setting,
      `${plural(denied.length, "call")} needed approval and had nobody to give it: ${listOf([...new Set(denied)])}`,
      waysToAllow(record),
    );
  }
  if (!run.interactive) await updateRecord(context.layout, record.id, { finalMessage: finalMessage ?? error });
  // Whatever stops a headless run stops its subagents too.
  if (end.timedOut) await Promise.all(childrenOf(context, record.id).map((child) => stopSession(context, child)));
  else if (!setting.turn?.watchdog.reason) warnOfRunningChildren(context, record);
  if (!run.interactive) await commitLeftovers(context, record.id);
}
