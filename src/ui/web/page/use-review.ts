import { useEffect, useEffectEvent, useState } from "react";
import type { FileDiff } from "../../../base/model/diff.ts";
import type { Session } from "../../../base/model/session.ts";
import type { ResultOf } from "../calls.ts";
import type { Overview } from "../live.ts";
import { call, useLoaded } from "./client.ts";
import { useJobEndings } from "./jobs.ts";
import { useOverview } from "./state.ts";

/** A snapshot and its diff. They change together, so that an action always names what is on the screen. */
export interface Shown {
  review: ResultOf<"review">;
  from: string;
  files: FileDiff[];
}

/** What has changed since the snapshot on the screen was taken. */
type News = "files" | "base" | null;

/** Where the diff starts, if it is only a part: at the last look, or at another snapshot. */
export type Since = "look" | { snapshot: string } | null;

/** These leave the session's files and the branch as they are. */
const HARMLESS = ["send", "sendComments", "check", "publish", "fetchComments", "preview"];

export function useReview({ id, state, isWorktree }: Session, since: Since) {
  const { latest } = useOverview();
  const hasFiles = isWorktree && !["no-changes", "queued"].includes(state);
  const read = useLoaded(async () => (hasFiles ? call("review", { id, markRead: true }) : null), [id, hasFiles]);
  const { value: review, reload } = read;
  useJobEndings(({ name, session }) => (session === id ? !HARMLESS.includes(name) : name === "undo") && reload());
  const diff = useLoaded(async (): Promise<Shown | null | undefined> => {
    if (!review) return review;
    const from = (since === "look" ? review.previousLook : since?.snapshot) ?? review.baseCommit;
    return { review, from, files: await call("files", { id, from, to: review.snapshot }) };
  }, [id, review, since]);
  const isLoading = read.isLoading || diff.isLoading;

  // An overview from before the last read says nothing about it.
  const [news, setNews] = useState<{ about: unknown; kind: News }>();
  const compare = useEffectEvent((now: NonNullable<Overview["latest"]>): void => {
    if (!review || read.isLoading || now.id !== id) return;
    const kind = now.snapshot !== review.snapshot ? "files" : now.baseCommit !== review.baseCommit ? "base" : null;
    // With no diff on the screen there is nobody to disturb.
    if (kind && review.files.length === 0) reload();
    else setNews({ about: review, kind });
  });
  useEffect(() => void (latest && compare(latest)), [latest]);

  const isCurrent = news !== undefined && news.about === review && !isLoading;
  return { shown: diff.value, error: read.error ?? diff.error, isLoading, news: isCurrent ? news.kind : null, reload };
}
