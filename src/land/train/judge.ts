import { copyLargeFiles } from "../../base/git/large-files.ts";
import type { Head } from "../../base/git/refs.ts";
import type { GetOptions } from "../../base/model/integration.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import type { Context } from "../../core/context/context.ts";
import { type Place, strictestPlace } from "../../session/check/place.ts";
import { commandsTogether } from "../../session/check/session-check.ts";
import { knownVerdict, type Verdict, verdictOf } from "../../session/check/verdict.ts";
import { quietly } from "../integrate/check.ts";
import type { Rider } from "./riders.ts";

/** Checks commits that hold the work of several riders, and counts the runs. */
export class Judge {
  runs = 0;
  /** False once a dry run has taken a pass for granted. */
  isCertain = true;
  readonly #context: Context;
  readonly #options: Pick<GetOptions, "check" | "dryRun">;

  constructor(context: Context, options: Pick<GetOptions, "check" | "dryRun">) {
    this.#context = quietly(context);
    this.#options = options;
  }

  /** The verdict of each of their commands, up to the first that fails. */
  async verdictsOn(
    riders: Rider[],
    { commit, tree }: Pick<Head, "commit" | "tree">,
    recheck = false,
    place?: Place,
  ): Promise<Verdict[]> {
    const [context, { check, dryRun }] = [this.#context, this.#options];
    const records = riders.map(({ record }) => record);
    // Uncommitted large files stay out of git until they land.
    const onReady = ({ path }: SessionRecord): void => {
      for (const { checkout, snapshot } of riders) copyLargeFiles(checkout, snapshot.standIns, path);
    };
    const verdicts: Verdict[] = [];
    for (const command of new Set([...(await commandsTogether(context, records)), ...(check ? [check] : [])])) {
      const question = { command, commit, tree, place: place ?? strictestPlace(records) };
      // The search runs a failure again itself, once it knows whom that would condemn.
      const verdict = dryRun
        ? await knownVerdict(context, question).then((known) => known && { ...known, isKnown: true })
        : await verdictOf(context, question, { output: "never", expectsFailure: true, recheck, onReady });
      if (verdict === null) this.isCertain = false;
      else verdicts.push(verdict);
      if (verdict?.isKnown === false) this.runs++;
      if (verdict?.status === "failed") break;
    }
    return verdicts;
  }
}

export const failureAmong = (verdicts: Verdict[]): Verdict | undefined =>
  verdicts.find(({ status }) => status === "failed");
