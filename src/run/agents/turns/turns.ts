import { now } from "../../../base/model/clock.ts";
import { exitStatusOf, type Hint, hint, toHarnessError } from "../../../base/model/error.ts";
import type { Job } from "../../../base/model/job.ts";
import { type Progress, progressOf } from "../../../base/model/lifecycle.ts";
import type { SessionRecord } from "../../../base/model/record.ts";
import { DEFAULT_ATTEMPTS, RAISING_FLAGS } from "../../../base/model/rules.ts";
import { handleOf, STOP_WORDS } from "../../../base/model/session.ts";
import type { RunResult, RunRules } from "../../../base/model/start.ts";
import { plural } from "../../../base/model/text.ts";
import { type Context, warnInSession } from "../../../core/context/context.ts";
import { CLIENTS } from "../../../core/providers/clients.ts";
import { readSavedCheck, saveCheck } from "../../../core/store/checks.ts";
import { changeState } from "../../../core/store/lifecycle.ts";
import { lastOutput, outputSize } from "../../../core/store/output.ts";
import { readRecord } from "../../../core/store/records.ts";
import { readRules, replaceRules } from "../../../core/store/rules.ts";
import { isStopRequested } from "../../../core/store/runs.ts";
import type { ProcessEnd, Program } from "../../../runners/launch.ts";
import { runnerOf } from "../../../runners/runner-of.ts";
import { stopSession } from "../../../runners/stop.ts";
import { checksOfRun } from "../../../session/check/required.ts";
import type { RunEnd } from "../../supervisor/ending.ts";
import { announce, type HeldRun, runProgram, type Supervision, superviseWork } from "../../supervisor/supervise.ts";
import { childrenOf } from "../subagents.ts";
import { Budget } from "./budget.ts";
import type { Failure } from "./check-turn.ts";
import { nextStep, type Step, type TurnFacts } from "./next-step.ts";
import { Watchdog } from "./watchdog.ts";

/** What one start of the agent is given. */
export interface Turn {
  rules: RunRules;
  budget: Budget;
  watchdog: Watchdog;
  /** How the last turn's work failed its check. */
  feedback: string | null;
  progress: Progress;
}

export interface JobSetting extends Supervision {
  /** Nobody waits for it, so by default it waits at a usage limit. */
  background: boolean;
}

/** A chat has no turns. */
export type ProgramFor = (record: SessionRecord, turn: Turn | null) => Promise<Program>;

type Running = JobSetting & HeldRun & { job: Job; programFor: ProgramFor };

interface Outcome {
  step: Step;
  end: ProcessEnd;
  failure: Failure | null;
}

/** Runs a session's own agent or command under its rules, turn after turn, for as long as `nextStep` says. */
export function superviseTurns(
  context: Context,
  job: Job,
  setting: JobSetting,
  programFor: ProgramFor,
): Promise<RunResult> {
  const { layout } = context;
  const { id } = job;
  return superviseWork(context, id, true, async (held) => {
    const rules = readRules(layout, id);
    const watchdog = new Watchdog(context, held.run, rules, job.timeoutMs);
    const progress = { ...progressOf(held.record.lifecycle) };
    const turn: Turn = { rules, watchdog, budget: new Budget(context, held.record, rules), feedback: null, progress };
    try {
      for (;;) {
        const work = { ...setting, ...held, record: readRecord(layout, id), job, programFor };
        const outcome = await takeTurn(context, work, turn);
        if (outcome.step.next !== "send-back")
          return { ...(await endRun(context, work.record, outcome, progress)), isUnwatched: setting.background };
        const message = `${outcome.failure?.message}\nThat goes back to the agent, for attempt ${++progress.attempt}.`;
        context.notify({ level: "info", message });
        await reach(context, id, progress, "turn");
        turn.feedback = outcome.failure?.feedback ?? null;
      }
    } finally {
      watchdog.close();
    }
  });
}

/** Writes down the step that the run has reached, from which it goes on after a pause or a crash. */
async function reach({ layout }: Context, id: string, progress: Progress, step: Progress["step"]): Promise<void> {
  progress.step = step;
  await changeState(layout, id, { type: "progressed", progress });
}

async function runAgent(context: Context, work: Running, turn: Turn): Promise<ProcessEnd> {
  const { layout } = context;
  const { record, run, stdio } = work;
  const { rules, watchdog } = turn;
  const program = await work.programFor(record, turn);
  if (turn.feedback === null) announce(context, record, program.handlers?.hook !== undefined);
  const checkBefore = readSavedCheck(layout, run.id);
  const logged = outputSize(layout, run.id);
  const watched: Program = {
    ...program,
    halt: AbortSignal.any([watchdog.halt, program.halt ?? []].flat()),
    onOutput: rules.idleTimeoutMs === undefined ? undefined : () => watchdog.noteActivity(),
    async conclude(end, wasStopped) {
      watchdog.noteTurnEnded();
      return program.conclude?.(end, wasStopped) ?? end;
    },
  };
  const onStart = (): void => {
    watchdog.noteTurnStarted();
    if (turn.feedback === null) work.onStart?.();
  };
  const end = await runProgram(context, work, watched, { stdio, timeoutMs: watchdog.timeLeftMs(), onStart });
  // Outside the sandbox an agent can reach these files, so whatever it wrote there is undone.
  saveCheck(layout, run.id, checkBefore);
  replaceRules(layout, run.id, rules);
  const hasFailed = end.status !== 0 || end.timedOut;
  return hasFailed ? { ...end, reason: end.reason ?? (lastOutput(layout, run.id, logged) || undefined) } : end;
}

async function takeTurn(context: Context, work: Running, turn: Turn): Promise<Outcome> {
  const { layout } = context;
  const { record, run, stdio } = work;
  const { rules, watchdog, budget, progress } = turn;
  let end: ProcessEnd = { status: 0, signal: null, timedOut: false };
  if (progress.step === "check") {
    // The agent had ended when the run was interrupted.
    await work.baselineNoted;
    work.onStart?.();
  } else {
    const spent = budget.usedUp();
    if (spent) return { step: { next: "stop", reason: spent }, end: { ...end, status: 1 }, failure: null };
    end = await runAgent(context, work, turn);
  }

  let cutShort: TurnFacts["cutShort"] = end.timedOut ? "timeout" : watchdog.reason;
  if (isStopRequested(layout, run.key)) cutShort ??= "killed";
  if (runnerOf(record).wasSignalled(end)) cutShort ??= "signal";
  const facts: TurnFacts = {
    cutShort,
    status: end.status,
    setback: end.setback ?? null,
    hasAsked: end.question !== undefined,
    overBudget: budget.usedUp(),
    check: end.status === 0 && (await checksOfRun(context, record, rules)) ? "due" : "none",
    // A plain command cannot be told anything, so it has one turn.
    attempts: work.job.kind === "agent" ? (rules.attempts ?? DEFAULT_ATTEMPTS) : 1,
    onLimit: rules.onLimit ?? (work.background ? "wait" : "fail"),
    ...progress,
    // A client's times are by the system's clock.
    now: Date.now(),
  };
  const step = nextStep(facts);
  if (step.next === "check" || step.next === "done") await reach(context, run.id, progress, "check");
  if (step.next !== "check") return { step, end, failure: null };

  const { checkTurn } = await import("./check-turn.ts");
  const hasNextTurn = progress.attempt < facts.attempts && facts.overBudget === null;
  const check = { rules, attempt: progress.attempt, hasNextTurn, watchdog, shown: stdio !== "log" };
  const failure = await checkTurn(context, run.id, check).catch((error) => {
    if (toHarnessError(error).code !== "interrupted") throw error;
    // Nobody presses Ctrl-C in the background: this is a shutdown, unless `kill` asked for it.
    watchdog.stop(work.background && !isStopRequested(layout, run.key) ? "interrupted" : "killed");
    return null;
  });
  // An agent is told once of a failure that is not its own.
  const attempts = failure?.isInherited && progress.wasToldOfBase ? progress.attempt : facts.attempts;
  progress.wasToldOfBase ||= failure?.isInherited;
  const after = nextStep({ ...facts, attempts, cutShort: watchdog.reason, check: failure ? "failed" : "passed" });
  return { step: after, end: watchdog.reason ? { ...end, status: exitStatusOf("interrupted") } : end, failure };
}

/** Carries out the last step, and gives the run's exit status. */
async function endRun(
  context: Context,
  record: SessionRecord,
  { step, end, failure }: Outcome,
  progress: Progress,
): Promise<RunEnd> {
  const { id, provider } = record;
  const warn = (message: string, ...hints: Hint[]): void => warnInSession(context, id, { message, hints });
  const goOn = (purpose: string, rest = ""): Hint[] =>
    provider === null ? [] : [hint(purpose, ["gz-ia", "resume", handleOf(record), "-i", "Go on"], rest || undefined)];
  const client = CLIENTS.find(({ name }) => name === provider);
  const title = client?.title ?? provider;

  switch (step.next) {
    case "give-up":
      warn(
        provider === null ? `${failure?.message}` : `After ${plural(progress.attempt, "attempt")}: ${failure?.message}`,
        hint("Run it again, to see why", ["gz-ia", "check", handleOf(record)]),
        ...goOn("Give the agent more attempts"),
      );
      return { ...end, status: exitStatusOf("check-failed"), reason: failure?.message };
    case "log-in": {
      const [cause, advice] =
        end.setback?.kind === "login" && end.setback.noCredit
          ? [`${title} has run out of credit.`, "Add credit to its account."]
          : [`${title} is not logged in, or its login was refused.`, client?.login ?? ""];
      warn(cause, advice, ...goOn("Then"));
      return { ...end, reason: `${cause} ${advice} Then: gz-ia resume --all`, turnedAway: { kind: "login", advice } };
    }
    case "pause":
    case "fail-at-limit": {
      const kind = end.setback?.kind === "outage" ? "outage" : "limit";
      const cause = kind === "outage" ? `${title} gets no answer from its provider.` : `${title} is at a usage limit.`;
      const waits = step.next === "pause";
      if (waits) {
        await reach(context, id, { ...progress, pauses: progress.pauses + 1 }, "turn");
        warn(
          `${cause} The session is paused until ${new Date(step.until).toLocaleString()}.`,
          ...(end.reason ? [end.reason] : []),
        );
      } else warn(cause, ...goOn("Go on by itself once that ends", "-b --on-limit wait"));
      return { ...end, turnedAway: { kind, waits, until: step.until - Date.now() + now() } };
    }
    case "stop": {
      const { reason } = step;
      if (reason === "signal") return end;
      if (reason === "killed" || reason === "interrupted") return { ...end, stopReason: reason };
      await Promise.all(childrenOf(context, id).map((child) => stopSession(context, child)));
      if (reason === "timeout") return { ...end, timedOut: true };
      warn(
        `The session was stopped, ${STOP_WORDS[reason]}. Its work is kept.`,
        ...goOn("Allow it more", RAISING_FLAGS[reason]),
      );
      return { ...end, stopReason: reason, status: reason === "idle" ? exitStatusOf("timeout") : 1 };
    }
    default:
      return end;
  }
}
