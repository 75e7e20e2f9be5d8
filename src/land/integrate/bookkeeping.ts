import type { Integration } from "../../base/model/record.ts";
import type { Context } from "../../core/context/context.ts";
import { appendEvent } from "../../core/store/events.ts";
import { logStep } from "../../core/store/history.ts";
import type { MoveStep } from "../../core/store/journal.ts";
import { changeState } from "../../core/store/lifecycle.ts";
import { findRecord, updateRecord } from "../../core/store/records.ts";

const without = (integrations: Integration[], { commit, onto, into }: Integration): Integration[] =>
  integrations.filter((other) => other.commit !== commit || other.onto !== onto || other.into !== into);

/** Writes down one step of a move that has happened, in the session's record and in the log. Safe to repeat. */
export async function recordStep({ layout }: Context, { id, cause, effect, snapshot }: MoveStep): Promise<void> {
  const record = findRecord(layout, id)?.record;
  const [gained, lost] = [effect.after.integration, effect.before.integration];
  if (record && gained) {
    await updateRecord(layout, id, ({ integrations, undone }) => ({
      integrations: [...without(integrations, gained), gained],
      undone: without(undone, gained),
    }));
    const isWhole = gained.landed !== null && !gained.partial && gained.into === undefined;
    if (isWhole) await changeState(layout, id, { type: "landed" });
    appendEvent(layout, id, { type: "integrated", commit: gained.landed, snapshot: snapshot ?? gained.tree });
  }
  if (record && lost) {
    await updateRecord(layout, id, ({ integrations, undone }) => ({
      integrations: without(integrations, lost),
      undone: [...without(undone, lost), lost],
    }));
    await changeState(layout, id, { type: "unlanded" });
    appendEvent(layout, id, { type: "undone", what: "get" });
  }
  await logStep(layout, cause, record ?? { id, name: null }, effect);
}
