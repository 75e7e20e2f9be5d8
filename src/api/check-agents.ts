import type { Env } from "../base/model/session.ts";
import type { AgentOptions } from "../base/model/start.ts";
import { loadConfig } from "../core/config/load.ts";
import { callingRecord } from "../core/context/caller.ts";
import { findRole, requireEnforceable, requireMeasurable } from "../run/agents/job.ts";
import { chooseRunner } from "../session/manage/create/runner.ts";
import { openContext } from "./open.ts";

export { readPrompt } from "../core/config/prompt.ts";

/** Refuses a group of agents before any has started, if one of them could not. */
export async function checkAgents(dir: string, env: Env, group: AgentOptions[]): Promise<void> {
  const context = await openContext(dir, env, () => {});
  const parent = callingRecord(context);
  for (const options of group) {
    const { provider = null, agent = null, model } = options;
    const runner = chooseRunner(await loadConfig(context.layout, context.env), options, parent, context.env);
    const role = await findRole(context, { provider, agent, parent, model, runner });
    requireEnforceable(role, options);
    requireMeasurable(context, role, options, parent);
  }
}
