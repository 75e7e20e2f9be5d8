import { fstatSync } from "node:fs";
import type { CommandUnknownOpts } from "@commander-js/extra-typings";
import { HarnessError, hint, toHarnessError } from "../../base/model/error.ts";
import type { Notice } from "../../base/model/event.ts";
import { attemptsAt } from "../../base/model/rules.ts";
import type { Session } from "../../base/model/session.ts";
import type { AgentOptions, RunResult } from "../../base/model/start.ts";
import type { TaskPlan } from "../../base/model/task-list.ts";
import { printable } from "../../base/model/text.ts";
import { harnessOf } from "./command.ts";
import { runSummary } from "./render/run-summary.ts";
import { optionsOf, type StartFlags } from "./start-flags.ts";
import { print, printJson, showError, showNotice, tell } from "./terminal.ts";

/** A runner's log is replayed on stderr, final message included. A stdout that leads elsewhere still needs that. */
function showFinalMessage({ finalMessage, session }: RunResult, json: boolean | undefined, prefix = ""): void {
  if (!finalMessage) return;
  const [out, err] = [fstatSync(1), fstatSync(2)];
  if (session.runner && (json || (out.dev === err.dev && out.ino === err.ino))) return;
  (json ? tell : print)(printable(prefix + finalMessage));
}

/** `message` says whether the agent's final message is still to be shown. */
export function report(result: RunResult, { json }: StartFlags, message = false): void {
  if (message) showFinalMessage(result, json);
  if (json) printJson(result.session);
  else if (result.exitCode === null) print(result.session.id);
  if (!json) tell(...runSummary(result));
  process.exitCode = result.exitCode ?? 0;
}

async function reportQueue(sessions: Session[], { json }: StartFlags): Promise<void> {
  if (json) return printJson({ sessions });
  print(...sessions.map(({ id }) => id));
  const { queueSummary } = await import("./render/sessions.ts");
  tell(...queueSummary(sessions));
}

export async function reportAll(results: RunResult[], flags: StartFlags): Promise<void> {
  const sessions = results.map(({ session }) => session);
  if (flags.json || flags.background) await reportQueue(sessions, flags);
  else for (const result of results) report(result, flags);
  process.exitCode = results.find(({ exitCode }) => exitCode)?.exitCode ?? 0;
}

const FOR_ONE_SESSION = ["prompt", "promptFile", "perm", "sandbox"] as const;

export async function resumeAll(self: CommandUnknownOpts, flags: StartFlags): Promise<void> {
  const other = self.options.find((option) =>
    FOR_ONE_SESSION.some((name) => name === option.attributeName() && flags[name] !== undefined),
  );
  if (other) {
    throw new HarnessError("usage", `--all can correct checks and limits, and takes no ${other.long}.`, [
      "Leave it out, or resume one session by its id.",
    ]);
  }
  await reportQueue(await (await harnessOf(self)).resumeAll(await optionsOf(flags)), flags);
}

type RunFlags = StartFlags & { tasks?: string; again?: boolean; dryRun?: boolean; count?: number };

async function runList(self: CommandUnknownOpts, path: string, options: AgentOptions, flags: RunFlags): Promise<void> {
  const { again, dryRun, json } = flags;
  const harness = await harnessOf(self);
  const { planLines, startedLines } = await import("./render/task-plan.ts");
  if (dryRun) {
    const plan = await harness.planTasks(path, { again });
    if (json) return printJson(plan);
    print(...planLines(plan));
    for (const message of plan.warnings) showNotice({ level: "warning", message });
    return;
  }
  let plan: TaskPlan = { tasks: [], passedOver: [], context: [], warnings: [] };
  const sessions = await harness.runTasks(path, { ...options, onPlan: (read) => (plan = read) });
  if (json) return printJson({ sessions, passedOver: plan.passedOver });
  // A script reads the ids, and a person the names.
  if (!process.stdout.isTTY) print(...sessions.map(({ id }) => id));
  tell(...startedLines(plan));
  if (sessions.length > 0) tell(...(await import("./render/sessions.ts")).queueSummary(sessions));
}

/** Runs one agent, or one for each `-p`, attempt or task. */
export async function runAgents(self: CommandUnknownOpts, flags: RunFlags, interactive: boolean): Promise<void> {
  const { provider: providers = [], tasks, count } = flags;
  const options = { ...(await optionsOf(flags)), interactive };
  if (tasks !== undefined && providers.length > 1) {
    throw new HarnessError("usage", "--tasks takes one -p.", [
      "In a folder of tasks, each file's front matter can set `provider`.",
    ]);
  }
  if (tasks !== undefined) return runList(self, tasks, options, flags);
  if (providers.length < 2 && count !== undefined && flags.background)
    return reportAll(await (await harnessOf(self)).runMany(count, options), flags);
  if (providers.length < 2 && count === undefined) {
    return report(await (await harnessOf(self)).agent(options), flags, !interactive);
  }
  if (interactive && !flags.background) {
    throw new HarnessError("usage", "One terminal holds one chat.", [
      hint("Add -b, then enter each with", ["gz-ia", "attach"], "<id>"),
    ]);
  }
  if (flags.isolation === "none") {
    throw new HarnessError("usage", "Several agents need a worktree each.", ["Leave out --isolation none."]);
  }
  const group = providers.map((provider, index) => {
    const repeats = providers.slice(0, index).filter((earlier) => earlier === provider).length;
    const label = repeats === 0 ? provider : `${provider}-${repeats + 1}`;
    return { ...options, provider, label, name: flags.name && `${flags.name}-${label}` };
  });
  const attempts = (providers.length < 2 ? [{ ...options, label: "attempt" }] : group).flatMap((member) =>
    attemptsAt(member, count ?? 1).map((attempt, index) => ({
      ...attempt,
      label: count === undefined ? member.label : `${member.label} ${index + 1}`,
    })),
  );
  await runGroup(self, attempts, flags);
}

async function runGroup(
  self: CommandUnknownOpts,
  group: (AgentOptions & { label: string })[],
  flags: StartFlags,
): Promise<void> {
  const { checkAgents } = await import("../../api/check-agents.ts");
  await checkAgents((await harnessOf(self)).root, process.env, group);
  // Each run listens for the same signals.
  process.setMaxListeners(0);
  const outcomes = await Promise.allSettled(
    group.map(async ({ label, ...options }) => {
      const labelled = (notice: Notice) => showNotice({ ...notice, message: `[${label}] ${notice.message}` });
      const result = await (await harnessOf(self, labelled)).agent(options);
      showFinalMessage(result, flags.json, `[${label}] `);
      return result;
    }),
  );
  const results = outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? [outcome.value] : []));
  const errors = outcomes.flatMap((outcome) => (outcome.status === "rejected" ? [toHarnessError(outcome.reason)] : []));
  if (results.length === 0) throw errors[0];
  for (const error of errors) showError(error.toJSON());
  if (flags.json) printJson({ sessions: results.map(({ session }) => session) });
  else for (const result of results) report(result, flags);
  process.exitCode = errors[0]?.exitStatus ?? results.find(({ exitCode }) => exitCode)?.exitCode ?? 0;
}
