import { HarnessError } from "../../base/model/error.ts";
import { hint } from "../../base/model/hint.ts";
import type { AgentOptions, RunOptions, RunResult } from "../../base/model/start.ts";
import { listFolder } from "../../base/system/files.ts";
import { callingRecord } from "../../core/context/caller.ts";
import type { Context } from "../../core/context/context.ts";
import { holdsFolder } from "../../core/store/holds.ts";
import { asKeeper } from "../../core/store/tickets.ts";
import { follow } from "./launch.ts";
import { withOrigin } from "./origin.ts";
import { termsOf } from "./ticket.ts";

/** Runs an agent or a command in a new session. One that may have to wait gets its checkout at its turn. */
export async function startSession(context: Context, given: AgentOptions | RunOptions): Promise<RunResult> {
  const options = await withOrigin(context, given, !("command" in given));
  const { layout } = context;
  const isCommand = "command" in options;
  const mayBeHeld = !isCommand && options.background && listFolder(holdsFolder(layout)).length > 0;
  const terms = await termsOf(context, options, false);
  const mayWait = (terms.jobs !== null || terms.after !== null || mayBeHeld) && (isCommand || !options.interactive);
  if (!mayWait || callingRecord(context)) {
    if (terms.after !== null) {
      throw new HarnessError("usage", "A chat or a subagent starts at once, so it takes no --after.", [
        hint("Wait for that session first", ["gz-ia", "wait", terms.after]),
      ]);
    }
    if (isCommand) return (await import("../supervisor/command.ts")).runCommand(context, options);
    return (await import("../agents/start.ts")).runAgent(context, options);
  }
  const { enqueue } = await import("./enqueue.ts");
  return asKeeper(layout, async (keeper) => {
    const [record] = await enqueue(context, [{ options, terms }], keeper);
    return follow(context, record?.id ?? "", keeper, options);
  });
}
