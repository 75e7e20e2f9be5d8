import { writeFileSync } from "node:fs";
import { getPriority, setPriority } from "node:os";
import type { Env } from "../model/session.ts";
import { capture, findProgram } from "./spawn.ts";

const LOWEST = 19;
/** About a third of the share of an ordinary process, when they compete. */
const BACKGROUND_AGENT = 5;

/** For a process that was started detached. Linux shares time between such processes first, whatever their own priority. */
function lowerPriority(pid: number, niceness = LOWEST): void {
  try {
    setPriority(pid, niceness);
    writeFileSync(`/proc/${pid}/autogroup`, String(niceness), { flag: "r+" });
  } catch {
    // It has ended, or this kernel has no such groups, or has just been asked the same.
  }
}

/** For this process and all that it starts from now on. Its disk priority is the lowest that is still always served. */
export async function giveWayToDeveloper(env: Env): Promise<void> {
  lowerPriority(process.pid, Math.max(getPriority(), BACKGROUND_AGENT));
  const ionice = findProgram("ionice", env);
  if (ionice) await capture({ argv: [ionice, "-c", "2", "-n", "7", "-p", String(process.pid)], cwd: "/", env });
}
