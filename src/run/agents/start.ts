import { HarnessError, hint } from "../../base/model/error.ts";
import type { Job } from "../../base/model/job.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { flagsOf, RAISING_FLAGS } from "../../base/model/rules.ts";
import { handleOf, PERMISSIONS } from "../../base/model/session.ts";
import type { AgentOptions, Corrections, ResumeOptions, RunRules } from "../../base/model/start.ts";
import { plural } from "../../base/model/text.ts";
import { requireTmux } from "../../base/system/tmux.ts";
import { loadConfig } from "../../core/config/load.ts";
import { checkPrompt } from "../../core/config/prompt.ts";
import { callingRecord, callingSession, requireHuman } from "../../core/context/caller.ts";
import type { Context } from "../../core/context/context.ts";
import { readSavedCheck } from "../../core/store/checks.ts";
import { updateRecord } from "../../core/store/records.ts";
import { readRules, rulesAmong } from "../../core/store/rules.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import type { SessionRequest } from "../../session/manage/create/plan.ts";
import { chooseRunner } from "../../session/manage/create/runner.ts";
import { planCheck } from "../../session/manage/rules.ts";
import { requireRulesForCommand } from "../supervisor/command.ts";
import { requireNoJob } from "../supervisor/supervise.ts";
import { findRole, requireEnforceable, requireMeasurable } from "./job.ts";
import { followUpPrompt } from "./recap.ts";
import { lineageOf } from "./subagents.ts";
import { Budget, spendingOf } from "./turns/budget.ts";

function checkJob(context: Context, { prompt, interactive, background }: AgentOptions): void {
  if (interactive && background) requireTmux(context.env);
  if (prompt !== undefined) checkPrompt(prompt);
  else if (!interactive) {
    throw new HarnessError("usage", "A headless agent needs a prompt.", [
      'Give it one with -i "<task>", or talk to it: gz-ia chat',
    ]);
  }
}

/** Refuses whatever cannot work, before a session is made or queued. */
export async function planAgent(context: Context, given: AgentOptions): Promise<AgentOptions & SessionRequest> {
  const { review } = given;
  const options =
    review === undefined ? given : await (await import("./reviewer.ts")).asReviewer(context, review, given);
  checkJob(context, options);
  const parent = callingRecord(context);
  const { provider = null, agent = null, model } = options;
  const runner = chooseRunner(await loadConfig(context.layout, context.env), options, parent, context.env);
  const role = await findRole(context, { provider, agent, parent, model, runner });
  requireEnforceable(role, parent?.permission === "readonly" ? parent : options);
  requireMeasurable(context, role, options, parent);
  const isolation = options.isolation ?? role.definition?.isolation ?? undefined;
  const isAgent = !options.interactive && options.permission !== "readonly";
  return {
    ...options,
    ...(await planCheck(context, options, { hasWorktree: isolation !== "none", isAgent })),
    description: options.description ?? options.prompt,
    isolation,
    provider: role.adapter.name,
    parent,
  };
}

/** A resumed session may be given other permissions, and a sandbox, but never loses the sandbox that it has. */
async function confinementOnResume(
  context: Context,
  record: SessionRecord,
  options: ResumeOptions,
): Promise<Partial<SessionRecord>> {
  const permission = options.permission ?? record.permission;
  const limits = [callingRecord(context) ?? [], lineageOf(context, record).slice(1)].flat();
  const stricter = limits.find((limit) => PERMISSIONS.indexOf(limit.permission) < PERMISSIONS.indexOf(permission));
  if (stricter && permission !== record.permission) {
    throw new HarnessError(
      "refused",
      `Session ${handleOf(stricter)} is ${stricter.permission}, so this one cannot be ${permission}.`,
      ["Leave out --perm."],
    );
  }
  const isConfined = runnerOf(record).confines;
  if (isConfined && options.sandbox === false) {
    throw new HarnessError("refused", "A session that ran in the sandbox stays in it.", ["Leave out --no-sandbox."]);
  }
  const wantsSandbox = options.sandbox ?? (permission === "autonomous" && record.permission !== permission);
  if (wantsSandbox && !isConfined) {
    if (!record.isWorktree) {
      throw new HarnessError("no-sandbox", "The sandbox needs a worktree, and this session has none.", [
        "Run unprotected: --no-sandbox",
      ]);
    }
    const moved = { ...record, sandboxed: true };
    await runnerOf(moved).probe(context, moved);
    const { values } = await loadConfig(context.layout, context.env);
    return { permission, sandboxed: true, network: values.sandbox.network };
  }
  return { permission };
}

async function rulesOnResume(context: Context, record: SessionRecord, options: ResumeOptions): Promise<RunRules> {
  const interactive = options.prompt === undefined;
  const [flag] = flagsOf(options);
  if (flag && callingSession(context) === record.id) requireHuman(context, `resume ${flag}`);
  const saved = readRules(context.layout, record.id);
  const isAgent = !interactive && record.permission !== "readonly";
  const planned = await planCheck(context, options, { hasWorktree: record.isWorktree, isAgent, saved });
  const rules = { ...rulesAmong(options), ...planned };
  const spent = interactive ? null : new Budget(context, record, { ...saved, ...rules }).usedUp();
  if (spent === null) return rules;
  const { cost, tokens } = spendingOf(context, record.id);
  const total = spent === "cost" ? `$${cost.toFixed(2)}` : plural(tokens, "token");
  throw new HarnessError("refused", `Session ${handleOf(record)} has spent ${total}, and its budget is used up.`, [
    hint("Raise it", ["gz-ia", "resume", handleOf(record), "-i", "Go on"], RAISING_FLAGS[spent]),
  ]);
}

/** The check failed in a `get` or a `check`, which the agent knows nothing of. */
function clashNote({ layout }: Context, { id }: SessionRecord): string {
  const check = readSavedCheck(layout, id);
  if (!check?.isClash) return "";
  const news = "Your work fails its check when it is merged with the developer's branch, and has to pass there.";
  return ["", news, check.failure, check.output && `Its output:\n\n${check.output}`].join("\n\n").trimEnd();
}

/** Refuses rules that one of these waiting sessions cannot be held to. Gives what to save with each. */
export async function planCorrections(
  context: Context,
  records: SessionRecord[],
  options: Corrections,
): Promise<Corrections> {
  const kinds = new Map(
    records.map((record) => [JSON.stringify([record.provider, record.agent, record.runner?.name]), record]),
  );
  for (const record of kinds.values()) {
    const role = record.provider && (await findRole(context, { ...record, parent: null, model: options.model }));
    if (role) requireMeasurable(context, role, options, null);
    else requireRulesForCommand(options);
  }
  const hasWorktree = records.every(({ isWorktree }) => isWorktree);
  const saved = records[0] && readRules(context.layout, records[0].id);
  return { ...options, ...(await planCheck(context, options, { hasWorktree, saved })) };
}

/** Refuses whatever cannot work, gives the session the permissions that were asked for, and gives its next job. */
export async function planResume(
  context: Context,
  record: SessionRecord,
  options: ResumeOptions,
): Promise<{ job: Job; rules: RunRules }> {
  if (record.provider === null) {
    throw new HarnessError(
      "usage",
      `Session ${handleOf(record)} has had no agent, so there is no conversation to continue.`,
      [hint("Run a command in it", ["gz-ia", "exec", handleOf(record), "--"], "<command>")],
    );
  }
  requireNoJob(context.layout, record);
  const interactive = options.prompt === undefined;
  checkJob(context, { ...options, interactive });
  const parent = lineageOf(context, record)[1] ?? null;
  const role = await findRole(context, { ...record, parent, model: options.model });
  requireMeasurable(context, role, { ...options, interactive }, parent);
  const rules = await rulesOnResume(context, record, options);
  const confinement = await confinementOnResume(context, record, options);
  requireEnforceable(role, confinement);
  // Or else the job that is waiting would run with these permissions.
  requireNoJob(context.layout, record);
  if (confinement.sandboxed) await (await import("../../session/manage/move-outside.ts")).moveOutside(context, record);
  const updated = await updateRecord(context.layout, record.id, confinement);
  const prompt = options.prompt
    ? followUpPrompt(context.layout, updated, options.prompt) + clashNote(context, record)
    : null;
  return { job: { kind: "agent", id: record.id, agent: { prompt, interactive }, timeoutMs: options.timeoutMs }, rules };
}
