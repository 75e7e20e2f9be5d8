import { join } from "node:path";
import type { AgentDefinition } from "../../base/model/config.ts";
import { HarnessError } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { flagsOf } from "../../base/model/rules.ts";
import type { RunRules } from "../../base/model/start.ts";
import { findProgram } from "../../base/system/spawn.ts";
import { loadAgentDefinition } from "../../core/config/agent-definition.ts";
import { loadConfig, requireTrust } from "../../core/config/load.ts";
import type { Context } from "../../core/context/context.ts";
import type { Adapter } from "../../core/providers/adapter.ts";
import { CLIENTS } from "../../core/providers/clients.ts";
import { BUILT_IN, chooseProvider } from "../../core/providers/providers.ts";
import { clientVersion, judgeVersion } from "../../core/providers/version.ts";
import { readRules } from "../../core/store/rules.ts";
import { lineageOf } from "./subagents.ts";
import { type ToolLimits, uncheckedRules } from "./tool-limits.ts";

/** What to ask of a session's agent. The rest is in the session's record. */
export interface AgentJob {
  prompt: string | null;
  interactive: boolean;
}

/** Who does the work, and under which rules. Always read from the base checkout. */
export interface Role {
  adapter: Adapter;
  /** The client's, if it tells. */
  version: string | null;
  definition: AgentDefinition | null;
  /** Its own definition's, and those of the agents above it. */
  limits: ToolLimits[];
  model: string | null;
  /** What will not be as the developer may expect. */
  warnings: string[];
}

const UNKNOWN_VERSION = { version: null, warning: null };

interface RoleRequest {
  provider: string | null;
  agent: string | null;
  parent: SessionRecord | null;
  /** In place of the definition's. */
  model?: string;
  /** Set where the client is another machine's, and so not looked for here. */
  runner?: SessionRecord["runner"];
}

function unenforceable(what: string, provider: string, hint: string): HarnessError {
  return new HarnessError("usage", `The provider "${provider}" cannot be held to ${what}.`, [hint]);
}

function oneOf(adapters: Adapter[]): string {
  return new Intl.ListFormat("en-GB", { type: "disjunction" }).format(adapters.map(({ name }) => name));
}

const enforcers = (budget: Adapter["enforces"][number]): string =>
  oneOf(BUILT_IN.filter(({ enforces }) => enforces.includes(budget)));

/** Where the clients keep agent definitions: the project's folders, then the user's. */
function definitionFolders({ layout, env }: Context): string[] {
  return [
    ...CLIENTS.flatMap(({ projectDefinitions = [] }) => projectDefinitions.map((path) => join(layout.base, path))),
    ...CLIENTS.flatMap((client) => client.userFiles(env).definitions ?? []),
  ];
}

export function findDefinition(context: Context, name: string): Promise<AgentDefinition> {
  return loadAgentDefinition(context.layout.base, name, definitionFolders(context));
}

export async function findRole(context: Context, request: RoleRequest): Promise<Role> {
  const { provider, agent, parent } = request;
  const { layout, env } = context;
  const loaded = await loadConfig(layout, env);
  const wanted = provider ?? parent?.provider ?? null;
  // Checked first, so that an unapproved provider is not reported as unknown or missing.
  if (Object.hasOwn(loaded.values.providers, wanted ?? loaded.values.provider ?? "")) requireTrust(loaded, "providers");
  const adapter = chooseProvider(wanted, loaded.values, env, layout.base, request.runner !== undefined);
  const isConfigured = Object.hasOwn(loaded.values.providers, adapter.name);
  if (isConfigured) requireTrust(loaded, "providers");

  const load = (name: string) => findDefinition(context, name);
  const definition = agent === null ? null : await load(agent);
  const above = lineageOf(context, parent).flatMap((record) => record.agent ?? []);
  const inherited = await Promise.all(above.map(load));
  const limits = [definition ?? [], inherited]
    .flat()
    .filter(({ tools, deniedCalls }) => tools || deniedCalls.length > 0);
  if (limits.length > 0 && !adapter.restrictsTools) {
    throw unenforceable(
      "a list of tools",
      adapter.name,
      `Use ${oneOf(BUILT_IN.filter(({ restrictsTools }) => restrictsTools))}, or take \`tools\` out of the definition.`,
    );
  }
  if (definition?.model && adapter.protocol === null) {
    throw unenforceable(`the model ${definition.model}`, adapter.name, `Take \`model\` out of ${definition.file}.`);
  }
  if (request.model !== undefined && adapter.protocol === null)
    throw unenforceable("--model", adapter.name, "Name the model in the provider's `command`.");
  if (definition?.maxTurns && !adapter.enforces.includes("turns")) {
    const advice = `Use ${enforcers("turns")}, or take \`maxTurns\` out of ${definition.file}.`;
    throw unenforceable("a number of turns", adapter.name, advice);
  }
  const warnings = limits
    .flatMap(uncheckedRules)
    .map((rule) => `gz-ia cannot check the pattern in ${rule}, so that rule stands for the whole tool.`);

  let model = request.model ?? definition?.model ?? null;
  const modelsClient = CLIENTS.find(({ modelAliases }) => modelAliases?.test(model ?? ""));
  if (request.model === undefined && modelsClient && modelsClient.name !== adapter.name) {
    warnings.push(`Only ${modelsClient.title} knows the model "${model}", so ${adapter.title} uses its usual one.`);
    model = null;
  }
  const { version, warning } = request.runner || isConfigured ? UNKNOWN_VERSION : await checkVersion(context, adapter);
  return { adapter, version, definition, limits, model, warnings: warnings.concat(warning ?? []) };
}

async function checkVersion(
  { layout, env }: Context,
  adapter: Adapter,
): Promise<{ version: string | null; warning: string | null }> {
  const client = CLIENTS.find(({ name }) => name === adapter.name);
  const program = findProgram(adapter.program, env, layout.base);
  if (!client || !program) return UNKNOWN_VERSION;
  const version = await clientVersion(program, env, join(layout.home, "client-versions", `${client.name}.json`));
  return { version, warning: judgeVersion(client, version) };
}

/** A plain program has no hook through which to refuse its edits. */
export function requireEnforceable({ adapter }: Role, { permission }: Partial<SessionRecord>): void {
  if (permission !== "readonly" || adapter.protocol !== null) return;
  throw unenforceable("readonly", adapter.name, `Use ${oneOf(BUILT_IN)}.`);
}

/** A subagent draws on the budgets of those above it, so its provider must be able to measure them too. */
export function requireMeasurable(
  context: Context,
  { adapter, definition }: Role,
  { interactive = false, ...rules }: RunRules & { interactive?: boolean },
  parent: SessionRecord | null,
): void {
  if (interactive && adapter.isHeadlessOnly) {
    throw new HarnessError("usage", `The provider "${adapter.name}" runs only headless.`, [
      'Give it a task with `gz-ia run -i "<task>"`, and go on with `gz-ia resume <id> -i "<message>"`.',
    ]);
  }
  const [notForChat] = flagsOf({ ...rules, model: undefined });
  if (interactive && (notForChat || definition?.maxTurns)) {
    throw new HarnessError("usage", `A chat cannot be held to ${notForChat ?? "the definition's maxTurns"}.`, [
      'Run the agent headless, with -i "<task>".',
    ]);
  }
  const above = lineageOf(context, parent).map(({ id }) => readRules(context.layout, id));
  for (const [budget, rule] of [
    ["cost", "maxCost"],
    ["tokens", "maxTokens"],
  ] as const) {
    const [flag] = [rules, ...above].flatMap((set) => flagsOf(set, [rule]));
    if (flag === undefined || adapter.enforces.includes(budget)) continue;
    const whose = rules[rule] === undefined ? `its parent's ${flag}` : flag;
    const instead = adapter.enforces.includes("tokens") ? "--max-tokens" : "--timeout";
    const advice = `Use ${enforcers(budget)}, or limit it with ${instead}.`;
    throw unenforceable(`${whose}, as it does not report its ${budget}`, adapter.name, advice);
  }
}
