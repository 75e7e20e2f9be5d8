import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { LaunchOptions } from "../base/model/start.ts";
import { stopHeapGrowing } from "../base/system/memory.ts";
import type { ChildProcess, StdioOptions } from "../base/system/spawn.ts";
import type { Context } from "../core/context/context.ts";
import { openOutputLog } from "../core/store/output.ts";

/** `notices` gives the process no input, and passes its output on as notices. */
export type Stdio = NonNullable<LaunchOptions["stdio"]> | "notices";

/** Starts reading a process's output, and gives what to call when there is no more. */
export type OutputReader = (output: { stdout: Readable; stderr: Readable }, log: (text: string) => void) => () => void;

export interface Pipes {
  /** Its whole standard input, in place of the caller's. */
  input?: string | null;
  /** Its standard input stays open, with nothing on it. Many development servers end when theirs does. */
  hasIdleInput?: boolean;
  /** Takes its output, in place of the caller or the log. */
  read?: OutputReader;
  /** Hears of all output. What would have gone straight to the caller's terminal then passes through a pipe. */
  onOutput?(): void;
}

const STREAMS: Record<Stdio, [number | "ignore", number | "pipe", number | "pipe"]> = {
  inherit: [0, 1, 2],
  stderr: [0, 2, 2],
  notices: ["ignore", "pipe", "pipe"],
  log: ["ignore", "pipe", "pipe"],
};
const DRAIN_MS = 200;

export function stdioFor(stdio: Stdio, { input, hasIdleInput, read, onOutput }: Pipes): StdioOptions {
  const [stdin, stdout, stderr] = STREAMS[stdio];
  const isPiped = read ?? onOutput;
  return [
    typeof input === "string" || hasIdleInput ? "pipe" : stdin,
    isPiped ? "pipe" : stdout,
    isPiped ? "pipe" : stderr,
  ];
}

/** Gives what to call once the process has ended. */
export function connectPipes(
  context: Context,
  id: string,
  child: ChildProcess,
  stdio: Stdio,
  { input, hasIdleInput, read, onOutput }: Pipes,
): () => Promise<void> {
  // A program that ends before reading its input says why in its exit status.
  if (!hasIdleInput) child.stdin?.on("error", () => {}).end(input);
  const { stdout, stderr } = child;
  if (!stdout || !stderr) return async () => {};
  stopHeapGrowing();
  const log = stdio === "notices" ? null : openOutputLog(context.layout, id);
  const finish = log && read?.({ stdout, stderr }, log.write);
  for (const stream of finish ? [] : [stdout, stderr]) {
    // As text, a character a byte: buffers alone would pile up, since only the heap filling starts a collection.
    if (stdio === "inherit" || stdio === "stderr")
      stream.pipe(stream === stdout && stdio === "inherit" ? process.stdout : process.stderr, { end: false });
    else if (log) stream.setEncoding("latin1").on("data", (bytes: string) => log.write(bytes, "latin1"));
    else createInterface({ input: stream }).on("line", (message) => context.notify({ level: "output", message }));
  }
  if (onOutput) for (const stream of [stdout, stderr]) stream.on("data", onOutput);
  const closed = new Promise((resolve) => child.once("close", resolve));
  return async () => {
    // A daemon that it left behind may hold the pipes for good.
    await Promise.race([closed, sleep(DRAIN_MS, null, { ref: false })]);
    for (const stream of [stdout, stderr]) stream.destroy();
    finish?.();
    log?.close();
  };
}
