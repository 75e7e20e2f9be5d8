import { errnoOf, HarnessError } from "../base/model/error.ts";
import type { SandboxNeeds } from "../base/model/launch.ts";
import type { SessionRecord } from "../base/model/record.ts";
import type { Env } from "../base/model/session.ts";
import type { Setback } from "../base/model/setback.ts";
import type { LaunchOptions } from "../base/model/start.ts";
import { type Channel, type ChannelHandlers, openChannel } from "../base/system/channel.ts";
import { exists } from "../base/system/files.ts";
import { afterAwake, FINDS_ORPHANS_BY_GROUP } from "../base/system/platform.ts";
import { type ProcessIdentity, processInfo } from "../base/system/process-table.ts";
import { forwardSignals, holdSignals } from "../base/system/signals.ts";
import { type Exit, ended, start } from "../base/system/spawn.ts";
import { stopFamily } from "../base/system/stop.ts";
import { loadConfig } from "../core/config/load.ts";
import { type Context, warnInSession, warnOf } from "../core/context/context.ts";
import { prepareEnvironment } from "../core/context/environment.ts";
import { refuseQuestion } from "../core/context/question.ts";
import { folderInSession } from "../core/context/start-folder.ts";
import { hookInstallerVariables } from "../core/guard/git/hook-installers.ts";
import { appendEvent } from "../core/store/events.ts";
import { guardFolder } from "../core/store/layout.ts";
import { connectPipes, type Pipes, type Stdio, stdioFor } from "./pipes.ts";
import type { Started } from "./runner.ts";
import { runnerOf } from "./runner-of.ts";
import { serviceLocks, servicesOf, variablesFor } from "./services/service.ts";

/** Something to run in a session. */
export interface Program extends Pipes {
  argv: string[];
  /** What the events say was run, where `argv` is too long to be of use. */
  label?: string[];
  /** Where it starts, from the root of the session. */
  folder?: string;
  /** Added to the session's environment; `undefined` removes a variable. */
  env?: Env;
  needs?: Partial<SandboxNeeds>;
  /** It may install git hooks, which are then the session's alone. */
  isSetup?: boolean;
  /** The session's services run for as long as it does. */
  needsServices?: boolean;
  /** A service's folder, which it may write to. */
  data?: string;
  /** What it may ask of its supervisor. */
  handlers?: ChannelHandlers;
  /** Stops the process and its descendants when it aborts. */
  halt?: AbortSignal;
  /** Runs once the process has ended, and may judge that it failed. */
  conclude?(end: ProcessEnd, wasStopped: boolean): Promise<ProcessEnd>;
}

export interface ProcessOptions extends Pick<LaunchOptions, "timeoutMs"> {
  stdio: Stdio;
  /** Marks this process and its descendants among the session's others. */
  key: string;
  /** A signal to this process stops it, where otherwise the signal would be passed on. */
  endsOnSignal?: boolean;
  /** What must have finished before the process starts. */
  notBefore?: Promise<void>;
  /** Returns true if the process is to be stopped at once. */
  onStart?(child: ProcessIdentity): boolean;
}

export interface ProcessEnd extends Exit {
  timedOut: boolean;
  /** Why an agent's client failed, where its vendor turned it away. */
  setback?: Setback;
  /** The last lines that explain why it failed. */
  reason?: string;
  /** What the agent asked of the developer. Its turn then counts as ended well. */
  question?: string;
}

/** The statuses that a shell gives for a program that it cannot start. */
const UNSTARTABLE: Record<string, [status: number, why: string]> = {
  ENOENT: [127, "no such command"],
  EACCES: [126, "it is not executable"],
};

/** Runs one process in a session, under its guard and on its runner, to its end. */
export async function runProcess(
  context: Context,
  record: SessionRecord,
  program: Program,
  options: ProcessOptions,
): Promise<ProcessEnd> {
  const loaded = await loadConfig(context.layout, context.env).catch((error) =>
    doWithoutConfig(context, record, error),
  );
  const services = loaded ? servicesOf(loaded.values, record) : [];
  const release =
    program.needsServices && services.length > 0
      ? await (await import("./services/hold.ts")).holdServices(context, record)
      : undefined;
  // Even a process that starts no service gets these, or an inherited DATABASE_URL would lead it to the developer's.
  const addresses = loaded?.untrusted.includes("services") ? {} : variablesFor(services);
  return startAndWatch(context, record, program, options, addresses).finally(release);
}

/** A sandbox needs the config. So does a session that has had services, or it would use the developer's database. */
function doWithoutConfig(context: Context, record: SessionRecord, error: unknown): null {
  const needsIt = runnerOf(record).hasPrivateGit || exists(serviceLocks(context.layout, record.id).folder);
  if (needsIt || !(error instanceof HarnessError)) throw error;
  warnOf(context, { message: `This runs without the config. ${error.message}` });
  return null;
}

async function startAndWatch(
  context: Context,
  record: SessionRecord,
  program: Program,
  options: ProcessOptions,
  addresses: Env,
): Promise<ProcessEnd> {
  const runner = runnerOf(record);
  // A confined process cannot write to the event log, so it tells its supervisor what the git guard refused.
  const needsChannel = !runner.hasMirror && (runner.confines || program.handlers);
  const channel = needsChannel ? await openSessionChannel(context, record, program) : null;
  try {
    const inherited = prepareEnvironment(context, record);
    for (const caveat of runner.hasMirror ? [] : inherited.caveats) warnInSession(context, record.id, caveat);
    const { argv, folder = "", isSetup = false, needsServices = false } = program;
    const cwd = folderInSession(record, folder);
    const env = {
      ...inherited.env,
      ...(!runner.hasMirror && addresses),
      PWD: cwd,
      GZ_IA_RUN: options.key,
      GZ_IA_SOCKET: channel?.socket,
      ...(isSetup && hookInstallerVariables(guardFolder(context.layout, record.id), inherited.env)),
      ...program.env,
    };
    const launch = { argv, cwd, env };
    const started = await runner.start(context, record, launch, {
      socket: channel?.socket ?? null,
      needs: program.needs,
      given: Object.keys(addresses),
      data: program.data,
      process: { argv, folder, isSetup, needsServices },
      hasOwnStreams: options.stdio === "inherit",
    });
    try {
      await options.notBefore;
      const end = await watchProcess(context, record, started, program, options).catch((error) =>
        reportUnstartable(context, record, program, error),
      );
      await started.explain(end.status, end.signal !== null || end.timedOut || program.halt?.aborted === true);
      return end;
    } finally {
      await started.release();
    }
  } finally {
    channel?.close();
  }
}

function reportUnstartable(context: Context, { id }: SessionRecord, { argv }: Program, error: unknown): ProcessEnd {
  // A search of the PATH also gives EACCES when it has only passed a folder that this user may not read.
  const isMissing = errnoOf(error) === "EACCES" && !argv[0]?.includes("/");
  const [status, why] = UNSTARTABLE[isMissing ? "ENOENT" : (errnoOf(error) ?? "")] ?? [];
  if (status === undefined) throw error;
  const reason = `Cannot run ${argv[0]}: ${why}.`;
  warnInSession(context, id, {
    message: reason,
    hints: ["For shell syntax, use: -- sh -c '...'", 'To give an agent a task, use: -i "<task>"'],
  });
  return { status, signal: null, timedOut: false, reason };
}

function openSessionChannel({ layout }: Context, { id }: SessionRecord, program: Program): Promise<Channel> {
  return openChannel({
    question: refuseQuestion,
    ...program.handlers,
    "git-refusal"(payload) {
      const { what, reason } = payload as Record<string, unknown>;
      appendEvent(layout, id, {
        type: "refused",
        layer: "git",
        what: String(what).slice(0, 500),
        reason: String(reason).slice(0, 500),
      });
    },
  });
}

async function watchProcess(
  context: Context,
  record: SessionRecord,
  started: Started,
  program: Program,
  options: ProcessOptions,
): Promise<ProcessEnd> {
  const send = (name: NodeJS.Signals): void => started.signal(name, child);
  const stopForwarding = options.endsOnSignal
    ? holdSignals(() => stop())
    : options.stdio === "log"
      ? null
      : forwardSignals(send, !started.hasOwnGroup);
  const hasOwnGroup = started.hasOwnGroup || (FINDS_ORPHANS_BY_GROUP && options.stdio === "log");
  const child = start(started.launch, stdioFor(options.stdio, program), hasOwnGroup);
  const exit = ended(child);
  const closeOutput = connectPipes(context, record.id, child, options.stdio, program);
  const identity = child.pid === undefined ? undefined : processInfo(child.pid);
  const roots = identity ? [{ pid: identity.pid, started: identity.started }] : [];
  let stopping: Promise<unknown> | undefined;
  let timedOut = false;
  const stop = (): void => {
    stopping ??= stopFamily({ variable: "GZ_IA_RUN", value: options.key, roots }).catch(() => child.kill("SIGKILL"));
  };
  program.halt?.addEventListener("abort", stop);
  const onTimeout = (): void => {
    timedOut = true;
    stop();
  };
  const cancelTimeout = options.timeoutMs === undefined ? undefined : afterAwake(options.timeoutMs, onTimeout);
  try {
    if (options.onStart?.(roots[0] ?? { pid: 0, started: "ended" }) || program.halt?.aborted) stop();
    return { ...(await exit), timedOut };
  } finally {
    cancelTimeout?.();
    program.halt?.removeEventListener("abort", stop);
    await stopping;
    await closeOutput();
    stopForwarding?.();
  }
}
