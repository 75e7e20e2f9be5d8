import { now } from "../../../base/model/clock.ts";
import { exitStatusOf, type Hint, hint, toHarnessError } from "../../../base/model/error.ts";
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
import { isStopRequested, type Run } from "../../../core/store/runs.ts";
import type { ProcessEnd, Program } from "../../../runners/launch.ts";
import { runnerOf } from "../../../runners/runner-of.ts";
import { stopSession } from "../../../runners/stop.ts";
import { checksOfRun } from "../../../session/check/required.ts";
import type { RunEnd } from "../../supervisor/ending.ts";
import { announce, runProgram, type Supervision, superviseWork } from "../../supervisor/supervise.ts";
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
  /** Called at each tool call. */
  onProgress(): void;
}

export interface Work extends Omit<Supervision, "main"> {
  programFor(record: SessionRecord, turn: Turn): Program | Promise<Program>;
  /** A plain command cannot be told anything, so it has one turn. */
  takesFeedback: boolean;
  background: boolean;
}

interface Outcome {
  step: Step;
  end: ProcessEnd;
  failure: Failure | null;
}

/** Runs a session's own agent or command under its rules, turn after turn, for as long as `nextStep` says. */
export function superviseTurns(context: Context, id: string, work: Work): Promise<RunResult> {
  const { layout } = context;
  return superviseWork(context, id, true, async (record, run, baselineNoted) => {
    const rules = readRules(layout, id);
    const watchdog = new Watchdog(context, run, rules, work.timeoutMs);
    const progress = { ...progressOf(record.lifecycle) };
    const onProgress = (): void => {
      progress.pauses = 0;
    };
    const turn: Turn = { rules, watchdog, budget: new Budget(context, record, rules), feedback: null, onProgress };
    try {
      for (;;) {
        const outcome = await takeTurn(context, { ...work, run, baselineNoted }, turn, progress);
        if (outcome.step.next !== "send-back")
          return {
            ...(await endRun(context, readRecord(layout, id), outcome, progress)),
            isUnwatched: work.background,
          };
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

type Running = Work & { run: Run; baselineNoted: Promise<void> };

async function runAgent(context: Context, work: Running, record: SessionRecord, turn: Turn): Promise<ProcessEnd> {
  const { layout } = context;
  const { run, stdio = "log" } = work;
  const { rules, watchdog } = turn;
  const program = await work.programFor(record, turn);
  if (turn.feedback === null) announce(context, record, program.handlers?.hook !== undefined);
  const checkBefore = readSavedCheck(layout, run.id);
  const logged = outputSize(layout, run.id);
  const end = await runProgram(
    context,
    record,
    run,
    {
      ...program,
      halt: program.halt ?? watchdog.halt,
      onOutput: rules.idleTimeoutMs === undefined ? undefined : () => watchdog.noteActivity(),
      conclude(...ending) {
        watchdog.noteTurnEnded();
        return program.conclude?.(...ending) ?? Promise.resolve(ending[0]);
      },
    },
    {
      main: true,
      stdio,
      timeoutMs: watchdog.timeLeftMs(),
      notBefore: work.baselineNoted,
      onStart() {
        watchdog.noteTurnStarted();
        if (turn.feedback === null) work.onStart?.();
      },
    },
  );
  // Outside the sandbox an agent can reach these files, so whatever it wrote there is undone.
  saveCheck(layout, run.id, checkBefore);
  replaceRules(layout, run.id, rules);
  const hasFailed = end.status !== 0 || end.timedOut;
  return hasFailed ? { ...end, reason: end.reason ?? (lastOutput(layout, run.id, logged) || undefined) } : end;
}

async function takeTurn(context: Context, work: Running, turn: Turn, progress: Progress): Promise<Outcome> {
  const { layout } = context;
  const { run, stdio = "log" } = work;
  const { rules, watchdog, budget } = turn;
  const record = readRecord(layout, run.id);
  let end: ProcessEnd = { status: 0, signal: null, timedOut: false };
  if (progress.step === "check") {
    // The agent had ended when the run was interrupted.
    await work.baselineNoted;
    work.onStart?.();
  } else {
    const spent = budget.usedUp();
    if (spent) return { step: { next: "stop", reason: spent }, end: { ...end, status: 1 }, failure: null };
    end = await runAgent(context, work, record, turn);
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
    attempts: work.takesFeedback ? (rules.attempts ?? DEFAULT_ATTEMPTS) : 1,
    onLimit: rules.onLimit ?? (work.background ? "wait" : "fail"),
    ...progress,
    // A client's times are by the system's clock.
    now: Date.now(),
  };
  const step = nextStep(facts);
  if (step.next === "check" || step.next === "done") await reach(context, run.id, progress, "check");
  if (step.next !== "check") return { step, end, failure: null };

  const { checkTurn } = await import("./check-turn.ts");
  const shown = stdio !== "log";
  const hasNextTurn = progress.attempt < facts.attempts && facts.overBudget === null;
  const failure = await checkTurn(context, run.id, {
    rules,
    attempt: progress.attempt,
    hasNextTurn,
    watchdog,
    shown,
  }).catch((error) => {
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
