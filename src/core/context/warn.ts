import { type Hint, hintLines } from "../../base/model/hint.ts";
import { appendEvent } from "../store/events.ts";
import type { Context } from "./context.ts";

/** A `HarnessError` is one too. */
interface Warning {
  message: string;
  hints?: Hint[];
  advice?: Hint[];
}

export function warnOf({ notify }: Context, { message, hints = [], advice = hints }: Warning): void {
  notify({ level: "warning", message, hints: hintLines(advice), advice });
}

/** Also leaves it in the session's events, since nobody may be watching. */
export function warnInSession(context: Context, id: string, warning: Warning): void {
  appendEvent(context.layout, id, { type: "warning", message: warning.message, hints: hintLines(warning.hints ?? []) });
  warnOf(context, warning);
}
