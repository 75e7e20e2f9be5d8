// What differs between Linux and macOS. No Mac has run this: its tests give it the output that Apple's manuals describe.

import { spawnSync } from "node:child_process";
import { constants, copyFileSync, existsSync } from "node:fs";
import { hostname } from "node:os";
import type { Env } from "../model/session.ts";
import { findProgram, start } from "./spawn.ts";

export type System = Pick<NodeJS.Process, "platform" | "arch">;

const IS_MAC = process.platform === "darwin";

export const URL_OPENER = IS_MAC ? "open" : "xdg-open";

/** Has `cp` copy on write, where the file system can. */
export const CLONE_FLAG = IS_MAC ? "-c" : "--reflink=auto";

/** Whether bubblewrap could work here at all. */
export const canHaveSandbox = ({ platform, arch }: System = process): boolean =>
  platform === "linux" && ["x64", "arm64"].includes(arch);

/** Copies a file to a new one, on write where the file system can. On macOS Node never does, and `cp` does. */
export function cloneFile(source: string | Buffer, target: string | Buffer): void {
  if (IS_MAC && !existsSync(target) && spawnSync("/bin/cp", ["-c", String(source), String(target)]).status === 0)
    return;
  copyFileSync(source, target, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
}

/** Tells this machine from others. A Mac takes its host name from each network that it joins. */
export function machineName({ platform }: System = process, run = spawnSync): string {
  if (platform !== "darwin") return hostname();
  const { stdout } = run("/usr/sbin/ioreg", ["-rd1", "-c", "IOPlatformExpertDevice"], { encoding: "utf8" });
  return /"IOPlatformUUID" = "(.+)"/.exec(stdout)?.[1] ?? hostname();
}

/** Runs a command, and keeps the machine awake until that ends. Null on a Linux with no desktop to put it to sleep. */
export function sleepInhibitor(env: Env, { platform }: System = process): string[] | null {
  if (platform === "darwin") return ["caffeinate", "-i"];
  return env.XDG_CURRENT_DESKTOP
    ? ["systemd-inhibit", "--what=sleep", "--who=gz-ia", "--why=Agents are working"]
    : null;
}

/** Ends a minute after its input, so also if this process is killed. An idle machine would sleep between two tasks. */
const UNTIL_RELEASED = ["/bin/sh", "-c", "cat; sleep 60"];

/** The work goes on even if the machine refuses. */
export async function whileAwake<T>(env: Env, work: () => Promise<T>): Promise<T> {
  const [name, ...flags] = sleepInhibitor(env) ?? [];
  const program = name && findProgram(name, env);
  if (!program) return work();
  const launch = { argv: [program, ...flags, ...UNTIL_RELEASED], cwd: "/", env: { PATH: env.PATH } };
  const inhibitor = start(launch, ["pipe", "ignore", "ignore"]).on("error", () => {});
  inhibitor.unref();
  return work().finally(() => inhibitor.stdin?.destroy());
}

const TICK_MS = 1000;
/** A longer gap between two ticks is sleep. */
const LONGEST_GAP_MS = 15_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Gives a clock, in ms, that stands still during sleep. Node's own goes on in a Mac, and may in a virtual machine. */
export function awakeClock(): () => number {
  let [last, asleep] = [performance.now(), 0];
  const read = (): number => {
    const gap = performance.now() - last;
    last += gap;
    if (gap > LONGEST_GAP_MS) asleep += gap;
    return last - asleep;
  };
  setInterval(read, TICK_MS).unref();
  return read;
}

let clock: (() => number) | undefined;

export function awakeMs(): number {
  clock ??= awakeClock();
  return clock();
}

/** Like `setTimeout`, but sleep does not count. Gives what cancels it. */
export function afterAwake(ms: number, act: () => void, now = awakeMs): () => void {
  const due = now() + ms;
  const wait = (): NodeJS.Timeout =>
    setTimeout(
      () => {
        if (now() >= due) act();
        else timer = wait();
      },
      Math.min(due - now(), LONGEST_TIMER_MS),
    );
  let timer = wait();
  return () => clearTimeout(timer);
}

/** macOS hides the variables of Apple's own programs, such as `sh`, so an orphan is known only by its process group. */
export const FINDS_ORPHANS_BY_GROUP = IS_MAC;
