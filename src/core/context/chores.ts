import { constants, setPriority } from "node:os";
import { entryPoint } from "../../base/system/entry-points.ts";
import { startDetached } from "../../base/system/spawn.ts";
import type { Context } from "./context.ts";

export type Chore = "tidy" | "warm" | "sweep" | "debts";

/** Does a chore at low priority, in a process that outlives this one. The variable lets `uninstall` find it. */
export function startChore({ layout, env }: Context, chore: Chore): void {
  const pid = startDetached({
    argv: [...entryPoint("worker"), chore, layout.base],
    cwd: "/",
    env: { ...env, GZ_IA_WORKER: layout.home },
  });
  try {
    // Set from here, since Node's own start would compete with the command that is ending. Its scheduling group is
    // left alone: starved on a busy machine, a chore would hold up whoever waits for a session's lock.
    if (pid !== undefined) setPriority(pid, constants.priority.PRIORITY_LOW);
  } catch {
    // It has ended already.
  }
}
