import { timeOfDay } from "../../base/model/duration.ts";
import type { SessionEvent } from "../../base/model/event.ts";
import type { Style } from "../../base/model/table.ts";
import { eventInWords } from "../../base/model/wording.ts";
import { fileAt, styledRow } from "./diff-document.ts";
import { type Line, wrap } from "./line.ts";
import type { SelectedSession } from "./selection.ts";

export interface Pane {
  /** Where the view stands, for the pane's title. */
  position: string;
  lines: Line[];
}

const MAX_EVENT_LENGTH = 4000;
const CLOCK_WIDTH = "12:00:00 ".length;

const EVENT_STYLES: Partial<Record<SessionEvent["type"], Style>> = {
  refused: "red",
  warning: "yellow",
  message: "bold",
  usage: "dim",
  state: "dim",
  checkpoint: "dim",
};

export function notePane(text: string, width: number): Pane {
  return { position: "", lines: wrap(text, width).map((line) => [{ text: line, style: "dim" }]) };
}

export function diffPane({ diff, problem, top, shift }: SelectedSession, width: number, height: number): Pane {
  if (!diff) return notePane(problem ?? "Reading…", width);
  if (diff.rows.length === 0) return notePane("No changes to integrate.", width);
  const index = fileAt(diff, top);
  const file = diff.files[index];
  const percent = Math.min(100, Math.floor((100 * (top + height)) / diff.rows.length));
  return {
    position: file ? `${percent}%, file ${index + 1} of ${diff.files.length}: ${file.path}` : "",
    lines: diff.rows.slice(top, top + height).map((row) => styledRow(row, shift)),
  };
}

/** Follows the newest event, unless it is scrolled back. */
export function activityPane(selection: SelectedSession, width: number, height: number): Pane {
  if (!selection.events) return notePane("Reading…", width);
  const lines: Line[] = [];
  for (const event of selection.events.toReversed()) {
    if (lines.length >= selection.back + height) break;
    lines.unshift(...eventLines(event, width));
  }
  // Only here, with the text wrapped, is it known how far back there is to go.
  selection.back = Math.min(selection.back, Math.max(0, lines.length - height));
  return {
    position: selection.back > 0 ? `${selection.back} more below` : "",
    lines: lines.slice(0, lines.length - selection.back).slice(-height),
  };
}

function eventLines(event: SessionEvent, width: number): Line[] {
  const clock = `${timeOfDay(event.time)} `;
  const words = eventInWords(event);
  const shown = words.length > MAX_EVENT_LENGTH ? `${words.slice(0, MAX_EVENT_LENGTH)}…` : words;
  const isBrief = event.type === "started" || event.type === "tool";
  return (isBrief ? [shown] : wrap(shown, width - CLOCK_WIDTH)).map((text, index) => [
    { text: index === 0 ? clock : " ".repeat(CLOCK_WIDTH), style: "dim" },
    { text, style: EVENT_STYLES[event.type] },
  ]);
}
