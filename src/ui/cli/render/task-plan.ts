import type { ListPart, TaskPlan } from "../../../base/model/task-list.ts";
import { headline, listOf, plural, printableLine } from "../../../base/model/text.ts";

const MOST_SHOWN = 50;

function taskLines(tasks: TaskPlan["tasks"]): string[] {
  const width = Math.min(32, Math.max(...tasks.map(({ name }) => name.length)));
  return tasks.map(({ name, title, follows }) => {
    const after = follows.length > 0 ? ` (after ${listOf(follows)})` : "";
    return printableLine(`  ${name.padEnd(width)}  ${title === name ? "" : headline(title)}${after}`).trimEnd();
  });
}

function partLine({ origin, line, lastLine, title }: ListPart, what: string): string {
  return printableLine(`  ${origin}${lastLine > line ? `-${lastLine}` : ""}: ${headline(title, 50)} (${what})`);
}

/** For `--dry-run`. */
export function planLines({ tasks, passedOver, context }: TaskPlan): string[] {
  const section = (title: string, lines: string[]): string[] => (lines.length > 0 ? ["", title, ...lines] : []);
  return [
    tasks.length > 0 ? `Would start ${plural(tasks.length, "task")}:` : "There is nothing new to start.",
    ...taskLines(tasks),
    ...section(
      "Context:",
      context.map((part) => partLine(part, `for ${plural(part.tasks, "task")}`)),
    ),
    ...section(
      "Passed over:",
      passedOver.map((part) => partLine(part, part.why)),
    ),
  ];
}

export function startedLines({ tasks, passedOver }: TaskPlan): string[] {
  const { length } = passedOver.filter(({ isItem }) => isItem);
  return [
    tasks.length > 0 ? `Started ${plural(tasks.length, "task")}:` : "There is nothing new to start.",
    ...taskLines(tasks.slice(0, MOST_SHOWN)),
    ...(tasks.length > MOST_SHOWN ? [`  and ${tasks.length - MOST_SHOWN} more`] : []),
    ...(length > 0 ? [`${plural(length, "item")} passed over. --dry-run says why.`] : []),
  ];
}
