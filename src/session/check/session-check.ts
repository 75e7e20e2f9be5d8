// A session's check: the verdicts on a commit that holds its work, and the one result that the session shows for them.

import { copyLargeFiles } from "../../base/git/large-files.ts";
import { type Evidence, NO_EVIDENCE } from "../../base/model/evidence.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { listOf } from "../../base/model/text.ts";
import type { Context } from "../../core/context/context.ts";
import { noteSnapshot, readSavedCheck, saveCheck } from "../../core/store/checks.ts";
import { appendEvent } from "../../core/store/events.ts";
import type { Offer } from "../changes/offer.ts";
import { changedProtectedPaths } from "../changes/protected.ts";
import type { Inspection } from "../worktree/inspection.ts";
import { evidenceFor } from "./evidence/weigh.ts";
import { type Place, strictestPlace } from "./place.ts";
import { type Checks, checksToLand, configuredCheck } from "./required.ts";
import { type Asking, type Verdict, verdictsOf } from "./verdict.ts";

/** A commit that holds a session's work: alone, or merged with the target of the offer. */
export interface Work {
  inspection: Inspection;
  offer: Offer;
  commit: string;
  tree: string;
  isMerged: boolean;
  /** Default: the session's own. */
  place?: Place;
  /** The paths that the commit takes, if it holds just a part. */
  only?: string[];
  /** Also check the base and the probe, to see what its tests prove. `recheck` implies this. */
  isWeighed?: boolean;
}

/** `changedProtected` are the protected paths that the work changes. If there are any, no command ran. */
export type Judgement = Verdict & { changedProtected: string[]; evidence: Evidence };

/** The commit that the work is compared with. */
export const baseOf = ({ inspection, offer, isMerged }: Work): string =>
  isMerged ? offer.target.commit : (inspection.record.start?.carried ?? offer.from);

async function weigh(context: Context, work: Work, verdicts: Verdict[], asking: Asking): Promise<Evidence> {
  const { record, snapshot } = work.inspection;
  const isBrief = !work.isWeighed && !asking.recheck;
  const saved = readSavedCheck(context.layout, record.id);
  const isSamePass =
    saved?.status === "passed" && saved.snapshot === snapshot.id && saved.command === verdicts[0]?.command;
  // These files have passed before, with fuller evidence than a brief look would give, so that evidence is kept.
  if (isBrief && isSamePass && verdicts.every(({ status }) => status === "passed"))
    return { tests: saved.tests, concerns: saved.concerns, failures: saved.failures };
  return evidenceFor(context, { base: baseOf(work), place: work.place ?? record, verdicts, isBrief }, asking);
}

/** The first failure among the checks, or else the pass of the first command. */
export async function checkWork(context: Context, work: Work, checks: Checks, asking: Asking): Promise<Judgement> {
  const { inspection, offer, commit, tree, only, place = inspection.record } = work;
  const { commands, protect } = checks;
  const changedProtected = (await changedProtectedPaths(inspection, offer, protect)).filter(
    (path) => only?.includes(path) ?? true,
  );
  const unrun = {
    command: commands[0] ?? "",
    tree,
    ending: "exited",
    output: "",
    digest: "",
    report: null,
    isKnown: false,
  } as const;
  if (changedProtected.length > 0) {
    const failure = `The check failed, as protected paths changed: ${listOf(changedProtected)}`;
    return { ...unrun, status: "failed", failure, changedProtected, evidence: NO_EVIDENCE };
  }
  const onReady = (temporary: SessionRecord): void => {
    // Uncommitted large files stay out of git until they land.
    copyLargeFiles(inspection.checkout, inspection.snapshot.standIns, temporary.path);
    asking.onReady?.(temporary);
  };
  const verdicts = await verdictsOf(context, { commit, tree, commands, place }, { ...asking, onReady });
  const verdict = verdicts.find(({ status }) => status === "failed") ?? verdicts[0];
  const evidence = await weigh(context, work, verdicts, asking);
  return { ...(verdict ?? { ...unrun, status: "passed", failure: null }), changedProtected, evidence };
}

/** The commands of all these sessions, and the config's. */
export async function commandsTogether(context: Context, records: SessionRecord[]): Promise<string[]> {
  const checks = await Promise.all(records.map((record) => checksToLand(context, record)));
  const configured = await configuredCheck(context);
  return [...checks.flatMap((one) => one?.commands ?? []), ...(configured === null ? [] : [configured])];
}

/**
 * Checks a commit that holds the work of any number of sessions, with their commands and the config's, in the strictest
 * of their places. It records nothing. The last verdict is the failure, if there is one.
 */
export async function checkTogether(
  context: Context,
  records: SessionRecord[],
  { commit, tree }: Pick<Work, "commit" | "tree">,
  asking: Asking,
): Promise<Verdict[]> {
  const commands = await commandsTogether(context, records);
  return verdictsOf(context, { commit, tree, commands, place: strictestPlace(records) }, asking);
}

/** Saves the result that the session shows. Only the end of an agent's turn gives `attempts`; others leave the count. */
export function recordCheck(
  { layout }: Context,
  { inspection, tree, isMerged }: Work,
  { command, status, failure, digest, changedProtected, evidence }: Judgement,
  attempts?: number,
): void {
  const { record, snapshot } = inspection;
  const { id } = record;
  const before = readSavedCheck(layout, id);
  // Work that failed when merged with the branch is mended only by a pass when merged.
  if (before?.isClash && status === "passed" && !isMerged) return;
  // With no command, only the protected paths were checked, and that is no pass.
  if (command === "" && status === "passed") {
    saveCheck(layout, id, null);
    return;
  }
  const failsAlone = changedProtected.length > 0 || (before?.status === "failed" && before.snapshot === snapshot.id);
  const hasFailedMerged = isMerged && tree !== snapshot.tree && !failsAlone;
  saveCheck(layout, id, {
    command,
    status,
    attempts: attempts ?? before?.attempts ?? 0,
    snapshot: snapshot.id,
    output: digest,
    failure,
    isClash: status === "failed" && (hasFailedMerged || before?.isClash === true),
    ...evidence,
  });
  noteSnapshot(layout, id, snapshot.id);
  appendEvent(layout, id, { type: "checked", command, status, failure });
}
