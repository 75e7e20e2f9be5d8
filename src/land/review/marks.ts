import * as v from "valibot";
import { resolveRevision, updateRefs } from "../../base/git/refs.ts";
import type { ReviewMarks } from "../../base/model/diff.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { requireHuman } from "../../core/context/caller.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { findSession } from "../../core/context/lookup.ts";
import { readLog } from "../../core/store/history.ts";
import { sessionRefs } from "../../core/store/layout.ts";
import { updateRecord } from "../../core/store/records.ts";
import { inSession, stateFile } from "../../core/store/state-file.ts";

/** The version in which each path was marked as viewed. A damaged file marks none, which hides nothing. */
const viewedFile = stateFile(inSession("viewed.json"), v.array(v.tuple([v.string(), v.string()])));

const previousLookRef = (id: string): string => `${sessionRefs(id)}/read-before`;
const settledLookRef = (id: string): string => `${sessionRefs(id)}/read-settled`;

/** Whether the developer's own drops, or undos of them, lead from the one snapshot to the other. */
function isOwnChange({ layout }: Context, id: string, from: string, to: string): boolean {
  const effects = readLog(layout).steps.flatMap(({ session, kind, effect }) =>
    session === id && ["drop", "undo"].includes(kind) && effect.type === "worktree" ? effect : [],
  );
  return effects.some(({ before }) => before.files === from) && effects.some(({ after }) => after.files === to);
}

/**
 * Notes that the developer has read this snapshot, and keeps their look before it. A glance while the agent works is no
 * look, and neither is the one after a drop: what was new before those is still new.
 */
export async function markAsRead(context: Context, record: SessionRecord, snapshot: string): Promise<void> {
  const { id, lastRead } = record;
  const base = requireRepository(context);
  const kept = lastRead && (await resolveRevision(base, settledLookRef(id)));
  const settled = kept ?? (lastRead && (await resolveRevision(base, `${lastRead}^{tree}`)));
  if (settled === snapshot && lastRead === snapshot) return;
  const isGlance = toSession(context.layout, record).state === "working";
  const updates = [
    { ref: `${sessionRefs(id)}/read`, to: snapshot },
    { ref: settledLookRef(id), to: (isGlance && settled) || snapshot },
  ];
  if (settled && settled !== snapshot && !isOwnChange(context, id, settled, snapshot))
    updates.push({ ref: previousLookRef(id), to: settled });
  await updateRefs(base, updates, "read");
  if (lastRead !== snapshot) await updateRecord(context.layout, id, { lastRead: snapshot });
}

export async function reviewMarks(context: Context, handle: string): Promise<ReviewMarks> {
  const { id } = findSession(context, handle);
  const previousLook = await resolveRevision(requireRepository(context), previousLookRef(id));
  return { previousLook, viewed: viewedFile.read(context.layout, id) ?? [] };
}

export function markViewed(context: Context, handle: string, path: string, version: string | null): void {
  requireHuman(context, "web");
  const { id } = findSession(context, handle);
  const viewed = new Map(viewedFile.read(context.layout, id));
  if (version === null) viewed.delete(path);
  else viewed.set(path, version);
  viewedFile.save(context.layout, id, [...viewed]);
}
