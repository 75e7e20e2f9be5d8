import { join } from "node:path";
import type { Env } from "../../../base/model/session.ts";
import { isAccessible } from "../../../base/system/files.ts";
import type { Access, AgentRun } from "../adapter.ts";
import { claudeFolder } from "../clients.ts";
import { bedrock, foundry, isSwitchedOn, joinAccess, vertex } from "../clouds.ts";
import { hostsOf, variablesMatching } from "../injection.ts";
import { readClientSettings } from "../settings.ts";
import { projectSettings, trustsBase } from "./project.ts";

const MANAGED_SETTINGS = "/etc/claude-code/managed-settings.json";

/** The `env` blocks of its settings. A project's counts only once trusted, since it would open the sandbox to a host. */
function variablesInSettings(run: AgentRun): Env {
  const inFile = (file: string): Env => (isAccessible(file, "read") ? readClientSettings(file).env : {});
  return {
    ...inFile(join(claudeFolder(run.env), "settings.json")),
    ...(trustsBase(run) && projectSettings(run).env),
    ...inFile(MANAGED_SETTINGS),
  };
}

/** The variables, hosts and logins by which this user's Claude Code reaches its model. */
export function accessOf(run: AgentRun): Access {
  const { env } = run;
  const settings = variablesInSettings(run);
  const all = { ...env, ...settings };
  const uses = (cloud: string) => isSwitchedOn(all[`CLAUDE_CODE_USE_${cloud}`]);
  const logsIn = (cloud: string) => !isSwitchedOn(all[`CLAUDE_CODE_SKIP_${cloud}_AUTH`]);
  const hasFoundryKey = Boolean(all.ANTHROPIC_FOUNDRY_API_KEY || all.ANTHROPIC_FOUNDRY_AUTH_TOKEN);
  const urls = variablesMatching(all, /^ANTHROPIC_(\w+_)?BASE_URL$/).map((name) => all[name]);
  return joinAccess([
    {
      variables: variablesMatching(env, /^(ANTHROPIC|CLAUDE)_/),
      hosts: ["api.anthropic.com", "platform.claude.com", "claude.ai", ...hostsOf(...urls)],
    },
    uses("BEDROCK") ? bedrock(env, settings, logsIn("BEDROCK")) : {},
    uses("VERTEX") ? vertex(env, settings, logsIn("VERTEX")) : {},
    uses("FOUNDRY") ? foundry(env, all.ANTHROPIC_FOUNDRY_RESOURCE, logsIn("FOUNDRY") && !hasFoundryKey) : {},
  ]);
}
