import { stripVTControlCharacters } from "node:util";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { shellWord } from "../../base/model/text.ts";
import { entryPoint } from "../../base/system/entry-points.ts";
import { randomId } from "../../base/system/files.ts";
import { type ChildProcess, start } from "../../base/system/spawn.ts";
import { stopFamily } from "../../base/system/stop.ts";
import { loadConfig, requireTrust } from "../../core/config/load.ts";
import type { Context } from "../../core/context/context.ts";
import { runProcess } from "../../runners/launch.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { hasOwnLoopback } from "../../runners/services/service.ts";
import { startScriptIn } from "./command.ts";
import { findAppPort } from "./find-port.ts";
import { serveApp } from "./proxy.ts";

const LAST_LINES = 10;
const PATIENCE_MS = 30_000;
const STILL_WAITING = "Still waiting for the app to answer plain HTTP on a port of the loopback.";

export interface AppRequest {
  /** The first part of its host name. */
  label: string;
  command?: string[];
  /** Shell code that must come first. */
  prelude?: string[];
  halt: AbortSignal;
  onReady(url: string): void;
}

async function usualCommand({ layout, env }: Context, { path }: SessionRecord): Promise<string> {
  const loaded = await loadConfig(layout, env);
  requireTrust(loaded, "preview");
  const command = loaded.values.preview || startScriptIn(path);
  if (command) return command;
  throw new HarnessError("usage", "There is no command that starts the app: no dev or start script in package.json.", [
    'Name one in .gz-ia/config.toml: preview = "python manage.py runserver $PORT"',
    "Or put one after --.",
  ]);
}

/** The shell's input ends when this process does, however it dies. Kill the shell once the run is over. */
function stopIfWeDie(key: string, env: Context["env"]): ChildProcess {
  const argv = ["/bin/sh", "-c", 'read -r _; exec "$@"', "gz-ia", ...entryPoint("worker"), "stop", key];
  return start({ argv, cwd: "/", env }, ["pipe", "ignore", "ignore"], true).on("error", () => {});
}

export const onRunnerError = (name: string): HarnessError =>
  new HarnessError("refused", `A preview runs only on this machine, and this work is on runner ${name}.`, [
    hint("Look at its diff", ["gz-ia", "read"], "<id>"),
  ]);

/** Runs the app in a session to its end, and gives its exit status. Throws if it ends before it has answered. */
export async function runApp(context: Context, record: SessionRecord, request: AppRequest): Promise<number> {
  const { reachPorts, adviseOn } = runnerOf(record);
  if (reachPorts === undefined) throw onRunnerError(record.runner?.name ?? "");
  const shown = request.command?.map(shellWord).join(" ") ?? (await usualCommand(context, record));
  const key = `${record.id}-${randomId()}`;
  // The sandbox's bridge listens on ports too, and has every variable but this one.
  const app = { variable: "GZ_IA_PREVIEW", value: key, roots: [] };
  const script = [...(request.prelude ?? []), `export ${app.variable}=${key}`, '"$@"; exit'].join("\n");
  // With a loopback of its own, an app keeps the ports by which its parts find each other.
  const needsPort = !hasOwnLoopback(record) || shown.includes("PORT");
  const over = new AbortController();
  const stop = (): void => over.abort();
  const program = {
    argv: ["sh", "-c", script, "gz-ia", ...(request.command ?? ["sh", "-c", shown])],
    env: { BROWSER: "none", PYTHONUNBUFFERED: "1", ...(needsPort && { PORT: String(record.port) }) },
    needsServices: true,
    hasIdleInput: true,
    halt: over.signal,
  };
  let lines: string[] = [];
  const notify: Context["notify"] = (notice) => {
    if (notice.level === "output") lines = [...lines, stripVTControlCharacters(notice.message)].slice(-LAST_LINES);
    context.notify(notice);
  };

  const ports = await reachPorts(context, record);
  request.halt.addEventListener("abort", stop);
  if (request.halt.aborted) stop();
  context.notify({ level: "info", message: `Running preview: ${shown}` });
  const watcher = stopIfWeDie(key, context.env);
  const running = runProcess({ ...context, notify }, record, program, { stdio: "notices", key, endsOnSignal: true });
  const settled = running.then(stop, stop);
  const reminder = setTimeout(() => context.notify({ level: "info", message: STILL_WAITING }), PATIENCE_MS);
  try {
    const port = await findAppPort(app, ports, over.signal).finally(() => clearTimeout(reminder));
    if (port !== null) {
      const { url, close } = await serveApp(request.label, ports, port);
      request.onReady(url);
      return (await running.finally(close)).status;
    }
    const { status } = await running;
    if (request.halt.aborted) throw new HarnessError("interrupted", "Interrupted before the app had answered.");
    const output = lines.join("\n");
    const advice = hasOwnLoopback(record)
      ? await adviseOn?.(record, output)
      : `If its port is taken, have it listen on $PORT, or use --sandbox sessions, which have ports of their own.`;
    const message = `The app ended with exit status ${status} before it had answered: ${shown}\n${output}`;
    throw new HarnessError("failed", message.trim(), advice ? [advice] : []);
  } finally {
    stop();
    await settled;
    watcher.kill("SIGKILL");
    await stopFamily(app);
    await ports.close();
  }
}
