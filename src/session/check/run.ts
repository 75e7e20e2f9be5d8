import { OutputDigest } from "../../base/model/check-output.ts";
import type { Notice } from "../../base/model/event.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { LOCAL_RUNNER } from "../../base/model/runner.ts";
import type { Context } from "../../core/context/context.ts";
import type { Verdict } from "../../core/store/verdicts.ts";
import { type CommandFailure, runProjectCommand, SetupError } from "../../runners/project-command.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { withTemporarySession } from "../manage/create/create.ts";
import type { SessionPlan } from "../manage/create/plan.ts";
import { lendCompilerCache } from "./compiler-cache.ts";
import { installDependencies } from "./dependencies.ts";
import type { Reporting } from "./evidence/report.ts";
import type { Question } from "./inputs.ts";

const OUTPUT_LIMIT = 64 * 1024;
/** What a shell exits with for a program that it cannot execute, and for one that it cannot find. */
const UNRUNNABLE_STATUSES = [126, 127];

export type Run = Omit<Verdict, "report">;

export interface Watching {
  /** Whether its output goes out as notices: as it comes, only the part that explains a failure, or not at all. */
  output: "live" | "on-failure" | "never";
  /** Stops the command when it aborts. */
  halt?: AbortSignal;
  /** Sees the temporary session just before the command runs in it. */
  onReady?(temporary: SessionRecord): void;
}

function endingOf(failure: CommandFailure | null, halt: AbortSignal | undefined): Verdict["ending"] {
  // A command that is told to stop may still exit with 0.
  if (halt?.aborted || failure?.timedOut || failure?.wasSignalled) return "stopped";
  return failure && UNRUNNABLE_STATUSES.includes(failure.status) ? "unrunnable" : "exited";
}

/** Runs a command once, in a fresh checkout of the commit, outside the base. Needs no lock. */
export async function runOnce(
  context: Context,
  question: Question,
  watching: Watching,
  reporting: Reporting,
  mayUseCache = true,
): Promise<Run> {
  const { command, commit, tree, place } = question;
  const { halt } = watching;
  let output = "";
  const digest = new OutputDigest();
  const notify = (notice: Notice): void => {
    if (notice.level === "output") {
      output += `${notice.message}\n`;
      if (output.length > 2 * OUTPUT_LIMIT) output = output.slice(-OUTPUT_LIMIT);
      digest.add(notice.message);
    }
    if (notice.level !== "output" || watching.output === "live") context.notify(notice);
  };
  const conclude = (failure: string | null, ending: Verdict["ending"]): Run => {
    const status = failure === null ? "passed" : "failed";
    return { command, tree, status, failure, ending, output: output.slice(-OUTPUT_LIMIT), digest: digest.text() };
  };

  const listening = { ...context, notify };
  const withoutReports = (notice: Notice): void => {
    const message = notice.level === "output" ? reporting.read(notice.message) : notice.message;
    if (message !== null) notify({ ...notice, message });
  };
  const { runner, network } = place;
  const request = { base: commit, parent: null, on: LOCAL_RUNNER, runner, sandbox: runnerOf(place).confines, network };
  let prelude: string[] = [];
  const install = async ({ record, config }: SessionPlan): Promise<void> => {
    prelude = await installDependencies(listening, record, config, halt);
  };
  const check = async ({ record, config }: SessionPlan): Promise<Run | null> => {
    const cache = mayUseCache ? await lendCompilerCache(context, record, config, tree) : null;
    const script = [...prelude, ...(cache ? [cache.prelude] : []), 'exec "$@"'];
    const argv = script.length > 1 ? ["sh", "-c", script.join("\n"), "sh", ...reporting.argv] : reporting.argv;
    watching.onReady?.(record);
    const reading = { ...context, notify: withoutReports };
    const failure = await runProjectCommand(reading, record, "check", command, config.checkTimeoutMs, halt, { argv });
    const verdict = conclude(failure?.message ?? null, endingOf(failure, halt));
    if (failure === null) await cache?.keep();
    // ccache makes `__FILE__` a relative path, which a test may not expect. The developer's commit shows whether one does.
    return cache?.isTrusted && failure && verdict.ending === "exited" ? null : verdict;
  };
  try {
    const verdict = await withTemporarySession(listening, request, check, {
      beforeSetup: install,
      needsServices: true,
    });
    return verdict ?? (await runOnce(context, question, watching, reporting, false));
  } catch (error) {
    // The tree can break the install or `setup`, as it can break the command.
    if (error instanceof SetupError) return conclude(error.message, "unrunnable");
    throw error;
  }
}
