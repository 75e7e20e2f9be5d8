import { writeFileSync } from "node:fs";
import { getPriority, setPriority } from "node:os";
import { orNull } from "../model/error.ts";
import type { Env } from "../model/session.ts";
import { capture, findProgram } from "./spawn.ts";

/** About a third of the share of an ordinary process, when they compete. */
const BACKGROUND_AGENT = 5;

/** For this detached process and all that it starts. Its disk priority is the lowest that is still always served. */
export async function giveWayToDeveloper(env: Env): Promise<void> {
  const niceness = Math.max(getPriority(), BACKGROUND_AGENT);
  orNull(() => setPriority(niceness));
  // Linux first shares time between detached processes, whatever their own priority. Not every kernel has such groups.
  orNull(() => writeFileSync("/proc/self/autogroup", String(niceness), { flag: "r+" }));
  const ionice = findProgram("ionice", env);
  if (ionice) await capture({ argv: [ionice, "-c", "2", "-n", "7", "-p", String(process.pid)], cwd: "/", env });
}
