// What a person who waits for a job on a runner sees of it, and what their Ctrl-C does.

import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { Launch } from "../../../base/model/launch.ts";
import { statOf } from "../../../base/system/files.ts";
import { processInfo } from "../../../base/system/process-table.ts";
import { forwardSignals } from "../../../base/system/signals.ts";
import { type ChildProcess, ended, start } from "../../../base/system/spawn.ts";
import { type Context, warnOf } from "../../../core/context/context.ts";
import { readEvents } from "../../../core/store/events.ts";
import { outputFile } from "../../../core/store/layout.ts";
import { type Link, readLink } from "../../../core/store/links.ts";
import { readOutput } from "../../../core/store/output.ts";
import { type Run, requestStop, saveRun } from "../../../core/store/runs.ts";
import { connect, GLANCE_MS } from "../../../runners/far/connection.ts";
import type { RunRequest } from "../../../runners/far/protocol.ts";
import { type Stdio, stdioFor } from "../../../runners/pipes.ts";

export interface Streams {
  /** Starts the process that joins this one's streams to the job's. */
  attach(launch: Launch): void;
  isAttached(): boolean;
  /** It was stopped by Ctrl-C, and had no streams to get that through. */
  wasInterrupted(): boolean;
  /** Returns early when the attached process ends. */
  pause(milliseconds: number): Promise<unknown>;
  close(): Promise<void>;
}

/** Shows the lines and warnings that the mirror gains from now on. Gives what ends that. */
function showLogs(context: Context, id: string): () => Promise<void> {
  const { layout } = context;
  const file = outputFile(layout, id);
  let earlier = (statOf(`${file}.1`)?.size ?? 0) + (statOf(file)?.size ?? 0);
  const { offset } = readEvents(layout, id);
  let isOver = false;
  async function* news(): AsyncGenerator<Uint8Array> {
    for await (const chunk of readOutput(layout, id, () => !isOver)) {
      if (chunk.length > earlier) yield chunk.subarray(Math.max(0, earlier));
      earlier -= chunk.length;
    }
  }
  const shown = (async () => {
    for await (const message of createInterface({ input: Readable.from(news()) }))
      context.notify({ level: "output", message });
  })();
  return async () => {
    isOver = true;
    await shown;
    const { trouble } = readLink(layout, id) ?? {};
    for (const event of readEvents(layout, id, offset).events)
      if (event.type === "warning" && event.message !== trouble?.message) warnOf(context, event);
  };
}

export function streamsOf(context: Context, run: Run, { address }: Link, request: RunRequest, stdio: Stdio): Streams {
  const { layout } = context;
  const { id, key, attached } = request;
  let child: ChildProcess | null = null;
  let exit: Promise<unknown> | null = null;
  let wasInterrupted = false;
  const passOn = (name: NodeJS.Signals): void => {
    const stop = (): void => {
      wasInterrupted ||= name === "SIGINT";
      requestStop(layout, run.key);
    };
    if (attached) {
      connect(context, address, GLANCE_MS)
        .then((far) => far.call("signal", { id, key, name }))
        .catch(stop);
      // A terminal that closes is no reason to stop a job that does not need it.
    } else if (["SIGINT", "SIGQUIT", "SIGTERM"].includes(name)) stop();
  };
  const stopForwarding = stdio === "log" ? null : forwardSignals(passOn, attached?.terminal ?? false);
  const stopShowing = stdio === "log" || attached ? null : showLogs(context, id);
  return {
    attach(launch) {
      child = start(launch, stdioFor(stdio, {}), !attached?.terminal);
      exit = ended(child)
        .catch(() => {})
        .finally(() => (exit = null));
      const info = child.pid === undefined ? undefined : processInfo(child.pid);
      if (info) saveRun(layout, { ...run, child: { pid: info.pid, started: info.started } });
    },
    wasInterrupted: () => wasInterrupted,
    isAttached: () => exit !== null,
    pause: (milliseconds) => Promise.race([sleep(milliseconds), ...(exit ? [exit] : [])]),
    async close() {
      // Otherwise it ends by itself, once the last output has come through.
      if (readLink(layout, id)?.trouble?.isOutOfReach) child?.kill();
      await exit;
      await stopShowing?.();
      stopForwarding?.();
    },
  };
}
