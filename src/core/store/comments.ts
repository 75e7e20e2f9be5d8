import * as v from "valibot";
import { objectId } from "../../base/model/object-id.ts";
import type { Layout } from "./layout.ts";
import { readRecord, withRecordsLock } from "./records.ts";
import { inSession, stateFile } from "./state-file.ts";

const lineNumber = v.pipe(v.number(), v.integer(), v.minValue(1));
const said = { author: v.string(), text: v.string(), time: v.string() };

/** What a comment is tied to. It never changes: where the lines are now is worked out from it. */
const anchorSchema = v.object({
  /** The snapshot, which a ref keeps for as long as the session. */
  tree: objectId,
  path: v.string(),
  /** Null for a file that the session has deleted. */
  blob: v.nullable(objectId),
  lines: v.nullable(v.object({ first: lineNumber, last: lineNumber })),
  code: v.string(),
});

export const commentSchema = v.looseObject({
  id: v.string(),
  ...said,
  anchor: v.nullable(anchorSchema),
  state: v.picklist(["open", "sent", "resolved"]),
  replies: v.array(v.object(said)),
  /** For one from a forge: what it is there, so that it is fetched once. */
  fetched: v.optional(v.string()),
  /** A stranger's text is kept from every agent until the developer sends it. */
  withheld: v.optional(v.boolean()),
});

export type Anchor = v.InferOutput<typeof anchorSchema>;
export type StoredComment = v.InferOutput<typeof commentSchema>;

export const commentsFile = stateFile(inSession("comments.json"), v.array(commentSchema), { durably: true });

/** Oldest first. */
export function readComments(layout: Layout, id: string): StoredComment[] {
  const complaint = `The comments of session ${id} are corrupt`;
  return commentsFile.readOrRefuse(layout, id, complaint, "Mend that file, or move it away.") ?? [];
}

export function updateComments(
  layout: Layout,
  id: string,
  change: (comments: StoredComment[]) => StoredComment[],
): Promise<void> {
  return withRecordsLock(layout, () => {
    // Throws if the session has been deleted meanwhile.
    readRecord(layout, id);
    commentsFile.save(layout, id, change(readComments(layout, id)));
  });
}
