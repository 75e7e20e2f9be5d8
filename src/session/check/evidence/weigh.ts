import { treeOf } from "../../../base/git/commits.ts";
import { type Evidence, NO_EVIDENCE } from "../../../base/model/evidence.ts";
import { type Context, requireRepository } from "../../../core/context/context.ts";
import type { Place } from "../place.ts";
import type { Watching } from "../run.ts";
import { knownVerdict, type Verdict, verdictOf } from "../verdict.ts";
import { gatherEvidence, type Work } from "./gather.ts";

export interface Weighing extends Pick<Work, "base" | "isBrief"> {
  place: Place;
  /** Of each command on one tree. Only the last may be a failure. */
  verdicts: Verdict[];
}

const PURPOSES = {
  run: "Looking at the tests' results without the change.",
  probe: "Looking at which of the new and changed tests fail without the change.",
};

/** The tests of the command that failed, or else of the first that has a report, and the concerns of every command. */
export async function evidenceFor(
  context: Context,
  { base, place, verdicts, isBrief }: Weighing,
  { halt, onReady }: Omit<Watching, "output">,
): Promise<Evidence> {
  const at = requireRepository(context);
  const all: Evidence[] = [];
  for (const own of halt?.aborted ? [] : verdicts) {
    const { command, tree } = own;
    const outcomeOn: Work["outcomeOn"] = async (commit, how) => {
      const question = { command, commit, tree: await treeOf(at, commit), place };
      const known = question.tree === tree ? own : await knownVerdict(context, question);
      if (known || how === "known" || halt?.aborted) return known;
      context.notify({ level: "info", message: PURPOSES[how] });
      const verdict = await verdictOf(context, question, {
        halt,
        onReady,
        output: "never",
        expectsFailure: how === "probe",
      });
      return verdict.ending === "exited" ? verdict : null;
    };
    all.push(await gatherEvidence({ at, base, tree, command, own, isBrief, outcomeOn }));
  }
  const shown = verdicts.at(-1)?.status === "failed" ? all.at(-1) : all.find(({ tests }) => tests !== null);
  const concerns = all.flatMap((one) => one.concerns.filter(({ kind }) => kind !== "unproven" || one === shown));
  return { ...(shown ?? NO_EVIDENCE), concerns: [...new Map(concerns.map((one) => [one.text, one])).values()] };
}
