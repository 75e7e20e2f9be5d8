import type { Session } from "../../base/model/session.ts";
import * as actions from "./actions.ts";
import { fileAt } from "./diff-document.ts";
import type { Dashboard, Question } from "./state.ts";

/** `page` is the height of the pane. A binding that gives a text has refused, for that reason. */
type Binding = (dashboard: Dashboard, page: number) => unknown;

const SIDEWAYS_STEP = 20;

const onSelected =
  (action: (dashboard: Dashboard, session: Session) => unknown): Binding =>
  (dashboard) =>
    dashboard.selected && action(dashboard, dashboard.selected);

function scroll({ selection, pane }: Dashboard, rows: number, page: number): void {
  if (!selection) return;
  if (pane === "activity") selection.back = Math.max(0, selection.back - rows);
  else {
    const last = Math.max(selection.top, (selection.diff?.rows.length ?? 0) - page);
    selection.top = Math.max(0, Math.min(selection.top + rows, last));
  }
}

function jumpToFile(dashboard: Dashboard, step: number): void {
  const { selection } = dashboard;
  if (!selection?.diff) return;
  dashboard.pane = "diff";
  const target = fileAt(selection.diff, selection.top) + step;
  // The first file's page begins with the warnings.
  selection.top = target <= 0 ? 0 : (selection.diff.fileStarts[target] ?? selection.top);
}

function shift({ selection }: Dashboard, columns: number): void {
  if (selection) selection.shift = Math.max(0, selection.shift + columns);
}

const MOVES = new Map<string, Binding>([
  ["up", (dashboard) => dashboard.select(dashboard.index - 1)],
  ["down", (dashboard) => dashboard.select(dashboard.index + 1)],
  ["home", (dashboard) => dashboard.select(0)],
  ["end", (dashboard) => dashboard.select(dashboard.sessions.length)],
  ["left", (dashboard) => jumpToFile(dashboard, -1)],
  ["right", (dashboard) => jumpToFile(dashboard, 1)],
  ["pageup", (dashboard, page) => scroll(dashboard, -page, page)],
  ["pagedown", (dashboard, page) => scroll(dashboard, page, page)],
  ["K", (dashboard, page) => scroll(dashboard, -1, page)],
  ["J", (dashboard, page) => scroll(dashboard, 1, page)],
  ["<", (dashboard) => shift(dashboard, -SIDEWAYS_STEP)],
  [">", (dashboard) => shift(dashboard, SIDEWAYS_STEP)],
  [
    "\t",
    (dashboard) => {
      dashboard.pane = dashboard.pane === "diff" ? "activity" : "diff";
      void dashboard.load();
    },
  ],
  ["r", (dashboard) => void dashboard.watcher.refresh()],
  ["q", (dashboard) => dashboard.screen.quit()],
]);

const ACTIONS = new Map<string, Binding>([
  ["n", actions.startAgent],
  ["c", actions.startChat],
  ["a", onSelected(actions.attach)],
  ["m", onSelected(actions.sendFeedback)],
  ["#", onSelected(actions.addComment)],
  ["M", onSelected(actions.sendComments)],
  ["g", onSelected(actions.get)],
  ["s", onSelected(actions.sync)],
  ["x", onSelected(actions.stopAgent)],
  ["d", onSelected(actions.remove)],
  ["u", actions.undo],
]);

const SYNONYMS: Record<string, string> = { k: "up", j: "down", h: "left", l: "right", b: "pageup", " ": "pagedown" };

export const HELP = [
  ["n new", "c chat", "a attach", "m message", "g get", "s sync", "x stop", "d delete", "u undo"],
  ["↑↓ session", "←→ file", "space/b page", "tab pane", "# comment", "M send them", "q quit"],
];

const CONTROL = { c: "\x03", u: "\x15", w: "\x17" };

/** `key` is one character, or the name of a key that has none. */
export function press(dashboard: Dashboard, key: string, page: number): void {
  if (dashboard.question) {
    answer(dashboard, dashboard.question, key);
    return;
  }
  if (dashboard.busy === null) dashboard.messages = [];
  const name = key === CONTROL.c ? "q" : (SYNONYMS[key] ?? key);
  const binding = MOVES.get(name) ?? (dashboard.busy === null ? ACTIONS.get(name) : undefined);
  const refusal = binding?.(dashboard, page);
  if (typeof refusal === "string") dashboard.warn(refusal);
}

/** Pasted text goes into an open question, and is never taken for keys. */
export function paste({ question }: Dashboard, text: string): void {
  if (question?.kind === "text") question.text += text;
}

function answer(dashboard: Dashboard, question: Question, key: string): void {
  if (question.kind === "choice") {
    dashboard.question = null;
    question.choices[key]?.choose();
  } else if (key === "escape" || key === CONTROL.c) {
    dashboard.question = null;
  } else if (key === "\r" || key === "\n") {
    dashboard.question = null;
    if (question.text.trim() !== "") question.submit(question.text.replace(/\r\n?/g, "\n"));
  } else {
    question.text = edited(question.text, key);
  }
}

function edited(text: string, key: string): string {
  if (["\x7f", "\b", "delete"].includes(key)) return [...text].slice(0, -1).join("");
  if (key === CONTROL.u) return "";
  if (key === CONTROL.w) return text.slice(0, text.trimEnd().lastIndexOf(" ") + 1);
  return [...key].length === 1 && key >= " " ? text + key : text;
}
