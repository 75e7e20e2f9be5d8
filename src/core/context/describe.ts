import { withNeeds } from "../../base/model/needs.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import type { DeletedSession, Session } from "../../base/model/session.ts";
import { withoutHeadingMarks } from "../../base/model/text.ts";
import { readCheck, readSavedCheck } from "../store/checks.ts";
import type { Layout } from "../store/layout.ts";
import { listedLink } from "../store/links.ts";
import { lastKnownPullRequest } from "../store/publication.ts";
import { readTrainNotes, type TrainNotes } from "../store/train.ts";
import { expiryOf, type TrashEntry } from "../store/trash.ts";
import { publicStateOf } from "./public-state.ts";

/** A place in the train holds for as long as the session, and those that it clashed with, are as they were. */
function placeInTrain(layout: Layout, id: string): Pick<Session, "train"> {
  const currentNotes = (session: string): TrainNotes | null => {
    const notes = readTrainNotes(layout, session);
    const isPassing = notes && readCheck(layout, session)?.status === "passed";
    return isPassing && readSavedCheck(layout, session)?.snapshot === notes.snapshot ? notes : null;
  };
  const place = currentNotes(id)?.place;
  return place?.with.every(currentNotes) ? { train: { status: place.status, with: place.with, why: place.why } } : {};
}

export function toSession(layout: Layout, record: SessionRecord): Session {
  const { id, name, provider, isWorktree, sandboxed, path, branch, baseBranch, baseCommit, costUsd } = record;
  const { createdAt, updatedAt, parentId, port, finalMessage } = record;
  const task = record.task && withoutHeadingMarks(record.task);
  const { state, exitCode, ...present } = publicStateOf(layout, record);
  const trouble = record.runner && listedLink(layout, id)?.trouble;
  const runner = {
    runner: record.runner?.name ?? null,
    ...(trouble && { runnerProblem: trouble.message }),
    ...(trouble?.isOutOfReach && { isOutOfReach: true as const }),
  };
  const place = { isWorktree, sandboxed, ...runner, path, branch, baseBranch, baseCommit };
  const outcome = {
    finalMessage,
    check: readCheck(layout, id),
    ...present,
    ...(state !== "integrated" && placeInTrain(layout, id)),
    ...(costUsd > 0 && { costUsd }),
    pullRequest: lastKnownPullRequest(layout, id),
  };
  const origin = { createdAt, updatedAt, task, parentId, port };
  return withNeeds({ id, name, state, provider, ...place, exitCode, ...origin, ...outcome });
}

export function toDeletedSession(layout: Layout, { record, removal }: TrashEntry): DeletedSession {
  const expiresAt = expiryOf(removal)?.toISOString() ?? null;
  return { ...toSession(layout, record), needs: null, deletedAt: removal.time, reason: removal.reason, expiresAt };
}
