import { commitTree, treeOf } from "../../../base/git/commits.ts";
import { fromRaw } from "../../../base/git/run.ts";
import { type Concern, type Evidence, holdingConcerns } from "../../../base/model/evidence.ts";
import type { RunRules } from "../../../base/model/start.ts";
import { listOf, shortId } from "../../../base/model/text.ts";
import type { Context } from "../../../core/context/context.ts";
import { readSavedCheck, saveCheck } from "../../../core/store/checks.ts";
import { type Offer, offerOf, predictMerge } from "../../../session/changes/offer.ts";
import { requireTarget, targetName } from "../../../session/changes/target.ts";
import { type Checks, checksOfRun } from "../../../session/check/required.ts";
import { baseOf, checkWork, type Judgement, recordCheck, type Work } from "../../../session/check/session-check.ts";
import { type Asking, type Verdict, verdictOf } from "../../../session/check/verdict.ts";
import { changeWorktree } from "../../../session/worktree/change.ts";
import { lookAt } from "../../../session/worktree/inspect.ts";
import type { Inspection } from "../../../session/worktree/inspection.ts";
import type { Watchdog } from "./watchdog.ts";

export interface Failure {
  /** For the developer, in a sentence. */
  message: string;
  /** For the agent. */
  feedback: string;
  /** The base fails in just the same way. The agent is told so once, since the task may be to mend that. */
  isInherited: boolean;
}

interface TurnCheck {
  rules: RunRules;
  attempt: number;
  /** Without one, work that passes but is held stays as it is. */
  hasNextTurn: boolean;
  watchdog: Watchdog;
  /** A person is watching, and is shown the check's output. */
  shown: boolean;
}

const howToMerge = ({ target }: Offer): string =>
  `To get what ${targetName(target)} has now, commit your work and run \`git merge ${shortId(target.commit)}\`.`;

async function ownWork(inspection: Inspection, offer: Offer): Promise<Work> {
  const { snapshot, head } = inspection;
  const { tree } = snapshot;
  const isCommitted = tree === snapshot.head?.tree;
  const commit = isCommitted ? head : await commitTree(offer.base, tree, [head], "Uncommitted work, to be checked");
  return { inspection, offer, commit, tree, isMerged: false };
}

/** The work merged with the developer's branch, or the files in which the two conflict. */
async function mergedWork(own: Work): Promise<Work | string[]> {
  const { offer } = own;
  const { clean, tree, conflicts } = await predictMerge(offer, own.tree);
  if (!clean) return conflicts.map(fromRaw);
  const commit = await commitTree(offer.base, tree, [offer.target.commit, own.commit], "Merge, to be checked");
  return { ...own, commit, tree, isMerged: true };
}

/** The same command without the session's work. */
async function verdictOnBase(context: Context, work: Work, command: string, asking: Asking): Promise<Verdict> {
  const { inspection, offer } = work;
  const commit = baseOf(work);
  const question = { command, commit, tree: await treeOf(offer.base, commit), place: inspection.record };
  return verdictOf(context, question, { ...asking, output: "never" });
}

function failingTests({ tests, failures }: Evidence): string[] {
  const inherited = new Set(tests?.inherited);
  const told = failures.map(({ name, message }) =>
    `FAILED${inherited.has(name) ? " (also without your change)" : ""}: ${name}\n${message}`.trim(),
  );
  const untold = (tests?.failed ?? 0) - failures.length;
  return untold > 0 ? [...told, `${untold} more tests fail.`] : told;
}

const adviceOnConcerns = (concerns: Concern[]): string =>
  [
    "Your change weakens the check, or changes what it is, so it will be held for the developer to look at:",
    ...concerns.map(({ text }) => `- ${text}`),
    "Put that back and make the code pass. If the task needs it as it is, leave it and say why in your answer.",
  ].join("\n");

function adviceOn(
  { inspection, offer, tree }: Work,
  { protect }: Checks,
  failed: Judgement,
  base: Verdict | null,
): string[] {
  const { record, snapshot } = inspection;
  if (failed.changedProtected.length > 0) {
    return [
      `You may not edit, add, delete or rename anything that matches: ${protect.join(", ")}`,
      `Put those files back as they were (\`git restore --source=${shortId(record.start?.carried ?? offer.forkPoint)} -- <path>\`), and do the task without changing them.`,
    ];
  }
  const { tests, failures } = failed.evidence;
  const isExplained = failures.length > 0 && failures.every(({ message }) => message !== "");
  const mayBeInherited =
    failures.length > 0 && base?.report ? tests?.inherited.length !== 0 : base?.status === "failed";
  return [
    ...failingTests(failed.evidence),
    !isExplained && failed.digest && `Its output:\n\n${failed.digest}`,
    mayBeInherited &&
      "It also fails without your change, so the cause may not be yours. Leave alone what is no part of your task.",
    tree !== snapshot.tree && `It ran on your work merged with ${targetName(offer.target)}. ${howToMerge(offer)}`,
    "It runs on a fresh checkout of your files, without anything that git ignores. Fix the cause, then end your turn, and it will run again.",
    protect.length > 0 && `You may not change these paths: ${protect.join(", ")}`,
  ].flatMap((advice) => advice || []);
}

/** Checks the session's files as they are, and records the result. Gives how it failed. A check that is cut short has no result. */
export async function checkTurn(
  context: Context,
  id: string,
  { rules, attempt, hasNextTurn, watchdog, shown }: TurnCheck,
): Promise<Failure | null> {
  const { layout } = context;
  const inspection = await changeWorktree(context, id, (record) => lookAt(context, record));
  const { record, snapshot } = inspection;
  const checks = await checksOfRun(context, record, rules);
  if (checks === null) return null;
  // An agent that has changed nothing has not passed, whatever the check would say.
  if (record.provider !== null && snapshot.tree === record.start?.tree) {
    saveCheck(layout, id, null);
    return null;
  }

  const offer = await offerOf(context, inspection, await requireTarget(context));
  const own = await ownWork(inspection, offer);
  // Work that has failed on top of the developer's branch has to pass there.
  const before = readSavedCheck(layout, id);
  const work = before?.isClash ? await mergedWork(own) : own;
  if (Array.isArray(work)) {
    const message = `The check failed on top of ${targetName(offer.target)}, which now conflicts in ${listOf(work)}.`;
    return { message, feedback: `${message}\n\n${howToMerge(offer)} Then resolve the conflicts.`, isInherited: false };
  }

  const asking: Asking = {
    output: shown ? "live" : "never",
    halt: watchdog.halt,
    onReady(temporary) {
      watchdog.checkingIn = temporary.id;
    },
  };
  try {
    const judgement = await checkWork(context, { ...work, isWeighed: rules.baseline !== false }, checks, asking);
    if (watchdog.reason) return null;
    recordCheck(context, work, judgement, attempt);
    const { command, failure, changedProtected, ending, evidence } = judgement;
    // An agent that is told again and again looks for a way round.
    const untold = holdingConcerns(before).length > 0 ? [] : holdingConcerns(evidence);
    const concerns = untold.length > 0 ? [adviceOnConcerns(untold)] : [];
    if (failure === null) {
      const message = `The check passed, but the work is held. ${untold.map(({ text }) => `${text}.`).join(" ")}`;
      const feedback = ["The check passed.", ...concerns].join(" ");
      return untold.length > 0 && hasNextTurn ? { message, feedback, isInherited: false } : null;
    }
    const asksBase = record.provider !== null && rules.baseline !== false && changedProtected.length === 0;
    const base = asksBase ? await verdictOnBase(context, work, command, asking) : null;
    const { failed = 0, inherited = [] } = evidence.tests ?? {};
    return {
      message: base?.status === "failed" ? `${failure}\nIt also fails without the session's changes.` : failure,
      feedback: [failure, ...adviceOn(work, checks, judgement, base), ...concerns].join("\n\n"),
      isInherited:
        (ending === "unrunnable" && base?.ending === "unrunnable") || (failed > 0 && failed === inherited.length),
    };
  } finally {
    watchdog.checkingIn = null;
  }
}
