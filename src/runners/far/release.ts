import { isSameState } from "../../base/git/shared-state.ts";
import { hint } from "../../base/model/hint.ts";
import type { Address } from "../../base/model/runner.ts";
import { isContainer } from "../../base/model/runner.ts";
import { randomId } from "../../base/system/files.ts";
import { withLock } from "../../base/system/lock.ts";
import type { Context } from "../../core/context/context.ts";
import { warnOf } from "../../core/context/warn.ts";
import type { Layout } from "../../core/store/layout.ts";
import { type Link, linkLock, listLinks, readLink, removeLink, updateLink } from "../../core/store/links.ts";
import { recordIds } from "../../core/store/records.ts";
import { trashIds } from "../../core/store/trash.ts";
import { cloneOf } from "./address.ts";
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
  if (known.phase !== "gone") {
    // A container in which gz-ia could never start has nothing to ask about, and must still be removed.
    const far = await contact(context, known, GLANCE_MS).catch((error) => {
      if (keepsWork || !isContainer(address.settings)) throw error;
    });
    if (far && keepsWork && hasFarSide(known)) await fetchTheirs(context, far, known);
    await far?.call("release", { id, kept: keptIds(layout) });
    if (isContainer(address.settings)) await disconnect(address);
  }
  await (await placeOf(address.settings)).close?.(context, address);
  const link = readLink(layout, id);
  if (!keepsWork || !link) return removeLink(layout, id);
  // It may turn up again, and then `restore` gives its work.
  if (link.phase === "missing") return updateLink(layout, id, { leaving: null, run: null, trouble: null });
  const isMirrored = isSameState(link.theirs, link.agreed) && !link.receiving;
  // Only the link tells a restored session that it holds more than its mirror shows.
  if (isMirrored && link.otherWork.length === 0) return removeLink(layout, id);
  await updateLink(layout, id, {
    phase: "gone",
    leaving: null,
    run: null,
    trouble: null,
    unfinished: null,
  });
  if (isMirrored) return;
  warnOf(context, {
    message: `Deleted session ${id} had work on runner ${address.runner} that its mirror lacked. That is now kept with it.`,
    hints: [hint("Bring both back", ["gz-ia", "restore", id])],
  });
}

/** Frees a removed session's far side, after fetching all its work. If that fails, it stays owed. Safe to repeat. */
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

/** The ignored files that these sessions have left in a clone, and that exist nowhere else. */
export async function ignoredFilesIn(context: Context, clone: Address, ids: string[]): Promise<string[]> {
  const inUse = listLinks(context.layout).find(
    (link) => link.phase === "ready" && cloneOf(link.address) === cloneOf(clone),
  );
  // A volume can be read only from a container, so one may have to be made for this.
  const address = inUse?.address ?? { ...clone, id: randomId() };
  try {
    return await (await connect(context, address, PATIENT_MS)).call("ignoredFiles", { ids });
  } finally {
    if (!inUse && isContainer(address.settings)) {
      await disconnect(address);
      await (await placeOf(address.settings)).close?.(context, address);
    }
  }
}

/** Removes the clone, and all that the repository's sessions shared there. */
export async function eraseClone(context: Context, address: Address): Promise<void> {
  const place = await placeOf(address.settings);
  if (place.erase) await place.erase(context, address);
  else await (await connect(context, address, PATIENT_MS)).call("erase", {});
  await disconnect(address);
}
