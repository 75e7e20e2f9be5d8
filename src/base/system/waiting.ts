import { readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { whileRunning } from "./poll.ts";
import { descendantsOf } from "./process-table.ts";
import type { ChildProcess } from "./spawn.ts";

/** The kernel functions in which a process waits for a named pipe's other end. */
const PIPE_WAITS = ["wait_for_partner", "fifo_open"];

/** Whether a process is held by a named pipe, or has a device open. Null also where there is no `/proc` to ask. */
export function waitOf(pid: number): "pipe" | "device" | null {
  try {
    if (PIPE_WAITS.includes(readFileSync(`/proc/${pid}/wchan`, "utf8"))) return "pipe";
    for (const fd of readdirSync(`/proc/${pid}/fd`).filter((name) => Number(name) > 2)) {
      const link = `/proc/${pid}/fd/${fd}`;
      const path = readlinkSync(link);
      if (!path.startsWith("/") || path === "/dev/null") continue;
      const stats = statSync(link);
      if (stats.isFIFO()) return "pipe";
      if (stats.isCharacterDevice() || stats.isBlockDevice()) return "device";
    }
  } catch {
    // It has ended, or closed that file, since.
  }
  return null;
}

const GLANCE_MS = 150;

/** Signals a wrapper, such as bubblewrap, once a process under it is found held at two glances in a row. */
export function stopIfHeld(wrapper: ChildProcess, signal: NodeJS.Signals): void {
  let heldBefore: number[] = [];
  whileRunning(wrapper, GLANCE_MS, () => {
    const family = wrapper.pid === undefined ? [] : [wrapper.pid, ...descendantsOf(wrapper.pid).map(({ pid }) => pid)];
    const held = family.filter((pid) => waitOf(pid) !== null);
    if (held.some((pid) => heldBefore.includes(pid))) wrapper.kill(signal);
    heldBefore = held;
  });
}
