import { tolerating } from "../../base/model/error.ts";
import { ticks } from "../../base/system/poll.ts";
import { descendantsOf, procFile } from "../../base/system/process-table.ts";
import type { ChildProcess } from "../../base/system/spawn.ts";
import { RESTORE_SIGNALS } from "./bubblewrap.ts";

/** bubblewrap's child is process 1 inside, and the agent is process 2. Null until it is ready for signals. */
function findAgent(bubblewrap: number): number | null {
  const family = descendantsOf(bubblewrap);
  const childOf = (parent: number | undefined, pidInside: number): number | undefined => {
    const isThatInside = new RegExp(`^NSpid:.*\\t${pidInside}$`, "m");
    return family.find((one) => one.parent === parent && isThatInside.test(procFile(one.pid, "status")))?.pid;
  };
  const agent = childOf(childOf(bubblewrap, 1), 2);
  if (agent === undefined) return null;
  const command = procFile(agent, "cmdline");
  return command === "" || command.split("\0").includes(RESTORE_SIGNALS) ? null : agent;
}

/** bubblewrap passes no signal on, so it goes straight to the agent, as soon as there is one. */
export async function signalAgent(name: NodeJS.Signals, bubblewrap: ChildProcess): Promise<void> {
  if (name === "SIGKILL") return void bubblewrap.kill(name);
  for await (const _ of ticks({ everyMs: 20 })) {
    if (bubblewrap.pid === undefined || bubblewrap.exitCode !== null || bubblewrap.signalCode !== null) return;
    const agent = findAgent(bubblewrap.pid);
    if (agent !== null && tolerating(["ESRCH"], () => process.kill(agent, name))) return;
  }
}
