import { isSameState } from "../../base/git/shared-state.ts";
import { hint } from "../../base/model/error.ts";
import { type Address, isContainer } from "../../base/model/runner.ts";
import { withLock } from "../../base/system/lock.ts";
import { type Context, warnOf } from "../../core/context/context.ts";
import type { Layout } from "../../core/store/layout.ts";
import { type Link, linkLock, readLink, removeLink, updateLink } from "../../core/store/links.ts";
import { recordIds } from "../../core/store/records.ts";
import { trashIds } from "../../core/store/trash.ts";
import { connect, disconnect, GLANCE_MS, PATIENT_MS } from "./connection.ts";
import { contact, hasFarSide, noteTrouble, warnOnce } from "./contact.ts";
import { fetchTheirs } from "./mirror.ts";
import { placeOf } from "./places/place-of.ts";

/** The records are listed twice, or a session that is being restored could be in neither list. */
const keptIds = (layout: Layout): string[] => [
  ...new Set([...recordIds(layout), ...trashIds(layout), ...recordIds(layout)]),
];

async function release(context: Context, known: Link): Promise<void> {
  const { layout } = context;
  const { address } = known;
  const { id } = address;
  const keepsWork = known.leaving === "keep-work";
  let keepsFiles = keepsWork && isContainer(address.settings);
  if (known.phase !== "gone") {
    // A container in which gz-ia could never start has nothing to ask about, and must still be removed.
    const far = await contact(context, known, GLANCE_MS).catch((error) => {
      if (keepsWork || !isContainer(address.settings)) throw error;
    });
    if (far && keepsWork && hasFarSide(known)) await fetchTheirs(context, far, known);
    const hasTrash = await far?.call("release", { id, kept: keptIds(layout) });
    keepsFiles &&= hasTrash === true;
    if (isContainer(address.settings)) await disconnect(address);
  }
  await (await placeOf(address.settings)).close?.(context, address, keepsFiles);
  const link = readLink(layout, id);
  if (!keepsWork || !link) return removeLink(layout, id);
  // It may turn up again, and then `restore` gives its work.
  if (link.phase === "missing") return updateLink(layout, id, { leaving: null, run: null, trouble: null });
  const isMirrored = isSameState(link.theirs, link.agreed) && !link.receiving;
  // Only the link tells a restored session that it holds more than its mirror shows, and that it has a volume.
  if (isMirrored && link.otherWork.length === 0 && !keepsFiles) return removeLink(layout, id);
  await updateLink(layout, id, { phase: "gone", leaving: null, run: null, trouble: null, unfinished: null });
  if (isMirrored) return;
  warnOf(context, {
    message: `Deleted session ${id} had work on runner ${address.runner} that its mirror lacked. That is now kept with it.`,
    hints: [hint("Bring both back", ["gz-ia", "restore", id])],
  });
}

/** Frees a removed session's far side, after fetching all its work. If that fails, it is tried again later. Safe to repeat. */
export async function releaseFarSide(context: Context, id: string, how: NonNullable<Link["leaving"]>): Promise<void> {
  const { layout } = context;
  await updateLink(layout, id, { leaving: how });
  try {
    await withLock(linkLock(layout, id), async () => {
      const link = readLink(layout, id);
      if (link) await release(context, link);
    });
  } catch (error) {
    await noteTrouble(context, id, error);
    if (how === "keep-work")
      warnOnce(context, error, "Its work there is fetched, and its space freed, at the next contact.");
  }
}

/** For a session that can no longer be restored. If its volume cannot be removed now, `uninstall` finds it. */
export async function forgetFarSide(context: Context, id: string): Promise<void> {
  const address = readLink(context.layout, id)?.address;
  if (address) await (await placeOf(address.settings)).close?.(context, address).catch(() => {});
  removeLink(context.layout, id);
}

/** The ignored files that these sessions have left in a clone, and that exist nowhere else. */
export async function ignoredFilesIn(context: Context, address: Address, ids: string[]): Promise<string[]> {
  try {
    return await (await connect(context, address, PATIENT_MS)).call("ignoredFiles", { ids });
  } finally {
    // A volume can be read only from a container, so one may have been made for this.
    if (isContainer(address.settings) && readLink(context.layout, address.id)?.phase === "gone") {
      await disconnect(address);
      await (await placeOf(address.settings)).close?.(context, address, true);
    }
  }
}

/** Removes the clone, and all that the repository's sessions shared there. */
export async function eraseFarClone(context: Context, address: Address): Promise<void> {
  const place = await placeOf(address.settings);
  if (place.erase) await place.erase(context, address);
  else await (await connect(context, address, PATIENT_MS)).call("erase", {});
  await disconnect(address);
}
