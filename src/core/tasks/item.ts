import { HarnessError } from "../../base/model/error.ts";
import type { AgentOptions } from "../../base/model/start.ts";
import type { ListPart, TaskPlan } from "../../base/model/task-list.ts";

/** An entry of a list, whether or not it is still to be done. */
export interface Item extends ListPart {
  file: string;
  /** What its session is called, unless that is taken. */
  name: string;
  /** Its author chose the name, so it must be the only one of that name. */
  isNamed: boolean;
  /** What it is known by on another day. It stays the same when the item is moved or ticked. */
  wording: string;
  /** The headings and items above it, which tell apart two of the same wording. */
  place: string;
  /** Null for a task. */
  closed: Closed | null;
  prompt: string;
  settings: Pick<AgentOptions, "provider" | "model" | "agent" | "check">;
  /** The tasks of the same list that come before it. */
  follows: Item[];
  /** What it says that it comes after. Reading a list leaves only those that name none of its items. */
  after: Reference[];
}

export interface Closed {
  why: string;
  /** Its work exists, so what comes after it can start. */
  isDone: boolean;
}

export interface Reference {
  name: string;
  origin: string;
  /** It may be plain words, or a task that has been archived. If it names nothing, that is only a warning. */
  isLoose: boolean;
}

export interface List extends Omit<TaskPlan, "tasks" | "context"> {
  items: Item[];
  /** Each part with the tasks that are given it. */
  context: { part: ListPart; tasks: Item[] }[];
}

export const at = (file: string, index: number): string => `${file}, line ${index + 1}`;

export const fault = (origin: string, what: string, fix: string): HarnessError =>
  new HarnessError("usage", `${origin}: ${what}.`, [fix]);

export const tooMany = (origin: string): HarnessError =>
  fault(origin, "there are more than 1,000 tasks", "Hand them in as several smaller sets.");

export const wordsOf = (text: string): string[] =>
  text
    .normalize()
    .toLowerCase()
    .replace(/['’]/g, "")
    .match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];

const NAME_LENGTH = 28;
const FILLER = /^(an?|the|to|of|in|on|for|and|or|with|from|when|that|by|as|at|is)$/;

/** The first words of a title, as something that can be typed: "Fix the login page" gives `fix-login-page`. */
export function nameFrom(title: string): string {
  const all = wordsOf(title.replace(/^#?[\d.]+\s+(?=\S)/, ""));
  const [first = "task", ...rest] = all.filter(
    (word, index) => index === 0 || index === all.length - 1 || !FILLER.test(word),
  );
  let name = [...first].slice(0, NAME_LENGTH).join("");
  for (const word of rest) {
    // A verb alone says too little.
    if (name.length + word.length >= (name.includes("-") ? NAME_LENGTH : 2 * NAME_LENGTH)) break;
    name += `-${word}`;
  }
  return name;
}
