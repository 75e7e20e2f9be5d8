import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { statSync } from "node:fs";
import { constants } from "node:os";
import { delimiter, resolve } from "node:path";
import type { Launch } from "../model/launch.ts";
import type { Env } from "../model/session.ts";
import { isAccessible } from "./files.ts";

export type { ChildProcess, StdioOptions };

export interface Exit {
  /** As a shell reports it: 128 plus the signal's number when a signal ended the process. */
  status: number;
  signal: NodeJS.Signals | null;
}

export interface Captured extends Exit {
  stdout: Buffer;
  stderr: string;
}

export function start({ argv, cwd, env }: Launch, stdio: StdioOptions, detached = false): ChildProcess {
  const [program = "", ...args] = argv;
  return spawn(program, args, { cwd, env, stdio, detached });
}

/**
 * Rejects if the program could not be started. `close` also waits for its pipes, which a daemon that it left
 * behind may hold open.
 */
export function ended(child: ChildProcess, event: "exit" | "close" = "exit"): Promise<Exit> {
  return new Promise((resolveExit, reject) => {
    child.once("error", reject);
    child.once(event, (code: number | null, signal: NodeJS.Signals | null) =>
      resolveExit({ status: code ?? 128 + (signal ? constants.signals[signal] : 0), signal }),
    );
  });
}

/** A number for `input` or `output` is the descriptor of a file. */
export async function capture(
  launch: Launch,
  input?: string | Uint8Array | number,
  onStart?: (child: ChildProcess) => void,
  output: number | "pipe" = "pipe",
): Promise<Captured> {
  const child = start(launch, [
    typeof input === "number" ? input : input === undefined ? "ignore" : "pipe",
    output,
    "pipe",
  ]);
  onStart?.(child);
  const stdout: Buffer[] = [];
  const stderr: Buffer[] = [];
  child.stdout?.on("data", (chunk: Buffer) => stdout.push(chunk));
  child.stderr?.on("data", (chunk: Buffer) => stderr.push(chunk));
  // A program that ends before reading its input says why in its exit status.
  child.stdin?.on("error", () => {}).end(input);
  const exit = await ended(child, "close");
  return { ...exit, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr).toString() };
}

/** Starts a process that outlives this one and its terminal. Gives its id, if it could be started. */
export function startDetached(launch: Launch, stdio: StdioOptions = "ignore"): number | undefined {
  const child = start(launch, stdio, true).on("error", () => {});
  child.unref();
  return child.pid;
}

export const isExecutable = (path: string): boolean => isAccessible(path, "run") && statSync(path).isFile();

export function findProgram(name: string, env: Env, cwd = "/"): string | null {
  const folders = name.includes("/") ? [""] : (env.PATH ?? "/usr/bin:/bin").split(delimiter);
  return folders.map((folder) => resolve(cwd, folder, name)).find(isExecutable) ?? null;
}
