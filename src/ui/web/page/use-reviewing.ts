import { useMemo, useRef, useState } from "react";
import type { Comment } from "../../../base/model/comment.ts";
import { type DiffHunk, type FileDiff, versionOf } from "../../../base/model/diff.ts";
import { HarnessError } from "../../../base/model/error.ts";
import { isActive, type Session } from "../../../base/model/session.ts";
import { call } from "./client.ts";
import type { Reviewing } from "./diff/reviewing.ts";
import { newRangeOf } from "./diff/rows.ts";
import { wholeDiffOf } from "./diff/use-rows.ts";
import { act } from "./jobs.ts";
import { showError } from "./state.ts";
import { useStored } from "./stored.ts";
import type { Shown } from "./use-review.ts";

const NO_PATHS: string[] = [];

/** An earlier drop may have moved it since the screen was drawn, so the same change is looked for in the latest diff. */
async function dropNow(id: string, shown: FileDiff, hunk?: DiffHunk): Promise<void> {
  const { path } = shown;
  const { snapshot, baseCommit: from } = await call("review", { id, markRead: false });
  const file = await wholeDiffOf(shown, { id, from, to: snapshot });
  const isSame = (one: DiffHunk, other: DiffHunk): boolean =>
    one.oldStart === other.oldStart && one.lines.join("\n") === other.lines.join("\n");
  const found = hunk && file?.hunks?.find((each) => isSame(each, hunk));
  if (file === undefined) return;
  const isKnown = (each: DiffHunk): boolean => shown.hunks?.some((seen) => isSame(each, seen)) === true;
  const wasSeen = versionOf(file) === versionOf(shown) || (file.hunks?.length && file.hunks.every(isKnown));
  if (file.oldId !== shown.oldId || !(hunk ? found : wasSeen))
    throw new HarnessError(
      "refused",
      `That part of ${path} has changed or gone since it was shown, so it is left as it is.`,
    );
  await act("drop", { id, paths: [path], lines: found && newRangeOf(found), expect: snapshot, from });
}

/** What can be done to the diff on the screen. */
export function useReviewing(
  session: Session,
  shown: Shown | null | undefined,
  comments: Comment[],
): Reviewing | undefined {
  const { id } = session;
  const canDrop = !isActive(session);
  const [leftOutPaths, setLeftOutPaths] = useStored(`${id} left out`, NO_PATHS);
  const [marks, setMarks] = useState<[key: string, version: string | null][]>([]);
  const drops = useRef(Promise.resolve());

  return useMemo((): Reviewing | undefined => {
    if (!shown) return undefined;
    const { review, from } = shown;
    const isWhole = from === review.baseCommit;
    const leftOut = new Set(leftOutPaths);
    const viewed = new Map([...review.viewed, ...marks]);
    const partKey = ({ path }: FileDiff): string => `${from}\0${path}`;
    return {
      snapshot: review.snapshot,
      comments,
      isViewed: (file) => [file.path, partKey(file)].some((key) => viewed.get(key) === versionOf(file)),
      setViewed(file, isViewed) {
        const version = isViewed ? versionOf(file) : null;
        // Having seen what is new in a file is having seen all of it only if the rest was seen before.
        const coversAll = isWhole || !isViewed || viewed.get(file.path) === `${file.oldMode} ${file.oldId}`;
        const added: typeof marks = [[partKey(file), version]];
        if (coversAll) added.push([file.path, version]);
        setMarks((before) => [...before, ...added]);
        if (!coversAll) return;
        call("markViewed", { id, path: file.path, version }).catch((error) => {
          setMarks((before) => before.filter((mark) => !added.includes(mark)));
          showError(error);
        });
      },
      // Both are about the whole diff, and would do more than a partial one shows.
      drop:
        isWhole && canDrop
          ? (file, hunk) => (drops.current = drops.current.then(() => dropNow(id, file, hunk)).catch(showError))
          : undefined,
      choice: {
        leftOut,
        set: isWhole
          ? (paths, isTaken) =>
              setLeftOutPaths(
                isTaken ? leftOutPaths.filter((path) => !paths.includes(path)) : [...new Set([...leftOut, ...paths])],
              )
          : undefined,
      },
    };
  }, [id, shown, comments, marks, canDrop, leftOutPaths, setLeftOutPaths]);
}
