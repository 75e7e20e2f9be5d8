import { basename } from "node:path";
import { checkAndCostTotals } from "../../base/model/attention.ts";
import { handleOf, type Session } from "../../base/model/session.ts";
import { SESSION_COLUMNS } from "../../base/model/session-columns.ts";
import { type Column, layOut, type Span } from "../../base/model/table.ts";
import { headline, listOf, plural } from "../../base/model/text.ts";
import { HELP } from "./keys.ts";
import { clipLine, type Line, RULER, widthOf, wrap } from "./line.ts";
import { activityPane, diffPane, notePane, type Pane } from "./panes.ts";
import type { Dashboard, Question } from "./state.ts";

interface Frame {
  lines: Line[];
  /** The height of the pane. */
  page: number;
}

const TONES = { good: "green", warning: "yellow", error: "red" } as const;
const MAX_QUESTION_ROWS = 4;
const NO_SESSIONS =
  "No sessions yet. Press n to give an agent a task, or c to chat with one.\nEach works in a git worktree of its own.";

/** The whole screen, as exactly `height` lines of at most `width` columns. */
export function composeFrame(dashboard: Dashboard, width: number, height: number): Frame {
  const { sessions, index } = dashboard;
  const listHeight = Math.max(1, Math.floor(height / 3) - 1);
  const list = sessions.length > 0 ? sessionList(sessions, index, width, listHeight) : [];
  const head = [summary(dashboard, sessions.length > listHeight), ...list];
  const keys = help(dashboard, width);
  const foot = [...shortened(status(dashboard, width), height - head.length - keys.length - 3), ...keys];
  const page = Math.max(1, height - head.length - foot.length - 2);
  const { position, lines } = paneOf(dashboard, width, page);
  const pane = Array.from({ length: page }, (_, row) => lines[row] ?? []);
  const all = [...head, rule(paneTitle(dashboard, position), width), ...pane, rule([], width), ...foot];
  return { lines: all.slice(0, height).map((line) => clipLine(line, width)), page };
}

/** The column titles, and the `height` sessions round the selected one. */
function sessionList(sessions: Session[], selected: number, width: number, height: number): Line[] {
  const name: Column<Session> = {
    title: "SESSION",
    text: (session) => `${handleOf(session)} ${headline(session.task ?? "", 200)}`,
    shrinksTo: 16,
    style: (session) => (session === sessions[selected] ? "bold" : undefined),
  };
  const [titles = [], ...rows] = layOut(sessions, [name, ...SESSION_COLUMNS], width - 2, RULER);
  const marked = rows.map((row, index): Line => [{ text: index === selected ? "> " : "  ", style: "bold" }, ...row]);
  const first = Math.max(0, Math.min(selected - Math.floor(height / 2), sessions.length - height));
  return [[{ text: "  " }, ...titles], ...marked.slice(first, first + height)];
}

/** A long message loses its middle, because the cause comes first and the advice last. */
function shortened(lines: Line[], room: number): Line[] {
  if (lines.length <= room || room < 3) return lines.slice(0, Math.max(1, room));
  const start = Math.floor(room / 3);
  return [...lines.slice(0, start), [{ text: "…", style: "dim" }], ...lines.slice(start + 1 - room)];
}

function summary({ harness, sessions, index }: Dashboard, scrolls: boolean): Line {
  const count = (state: string): number => sessions.filter((session) => session.state === state).length;
  const [working, waiting] = [count("working"), count("waiting")];
  return [
    { text: `gz-ia  ${headline(basename(harness.root), 20)}  `, style: "bold" },
    { text: `${scrolls ? `${index + 1} of ` : ""}${plural(sessions.length, "session")}` },
    { text: working > 0 ? `, ${working} working` : "" },
    { text: waiting > 0 ? `, ${waiting} waiting for input` : "", style: ["yellow", "bold"] },
    ...["paused", "queued"].map((state) => ({ text: count(state) > 0 ? `, ${count(state)} ${state}` : "" })),
    ...checkAndCostTotals(sessions).map((total) => ({ text: `; ${total}` })),
  ];
}

function paneOf({ selection, pane, watcher }: Dashboard, width: number, height: number): Pane {
  if (!selection) return notePane(watcher.sessions ? NO_SESSIONS : "Reading…", width);
  return (pane === "diff" ? diffPane : activityPane)(selection, width, height);
}

function paneTitle({ selection, pane }: Dashboard, position: string): Line {
  if (!selection) return [];
  const tab = (name: string): Span =>
    name.toLowerCase() === pane ? { text: `[${name}]`, style: "bold" } : { text: ` ${name} `, style: "dim" };
  return [{ text: "─ ", style: "dim" }, tab("Diff"), tab("Activity"), { text: position ? ` ${position} ` : " " }];
}

function rule(title: Line, width: number): Line {
  const clipped = clipLine(title, width);
  return [...clipped, { text: "─".repeat(Math.max(0, width - widthOf(clipped))), style: "dim" }];
}

function status({ question, busy, output, messages, selected, watcher }: Dashboard, width: number): Line[] {
  if (question) return questionLines(question, width);
  const lastOutput: Span = { text: ` ${output.at(-1) ?? ""}`, style: "dim" };
  if (busy !== null) return [[{ text: `${busy}…`, style: "cyan" }, lastOutput]];
  const shown = watcher.problem === null ? messages : [...messages, { text: watcher.problem, tone: "error" as const }];
  if (shown.length === 0) return [[{ text: selected ? nextStep(selected) : "" }]];
  return shown.flatMap(({ text, tone }) => wrap(text, width).map((line) => [{ text: line, style: TONES[tone] }]));
}

function questionLines(question: Question, width: number): Line[] {
  if (question.kind === "choice") return wrap(question.label, width).map((text) => [{ text, style: "bold" }]);
  const visible = question.text.slice(-width * MAX_QUESTION_ROWS);
  return wrap(`${question.label}: ${visible}█`, width)
    .slice(-MAX_QUESTION_ROWS)
    .map((text) => [{ text }]);
}

function nextStep(session: Session): string {
  const { state, needs, change, problem, runnerProblem, task, provider, question, waitingFor, landsAfter } = session;
  const orSend = provider === null ? "" : ", m sends its agent a message";
  if (problem) return problem;
  if (runnerProblem) return runnerProblem;
  if (question) return `m answers its question: ${headline(question, 200)}`;
  if (state === "waiting") return "Waiting for input: a attaches, m sends a message.";
  if (state === "working") return `Working on: ${headline(task ?? "a chat", 200)}`;
  if (needs && needs.kind !== "review" && needs.kind !== "conflict")
    return `${headline(needs.text.replaceAll("\n", " "), 200)} (tab shows its activity${orSend})`;
  if (waitingFor) return `Waits for ${waitingFor}.`;
  if (landsAfter) return `Integrate ${listOf(landsAfter)} first.`;
  if (change?.refusal && change.conflicts.length === 0) return change.refusal;
  if (change?.merge === "conflicts") return `s syncs it, to resolve the conflicts in ${listOf(change.conflicts)}.`;
  if (change?.merge === "integrated") return "Integrated: d deletes the session.";
  if (change?.merge === "clean") return `Merges cleanly: g integrates it${orSend}.`;
  return change || state === "no-changes" ? "No changes: d deletes the session." : "";
}

function help({ question }: Dashboard, width: number): Line[] {
  const choices = Object.entries(question?.kind === "choice" ? question.choices : {});
  const answers = question?.kind === "text" ? ["enter send"] : choices.map(([key, { label }]) => `${key} ${label}`);
  const groups = question ? [[...answers, "esc cancel"], []] : HELP;
  return groups.flatMap((entries) => {
    const lines: Line[] = [[]];
    for (const entry of entries) {
      if (widthOf(lines.at(-1) ?? []) + entry.length > width) lines.push([]);
      const split = entry.indexOf(" ");
      lines
        .at(-1)
        ?.push({ text: entry.slice(0, split), style: "bold" }, { text: `${entry.slice(split)}  `, style: "dim" });
    }
    return lines;
  });
}
