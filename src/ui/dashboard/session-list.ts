import { dollars } from "../../base/model/attention.ts";
import { now } from "../../base/model/clock.ts";
import { handleOf, type Session, type SessionState } from "../../base/model/session.ts";
import { headline } from "../../base/model/text.ts";
import { ageOf, cannotMerge, mergeInWords } from "../../base/model/wording.ts";
import { cell, type Line, type TextStyle } from "./line.ts";

interface Column {
  title: string;
  width: number;
  /** The narrowest window that has room for it. */
  from?: number;
  /** It is left out while it has nothing in it. */
  isOptional?: true;
  text(session: Session): string;
  style?(session: Session): TextStyle;
}

const STATE_STYLES: Partial<Record<SessionState, TextStyle>> = {
  working: { color: "cyan" },
  waiting: { color: "yellow", bold: true, inverse: true },
  paused: { color: "yellow" },
  queued: { dimColor: true },
  done: { color: "green" },
  failed: { color: "red" },
  integrated: { dimColor: true },
};

const compact = (count: number): string => (count < 10_000 ? String(count) : `${Math.round(count / 1000)}k`);

const COLUMNS: Column[] = [
  { title: "AGENT", width: 8, from: 76, text: ({ provider }) => provider ?? "-" },
  {
    title: "RUNNER",
    width: 8,
    from: 60,
    isOptional: true,
    text: ({ runner }) => runner ?? "",
    style: ({ runnerProblem }) => (runnerProblem ? { color: "red" } : {}),
  },
  {
    title: "STATE",
    width: 11,
    text: ({ state }) => (state === "waiting" ? "NEEDS INPUT" : state),
    style: ({ state }) => STATE_STYLES[state] ?? {},
  },
  {
    title: "WHY",
    width: 11,
    from: 60,
    isOptional: true,
    text: ({ stopReason, heldBy }) => heldBy ?? (stopReason === "killed" ? "" : (stopReason ?? "")),
  },
  {
    title: "CHECK",
    width: 8,
    from: 50,
    isOptional: true,
    text: ({ check }) => check?.status ?? "",
    style: ({ check }) => ({
      color: check?.status === "passed" ? "green" : check?.status === "failed" ? "red" : undefined,
    }),
  },
  { title: "COST", width: 7, from: 70, isOptional: true, text: ({ costUsd }) => dollars(costUsd) },
  { title: "AGE", width: 3, from: 66, text: ({ createdAt }) => ageOf(createdAt, now()) },
  { title: "FILES", width: 5, from: 60, text: ({ change }) => (change?.files ? compact(change.files) : "") },
  {
    title: "LINES",
    width: 11,
    from: 50,
    text: ({ change }) => (change?.files ? `+${compact(change.additions)} -${compact(change.deletions)}` : ""),
  },
  { title: "BEHIND", width: 6, from: 80, text: ({ change }) => (change?.behind ? compact(change.behind) : "") },
  {
    title: "MERGE",
    width: 12,
    text: mergeInWords,
    style: (session) => (cannotMerge(session) ? { color: "red" } : {}),
  },
];

/** The column titles, and the `height` sessions round the selected one. */
export function sessionList(sessions: Session[], selected: number, width: number, height: number): Line[] {
  const optional = COLUMNS.filter(
    ({ isOptional, from = 0, text }) => isOptional && width >= from && sessions.some((session) => text(session)),
  );
  const room = width - optional.reduce((sum, column) => sum + column.width + 1, 0);
  const columns = COLUMNS.filter((column) =>
    column.isOptional ? optional.includes(column) : (column.from ?? room) <= room,
  );
  const nameWidth = Math.max(8, width - 2 - columns.reduce((sum, column) => sum + column.width + 1, 0));
  const titles = [cell("SESSION", nameWidth), ...columns.map((column) => cell(column.title, column.width))];
  const first = Math.max(0, Math.min(selected - Math.floor(height / 2), sessions.length - height));
  const rows = sessions.slice(first, first + height).map((session, offset): Line => {
    const isSelected = first + offset === selected;
    const label = `${handleOf(session)} ${nameWidth > 30 || !session.name ? headline(session.task ?? "", 200) : ""}`;
    return [
      { text: `${isSelected ? ">" : " "} ${cell(label.trimEnd(), nameWidth)}`, bold: isSelected },
      ...columns.flatMap((column) => [
        { text: " " },
        { text: cell(column.text(session), column.width), ...column.style?.(session) },
      ]),
    ];
  });
  return [[{ text: `  ${titles.join(" ")}`, dimColor: true }], ...rows];
}
