import type { Head } from "../../base/git/refs.ts";
import type { Integration, SessionRecord } from "../../base/model/record.ts";
import { isRunning } from "../../base/model/session.ts";
import type { Context } from "../../core/context/context.ts";
import type { BaseEffect } from "../../core/store/effects.ts";
import { appendEvent } from "../../core/store/events.ts";
import { logStep } from "../../core/store/history.ts";
import { effectOfFormat1Get } from "../../core/store/history-format-1.ts";
import type { BaseIntent, JournalStamp, UndoPurpose } from "../../core/store/journal.ts";
import { findRecord, updateRecord } from "../../core/store/records.ts";
import { keyOf } from "../../core/store/step.ts";

const isSame = (one: Integration, other: Integration): boolean =>
  one.commit === other.commit && one.onto === other.onto && one.into === other.into;

const without = (integrations: Integration[], unwanted: Integration): Integration[] =>
  integrations.filter((other) => !isSame(other, unwanted));

function delivered(record: SessionRecord, integration: Integration): Partial<SessionRecord> {
  const isWhole = integration.landed !== null && !integration.partial && integration.into === undefined;
  return {
    integrations: [...without(record.integrations, integration), integration],
    undone: without(record.undone, integration),
    state: isWhole && !isRunning(record) ? "integrated" : record.state,
  };
}

function withdrawn(record: SessionRecord, integration: Integration): Partial<SessionRecord> {
  return {
    integrations: without(record.integrations, integration),
    undone: [...without(record.undone, integration), integration],
    state: record.state === "integrated" ? "done" : record.state,
  };
}

/** What a move that has landed did, and for which operation. */
function stepOf(entry: BaseIntent & JournalStamp, now: Head): Omit<UndoPurpose, "kind"> {
  const { purpose, ref, head, fromTree, toTree, key } = entry;
  if (purpose.kind === "get") {
    const { id, batch, commits, integration } = purpose;
    const after = commits
      ? { commit: now.commit, tree: now.tree, integration: { ...integration, landed: now.commit } }
      : { commit: head, tree: toTree, integration: { ...integration, landed: null } };
    const effect: BaseEffect = { type: "base", ref, before: { commit: head, tree: fromTree }, after };
    return { id, cause: { operation: batch, kind: "get" }, effect };
  }
  if ("effect" in purpose) return purpose;
  const { id, batch } = purpose.entry;
  const get = effectOfFormat1Get(purpose.entry);
  const origin = keyOf({ operation: batch, session: id, effect: get });
  return {
    id,
    cause: { operation: key.slice(-8), kind: "undo", undoes: batch, origin },
    effect: { ...get, before: get.after, after: { commit: get.before.commit, tree: toTree } },
  };
}

/** Writes down a move of the base that has landed. Safe to repeat. */
export function recordBaseMove(context: Context, entry: BaseIntent & JournalStamp, now: Head): Promise<void> {
  return recordStep(context, stepOf(entry, now), entry.purpose.kind === "get" ? entry.purpose.snapshot : undefined);
}

export async function recordStep(
  { layout }: Context,
  { id, cause, effect }: Omit<UndoPurpose, "kind">,
  snapshot?: string,
): Promise<void> {
  const record = findRecord(layout, id)?.record;
  const [gained, lost] = [effect.after.integration, effect.before.integration];
  if (record && gained) {
    await updateRecord(layout, id, (current) => delivered(current, gained));
    appendEvent(layout, id, { type: "integrated", commit: gained.landed, snapshot: snapshot ?? gained.tree });
  }
  if (record && lost) {
    await updateRecord(layout, id, (current) => withdrawn(current, lost));
    appendEvent(layout, id, { type: "undone", what: "get" });
  }
  await logStep(layout, cause, record ?? { id, name: null }, effect);
}
