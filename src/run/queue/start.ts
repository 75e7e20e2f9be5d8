import type { SessionRecord } from "../../base/model/record.ts";
import type { AgentOptions, RunOptions, RunResult } from "../../base/model/start.ts";
import { callingRecord } from "../../core/context/caller.ts";
import type { Context } from "../../core/context/context.ts";
import { asOwner } from "../../core/store/owners.ts";
import { withNewSession } from "../../session/manage/create/create.ts";
import { withAgentSession } from "../agents/subagents.ts";
import { jobFor, planRun, saveParticulars } from "./new-run.ts";
import { withOrigin } from "./origin.ts";
import { seeThrough } from "./run-task.ts";
import { submit, termsOf } from "./submit.ts";

/** Runs an agent or a command in a new session. Called from a session, the new one is its subagent. */
export async function startSession(context: Context, given: AgentOptions | RunOptions): Promise<RunResult> {
  const options = await withOrigin(context, given, !("command" in given));
  const request = await planRun(context, options);
  const parent = callingRecord(context);
  const isChat = !("command" in options) && options.interactive === true;
  const provider = request.provider ?? null;
  const terms = await termsOf(context, options, { provider, isSubagent: parent !== null, isChat });
  // One that may have to wait gets its checkout at its turn.
  if (!terms.atOnce) {
    const { enqueue } = await import("./enqueue.ts");
    return asOwner(context.layout, async (owner) => {
      const [record] = await enqueue(context, [{ options, request, terms }], owner);
      return seeThrough(context, { id: record?.id ?? "", owner }, options);
    });
  }
  const { background, stdio } = options;
  const run = (record: SessionRecord): Promise<RunResult> => {
    saveParticulars(context, record, request);
    return submit(context, jobFor(context, record, request), terms, { background, stdio });
  };
  return provider === null
    ? withNewSession(context, request, run)
    : withAgentSession(context, { ...request, parent }, run);
}
