import { setTimeout as sleep } from "node:timers/promises";
import { HarnessError, tolerating } from "../model/error.ts";
import type { Env } from "../model/session.ts";
import { randomId } from "./files.ts";
import { allProcesses, type ProcessIdentity, type ProcessInfo, processInfo } from "./process-table.ts";
import { holdSignals } from "./signals.ts";

/** Processes are found by a variable that they inherit, which a daemon keeps after losing its parent, and by descent. */
export interface ProcessFamily {
  variable: string;
  value: string;
  roots: ProcessIdentity[];
  /** Tells a process that only looks like a member. */
  isStranger?(process: ProcessInfo): boolean;
}

const GRACE_MS = 3000;
const GIVE_UP_MS = 10_000;

const keyOf = ({ pid, started }: ProcessIdentity): string => `${pid} ${started}`;

/** The ids of the groups that these roots lead, or led. An id that has gone to another process, or is from before a restart, is not one. */
function groupsOf(roots: ProcessIdentity[], table: ProcessInfo[]): number[] {
  const startOf = (id: number): string | undefined => table.find(({ pid }) => pid === id)?.started;
  const boot = Date.parse(startOf(1) ?? "");
  return roots
    .filter(({ pid, started }) => (startOf(pid) ?? started) === started && Date.parse(started) > boot)
    .map(({ pid }) => pid);
}

export function membersOf(
  { variable, value, roots, isStranger }: ProcessFamily,
  table = allProcesses(),
): ProcessInfo[] {
  const everyone = table.filter(({ pid }) => pid !== process.pid);
  const rootKeys = new Set(roots.map(keyOf));
  const groups = groupsOf(roots, table);
  const marked = everyone.filter(
    (info) => rootKeys.has(keyOf(info)) || groups.includes(info.group ?? -1) || info.variable(variable) === value,
  );
  const members = new Set(marked.filter((info) => !isStranger?.(info)));
  for (const member of members) {
    for (const info of everyone) if (info.parent === member.pid) members.add(info);
  }
  return [...members];
}

export function signal(pid: number, name: NodeJS.Signals): void {
  tolerating(["ESRCH", "EPERM"], () => process.kill(pid, name));
}

/** TERM, then KILL for what outlasts it. Says whether there was anything to stop. */
export async function stopFamily(family: ProcessFamily): Promise<boolean> {
  const began = Date.now();
  const asked = new Map<string, ProcessIdentity>();
  for (;;) {
    // Those already seen stay in the family even when their parent has gone.
    const members = membersOf({ ...family, roots: [...family.roots, ...asked.values()] });
    if (members.length === 0) return asked.size > 0;
    const waited = Date.now() - began;
    if (waited > GIVE_UP_MS) {
      const pids = members.map(({ pid }) => pid).join(" ");
      throw new HarnessError("failed", `These processes would not stop: ${pids}`, [`See what they are: ps -f ${pids}`]);
    }
    for (const member of members) {
      if (waited > GRACE_MS) signal(member.pid, "SIGKILL");
      if (asked.has(keyOf(member))) continue;
      asked.set(keyOf(member), member);
      signal(member.pid, "SIGTERM");
      signal(member.pid, "SIGCONT");
    }
    await sleep(25);
  }
}

/**
 * For other people's code, such as a hook, that runs while we hold signals back: a signal then stops it, so that we can
 * roll back and end. `work` must start its processes with `mark` in their environment.
 */
export async function stoppedBySignal<T>(work: (mark: Env) => Promise<T>): Promise<T> {
  const family = { variable: "GZ_IA_STEP", value: randomId(), roots: [] };
  let stopping: Promise<unknown> | undefined;
  const release = holdSignals((name) => {
    // Ctrl-C has reached them already, and a second signal would cut their clean-up short.
    if (name === "SIGINT" && processInfo(process.pid)?.inForeground) return;
    stopping ??= stopFamily(family).catch(() => {});
  });
  try {
    return await work({ [family.variable]: family.value });
  } finally {
    await stopping;
    release();
  }
}
