import { type Hint, hintText } from "../../base/model/error.ts";
import { handleOf, type Session } from "../../base/model/session.ts";

const KEYS: Record<string, string> = { attach: "a", send: "m", get: "g", sync: "s", kill: "x", delete: "d" };

/** Names the key where one does just what a hint's command does to the selected session. */
export function hintsOnScreen(hints: Hint[], selected: Session | undefined): string[] {
  const asKey = ([program, name = "", handle, ...flags]: string[]): string | undefined => {
    const isOnSelected = program === "gz-ia" && selected && handle === handleOf(selected) && flags.length === 0;
    return isOnSelected && KEYS[name] ? `press ${KEYS[name]}` : undefined;
  };
  return hints.map((next) => hintText(next, asKey));
}
