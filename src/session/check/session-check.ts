// A session's check: the verdicts on a commit that holds its work, and the one result that the session shows for them.

import type { SessionRecord } from "../../base/model/record.ts";
import { listOf } from "../../base/model/text.ts";
import type { Context } from "../../core/context/context.ts";
import { noteSnapshot, type RecordedCheck, readCheck, readSavedCheck, saveCheck } from "../../core/store/checks.ts";
import { appendEvent } from "../../core/store/events.ts";
import type { Offer } from "../changes/offer.ts";
import { changedProtectedPaths } from "../changes/protected.ts";
import { lookAt } from "../worktree/inspect.ts";
import type { Inspection } from "../worktree/inspection.ts";
import { strictestPlace } from "./place.ts";
import { type Checks, checksToLand, configuredCheck } from "./required.ts";
import { type Asking, type Verdict, verdictsOf } from "./verdict.ts";

/** A commit that holds a session's work: alone, or merged with the target of the offer. */
export interface Work {
  inspection: Inspection;
  offer: Offer;
  commit: string;
  tree: string;
  isMerged: boolean;
  /** The paths that the commit takes, if it holds just a part. */
  only?: string[];
}

/** `changedProtected` are the protected paths that the work changes. If there are any, no command ran. */
export type Judgement = Verdict & { changedProtected: string[] };

/** The first failure among the checks, or else the pass of the first command. */
export async function checkWork(context: Context, work: Work, checks: Checks, asking: Asking): Promise<Judgement> {
  const { inspection, offer, commit, tree, only } = work;
  const { commands, protect } = checks;
  const changedProtected = (await changedProtectedPaths(inspection, offer, protect)).filter(
    (path) => only?.includes(path) ?? true,
  );
  const unrun = { command: commands[0] ?? "", tree, ending: "exited", output: "", digest: "", isKnown: false } as const;
  if (changedProtected.length > 0) {
    const failure = `The check failed, as protected paths changed: ${listOf(changedProtected)}`;
    return { ...unrun, status: "failed", failure, changedProtected };
  }
  const verdicts = await verdictsOf(context, { commit, tree, commands, place: inspection.record }, asking);
  const verdict = verdicts.find(({ status }) => status === "failed") ?? verdicts[0];
  return { ...(verdict ?? { ...unrun, status: "passed", failure: null }), changedProtected };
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
  const checks = await Promise.all(records.map((record) => checksToLand(context, record)));
  const configured = await configuredCheck(context);
  const commands = [...checks.flatMap((one) => one?.commands ?? []), ...(configured === null ? [] : [configured])];
  return verdictsOf(context, { commit, tree, commands, place: strictestPlace(records) }, asking);
}

/** Without `attempts`, the count stays as it was: only an agent's turn is one. */
export function recordCheck(
  { layout }: Context,
  { inspection, tree, isMerged }: Work,
  { command, status, failure, digest, changedProtected }: Judgement,
  attempts?: number,
): void {
  const { record, snapshot } = inspection;
  const { id } = record;
  const before = readSavedCheck(layout, id);
  // That the work passes alone does not mend a clash.
  if (before?.isClash && status === "passed" && !isMerged) return;
  // That no protected path has changed does not show that the work is good.
  if (command === "" && status === "passed") {
    saveCheck(layout, id, null);
    return;
  }
  const hasFailedMerged = isMerged && tree !== snapshot.tree && changedProtected.length === 0;
  saveCheck(layout, id, {
    command,
    status,
    attempts: attempts ?? before?.attempts ?? 0,
    snapshot: snapshot.id,
    output: digest,
    failure,
    isClash: status === "failed" && (hasFailedMerged || before?.isClash === true),
  });
  noteSnapshot(layout, id, snapshot.id);
  appendEvent(layout, id, { type: "checked", command, status, failure });
}

/** A session's recorded check, which is `outdated` if its files have changed since. It looks at them afresh. */
export async function currentCheck(context: Context, record: SessionRecord): Promise<RecordedCheck | null> {
  const { layout } = context;
  if (readSavedCheck(layout, record.id) === null) return null;
  if (record.state !== "no-changes") noteSnapshot(layout, record.id, (await lookAt(context, record)).snapshot.id);
  return readCheck(layout, record.id);
}
