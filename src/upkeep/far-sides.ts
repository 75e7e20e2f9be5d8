// What is left to do on runners: stops that were not delivered, and space that was not freed.

import { HarnessError, hint, toHarnessError } from "../base/model/error.ts";
import { hasWorktree, type SessionRecord } from "../base/model/record.ts";
import { type Address, isContainer } from "../base/model/runner.ts";
import { listOf, printableLine } from "../base/model/text.ts";
import { type Context, warnOf } from "../core/context/context.ts";
import { withSessionLock } from "../core/context/locks.ts";
import { listLinks, readLink, updateLink } from "../core/store/links.ts";
import { findRecord } from "../core/store/records.ts";
import { knownClones } from "../runners/far/address.ts";
import { GLANCE_MS } from "../runners/far/connection.ts";
import { contact } from "../runners/far/contact.ts";
import { eraseFarClone, ignoredFilesIn, releaseFarSide } from "../runners/far/release.ts";

/** One attempt at each. What fails is left for the next time. */
export async function retryOnRunners(context: Context): Promise<void> {
  const { layout } = context;
  for (const link of listLinks(layout)) {
    const { id } = link.address;
    if (link.stopWanted) await contact(context, link, GLANCE_MS).catch(() => {});
    if (link.leaving === null) continue;
    await withSessionLock(context, id, async () => {
      const [record, leaving] = [findRecord(layout, id)?.record, readLink(layout, id)?.leaving];
      if (record && hasWorktree(record)) await updateLink(layout, id, { leaving: null });
      else if (leaving) await releaseFarSide(context, id, leaving);
    });
  }
}

/** For `uninstall`, which would forget where such work is. */
export async function refuseToStrandWork(context: Context): Promise<void> {
  await retryOnRunners(context);
  const stranded = listLinks(context.layout).filter(({ trouble, leaving }) => trouble && leaving !== "discard");
  if (stranded.length === 0) return;
  const ids = listOf(stranded.map(({ address }) => address.id));
  const trouble = stranded[0]?.trouble;
  throw new HarnessError("refused", `Sessions ${ids} may have work on a runner. ${trouble?.message}`, [
    ...(trouble?.isOutOfReach ? ["Try again when it can be reached."] : (trouble?.hints ?? [])),
    hint("Or give that work up, and erase it for good if the runner answers", ["gz-ia", "uninstall", "--force"]),
  ]);
}

/** Each clone that these sessions may have files in, with their ids. A container has a clone of its own. */
function clonesOf({ layout }: Context, records: SessionRecord[]): [Address, string[]][] {
  const ids = ({ runner }: Address): string[] =>
    records.flatMap((record) => (record.runner?.name === runner ? record.id : []));
  const shared = knownClones(layout).filter(({ settings }) => !isContainer(settings));
  const own = records
    .flatMap(({ id }) => readLink(layout, id)?.address ?? [])
    .filter(({ settings }) => isContainer(settings));
  return [
    ...shared.map((clone): [Address, string[]] => [clone, ids(clone)]),
    ...own.map((clone): [Address, string[]] => [clone, [clone.id]]),
  ];
}

/** For `uninstall`. Ignored files never come to the mirror, so each runner is asked. */
export async function ignoredFilesOnRunners(context: Context, records: SessionRecord[]): Promise<string[]> {
  const files: string[] = [];
  for (const [clone, ids] of clonesOf(context, records)) {
    if (ids.length === 0) continue;
    const paths = await ignoredFilesIn(context, clone, ids).catch((error) => {
      const message = `Sessions ${listOf(ids)} may have ignored files on a runner. ${toHarnessError(error).message}`;
      throw new HarnessError("refused", message, [
        "Try again when it can be reached.",
        hint("Or give them up for good", ["gz-ia", "uninstall", "--force"]),
      ]);
    });
    files.push(...paths.map((path) => `${clone.runner}:${printableLine(path)}`));
  }
  return [...new Set(files)];
}

export async function eraseClones(context: Context): Promise<void> {
  for (const address of knownClones(context.layout)) {
    await eraseFarClone(context, address).catch((error) =>
      warnOf(context, {
        message: `The clone on runner ${address.runner} stays. ${toHarnessError(error).message}`,
        hints: [`It is named ${address.repository}, in gz-ia's folder there.`],
      }),
    );
  }
}
