import { resolveRevision, updateRefs } from "../../base/git/refs.ts";
import type { ReviewMarks } from "../../base/model/diff.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { requireHuman } from "../../core/context/caller.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { findSession } from "../../core/context/lookup.ts";
import { sessionRefs } from "../../core/store/layout.ts";
import { updateRecord } from "../../core/store/records.ts";
import { readViewed, writeViewed } from "../../core/store/viewed.ts";

const previousLookRef = (id: string): string => `${sessionRefs(id)}/read-before`;

/** Notes that the developer has read this snapshot. The one that they read before it is kept too. */
export async function markAsRead(context: Context, { id, lastRead }: SessionRecord, snapshot: string): Promise<void> {
  if (lastRead === snapshot) return;
  const base = requireRepository(context);
  const ref = `${sessionRefs(id)}/read`;
  const before = lastRead && (await resolveRevision(base, `${lastRead}^{tree}`));
  await updateRefs(
    base,
    [{ ref, to: snapshot }, ...(before ? [{ ref: previousLookRef(id), to: before }] : [])],
    "read",
  );
  await updateRecord(context.layout, id, { lastRead: snapshot });
}

export async function reviewMarks(context: Context, handle: string): Promise<ReviewMarks> {
  const { id } = findSession(context, handle);
  const previousLook = await resolveRevision(requireRepository(context), previousLookRef(id));
  return { previousLook, viewed: [...readViewed(context.layout, id)] };
}

export function markViewed(context: Context, handle: string, path: string, version: string | null): void {
  requireHuman(context, "web");
  const { id } = findSession(context, handle);
  const viewed = readViewed(context.layout, id);
  if (version === null) viewed.delete(path);
  else viewed.set(path, version);
  writeViewed(context.layout, id, viewed);
}
