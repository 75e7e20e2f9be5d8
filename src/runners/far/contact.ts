// Each contact with a far side: it does what is left to do there, and notes whether the mirror can be relied on.

import { Unsound } from "../../base/git/side.ts";
import { HarnessError, hint, OutOfReach, toHarnessError } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { headline, printableLine } from "../../base/model/text.ts";
import { isAccessible } from "../../base/system/files.ts";
import { withLock } from "../../base/system/lock.ts";
import { type Context, warnOf } from "../../core/context/context.ts";
import { readJournal } from "../../core/store/journal.ts";
import { type Link, linkLock, linksFolder, readLink, updateLink } from "../../core/store/links.ts";
import { connect, type Far, GLANCE_MS, PATIENT_MS } from "./connection.ts";
import { copyLogs } from "./logs.ts";
import { fetchTheirs, reconcile, writeMirror } from "./mirror.ts";

/** One command looks at a session several times. */
const FRESH_MS = 1500;
const MOST_JOINS = 3;
const lastExchange = new Map<string, number>();
const lastWarning = new WeakMap<object, Set<string>>();

/** One that is missing may well have: its disk may not be mounted, or another host may have answered. */
export const hasFarSide = (link: Link | null): link is Link =>
  link !== null && ["made", "ready", "missing"].includes(link.phase);

const isMissing = ({ layout }: Context, id: string): boolean => readLink(layout, id)?.phase === "missing";

export async function noteTrouble({ layout }: Context, id: string, error: unknown): Promise<void> {
  const { message, hints } = toHarnessError(error);
  await updateLink(layout, id, { trouble: { isOutOfReach: error instanceof OutOfReach, message, hints } });
}

/** Gives the connection, after the stop that an earlier command could not deliver. */
export async function contact(context: Context, { address }: Link, patienceMs: number): Promise<Far> {
  const far = await connect(context, address, patienceMs);
  if (readLink(context.layout, address.id)?.stopWanted) {
    await far.call("stop", { id: address.id });
    await updateLink(context.layout, address.id, { stopWanted: false });
  }
  return far;
}

function explained(record: SessionRecord, error: unknown): unknown {
  if (!(error instanceof Unsound)) return error;
  const why = headline(printableLine(error.message), 500);
  return new HarnessError("refused", `What the runner holds for ${handleOf(record)} was not taken: ${why}`, [
    hint("Look at it there", ["gz-ia", "exec", handleOf(record), "--", "git", "status"]),
  ]);
}

/** Call under the link's lock. */
async function bringIntoStep(context: Context, record: SessionRecord, far: Far | null): Promise<void> {
  for (let joins = 0; joins < MOST_JOINS; joins++) {
    let link = readLink(context.layout, record.id);
    if (link === null) return;
    // Before anything else is fetched.
    link = await writeMirror(context, record, link);
    if (far && hasFarSide(link)) {
      await copyLogs(context, far);
      link = await fetchTheirs(context, far, link);
    }
    if (await reconcile(context, record, link, hasFarSide(link) ? far : null)) return;
  }
  throw new HarnessError("conflict", `The branch of ${handleOf(record)} keeps moving, so its mirror is out of step.`, [
    "The commits of both sides are kept. Try again in a moment.",
  ]);
}

/** Brings both ends into step, or throws why they are not. */
export async function exchangeWithRunner(context: Context, record: SessionRecord, patienceMs: number): Promise<void> {
  const { layout } = context;
  const { id } = record;
  const known = readLink(layout, id);
  // A rewrite that is under way sends its result in when it ends.
  if (known === null || known.phase === "making" || readJournal(layout, id)?.kind === "rewrite") return;
  try {
    if (known.receiving)
      await withLock(linkLock(layout, id), () => writeMirror(context, record, readLink(layout, id) ?? known));
    // Before the lock, so that nobody waits behind a runner that does not answer.
    const far = hasFarSide(known) ? await contact(context, known, patienceMs) : null;
    await withLock(linkLock(layout, id), () => bringIntoStep(context, record, far));
    if (isMissing(context, id)) {
      throw new HarnessError("failed", `Runner ${known.address.runner} does not have session ${handleOf(record)}.`, [
        "If its disk is not mounted or another host has answered, mend that before you run anything in the session.",
      ]);
    }
    await updateLink(layout, id, { trouble: null });
  } catch (error) {
    await noteTrouble(context, id, explained(record, error));
    throw explained(record, error);
  } finally {
    lastExchange.set(id, Date.now());
  }
}

/** Says a thing once for each caller, however many of its sessions it concerns. */
export function warnOnce(context: Context, error: unknown, consequence: string): void {
  const { message, advice } = toHarnessError(error);
  const told = lastWarning.get(context.layout) ?? new Set();
  if (!told.has(message)) warnOf(context, { message, hints: [consequence, ...advice] });
  else if (!told.has(consequence)) context.notify({ level: "info", message: consequence });
  lastWarning.set(context.layout, told.add(message).add(consequence));
}

/** The developer may need a shell there to mend what the gate refused, so that does not stand in the way. */
export async function exchangeBeforeStart(context: Context, record: SessionRecord): Promise<void> {
  await exchangeWithRunner(context, record, PATIENT_MS).catch((error) => {
    if (error instanceof OutOfReach || error.code === "conflict") throw error;
    const consequence = isMissing(context, record.id) ? "It is made anew from the mirror." : "The mirror is behind.";
    warnOnce(context, error, consequence);
  });
}

/** Only warns of trouble, which must not keep the mirror from being read, integrated or deleted. */
export async function tryExchangeWithRunner(context: Context, record: SessionRecord, isLook: boolean): Promise<void> {
  // A caller in a sandbox can write nothing here, and has no business with the developer's runners.
  if (!isAccessible(linksFolder(context.layout), "write")) return;
  if (isLook && Date.now() - (lastExchange.get(record.id) ?? 0) < FRESH_MS) return;
  await exchangeWithRunner(context, record, GLANCE_MS).catch((error) =>
    warnOnce(context, error, "This is its work as it was last mirrored."),
  );
}
