// A verdict is a function of a tree, a command and an environment. It is stored under those for a day, and every check
// comes here: that of a run, of the base, of `check`, `get` and `publish`.

import { HarnessError } from "../../base/model/error.ts";
import { type Lock, tryLock } from "../../base/system/lock.ts";
import { poll } from "../../base/system/poll.ts";
import { throwIfInterrupted } from "../../base/system/signals.ts";
import { loadConfig } from "../../core/config/load.ts";
import type { Context } from "../../core/context/context.ts";
import * as store from "../../core/store/verdicts.ts";
import { unchangedSince } from "../provision/unchanged.ts";
import { runWithReport } from "./evidence/report.ts";
import { type Inputs, inputsOf, type Question } from "./inputs.ts";
import { runOnce, type Watching } from "./run.ts";

const LOCK_POLL_MS = 100;

export interface Asking extends Watching {
  /** Runs the command even if its verdict is known. */
  recheck?: boolean;
  /** A failure is then not run again to see whether it is flaky. */
  expectsFailure?: boolean;
}

/** `isKnown`: it comes from the store, so nothing ran. */
export type Verdict = store.Verdict & { isKnown: boolean };

async function lookUp({ layout, env }: Context, { key, copied }: Inputs): Promise<store.Verdict | null> {
  const verdict = store.readVerdict(layout, key);
  for (const path of verdict ? copied : [])
    if (!(await unchangedSince(path, store.verdictFile(layout, key), env))) return null;
  return verdict;
}

/** Runs nothing. */
export async function knownVerdict(context: Context, question: Question): Promise<store.Verdict | null> {
  return lookUp(context, await inputsOf(context, question));
}

/** If the same check is running on the same files, waits for it to end, so that its verdict can be used. */
async function awaitTurn(context: Context, key: string, { command }: Question, halt?: AbortSignal): Promise<Lock> {
  const file = store.verdictLock(context.layout, key);
  const free = tryLock(file);
  if (free) return free;
  context.notify({ level: "info", message: `Waiting for a check that is running on the same files: ${command}` });
  const interrupted = "Interrupted while waiting for a check.";
  const look = (): Lock | null => {
    throwIfInterrupted(interrupted);
    return tryLock(file);
  };
  const lock = await poll(look, { everyMs: LOCK_POLL_MS, signal: halt });
  if (lock === null) throw new HarnessError("interrupted", interrupted);
  return lock;
}

async function answer(context: Context, question: Question, asking: Asking): Promise<Verdict> {
  const { layout } = context;
  const startedAt = new Date();
  const inputs = await inputsOf(context, question);
  const lock = await awaitTurn(context, inputs.key, question, asking.halt);
  try {
    const known = asking.recheck ? null : await lookUp(context, inputs);
    if (known) return { ...known, isKnown: true };
    // First, so that an old pass does not outlive a run that hangs or is killed.
    store.forgetVerdict(layout, inputs.key);
    const { checkReport } = (await loadConfig(layout, context.env)).values;
    const request = { command: question.command, checkReport, retries: !asking.expectsFailure };
    const verdict = await runWithReport(request, (reporting) => runOnce(context, question, asking, reporting));
    // A timeout, a signal or a missing program may be the fault of the machine, so such a verdict is not stored.
    if (verdict.ending === "exited") store.saveVerdict(layout, inputs.key, verdict, startedAt);
    return { ...verdict, isKnown: false };
  } finally {
    lock.release();
  }
}

/** Runs the command on the commit, unless its verdict is known. */
export async function verdictOf(context: Context, question: Question, asking: Asking): Promise<Verdict> {
  const verdict = await answer(context, question, asking);
  const { command, status, digest, isKnown } = verdict;
  if (asking.output === "never") return verdict;
  if (isKnown) context.notify({ level: "info", message: `The check has ${status} on these same files: ${command}` });
  if (status === "failed" && digest !== "" && (isKnown || asking.output === "on-failure"))
    for (const message of digest.split("\n")) context.notify({ level: "output", message });
  return verdict;
}

/** The verdict of each command in turn, up to the first that fails. */
export async function verdictsOf(
  context: Context,
  { commands, ...question }: Omit<Question, "command"> & { commands: string[] },
  asking: Asking,
): Promise<Verdict[]> {
  const verdicts: Verdict[] = [];
  for (const command of new Set(commands)) {
    verdicts.push(await verdictOf(context, { ...question, command }, asking));
    if (verdicts.at(-1)?.status === "failed") break;
  }
  return verdicts;
}
