// What the words and marks of a title say.

import { type Closed, wordsOf } from "./item.ts";

const BOX = /^\[ *([^\s\]]\ufe0f?)? *\](?![([:])\s*/u;
const ID = /^(?:\*\*|\[)?(T-?\d+[a-z]?)\b(?:\*\*|\])?:?\s*/;
const ORDER = /\s*\((?:after|depends on):?\s+([^()]{1,500})\)/gi;

const DONE =
  /^(recently |already )?(done|completed?|finished|shipped)( (items|tasks|work))?( (today|yesterday|so far|(this|last) \w+|(on |in )?[\d ]+))?$/;
/** How a title with no box is marked: `DONE: x`, `x - DONE`, `x (done)` or `x ✅`. */
const MARKED_DONE =
  /^[*_]*DONE\b|[-–—:] [*_]*(DONE|COMPLETED?)[*_]*$|[([]([Dd]one|DONE|[Cc]ompleted?)[)\]]$|[✓✔✅]\ufe0f?$/u;
const DROPPED =
  /^(cancell?ed|wont ?(do|fix)|dropped|rejected|archived?|out of scope|blocked|on hold|deferred|postponed|someday( maybe)?|not (doing|now|planned))( (items|tasks))?$/;
const NOTES =
  /^(\w+ )?(rules|conventions|guidelines)( for .*)?$|^(general |important )?(notes?|context|background|overview|learnings|log)$/;
const GROUP =
  /^(to ?dos?|tasks|bugs|features|backlog|ideas|chores|tonight|next|later|(\w+ )?priority( \w+)?|(fix )?plan)( list)?$/;
const PHASE =
  /^(?:final phase|(?:phase|stage|step|wave|milestone) (\d+(?: \d+)?|[ivx]+|[a-z]|one|two|three|four|five))(?: |$)/;
const VERB =
  /^(add|fix|implement|remove|delete|rename|refactor|create|write|rewrite|migrate|upgrade|update|replace|make|improve|move|convert) /;

export const hasBox = (title: string): boolean => BOX.test(title);
export const withoutBox = (title: string): string => title.replace(BOX, "");

/** Null for a title that is open, or has no mark at all. */
export function closedBy(title: string): Closed | null {
  const mark = BOX.exec(title)?.[1];
  const rest = withoutBox(title).replace(ID, "");
  if (/^[*_]*~~/.test(rest)) return { why: "it is struck out", isDone: false };
  if (/^[xX✓✔✅]/u.test(mark ?? "") || /^[✓✔✅]/u.test(rest)) return { why: "it is ticked", isDone: true };
  if (!hasBox(title) && MARKED_DONE.test(rest.trimEnd())) return { why: "it is marked as done", isDone: true };
  return mark === undefined ? null : { why: `its box holds "${mark}", and only an empty one is open`, isDone: false };
}

/** spec-kit numbers its tasks: `T001`. */
export const idOf = (title: string): string | undefined => ID.exec(withoutBox(title))?.[1];

/** spec-kit marks the tasks that need not wait for their neighbours. */
export const isParallel = (title: string): boolean => idOf(title) !== undefined && title.includes("[P]");

/** The names in `(after api)` and `(depends on T001, T002)`. */
export const namesAfter = (text: string): string[] =>
  [...text.matchAll(ORDER)].map(([, names = ""]) => names.replace(/[`*"]/g, "").trim());

export const plainTitle = (title: string): string =>
  withoutBox(title)
    .replace(ORDER, "")
    .replace(/\[([^[\]]+)\]\([^()]*\)|\*\*/g, "$1")
    .trim();

/** The same for a text that has been ticked, renumbered, wrapped anew or put after another task. */
export const wordingOf = (text: string): string =>
  withoutBox(text.replace(/^#+\s*/, ""))
    .replace(ID, "")
    .replace(ORDER, "")
    .replace(/\[[ xX]\]/g, "")
    .replace(/\s+/g, " ")
    .trim()
    .normalize();

const gist = (heading: string): string => wordsOf(heading.replace(/\([^()]*\)/g, "")).join(" ");

export function closedByHeading(heading: string): Closed | null {
  const isDone = DONE.test(gist(heading));
  if (isDone || DROPPED.test(gist(heading))) return { why: `it is under "${plainTitle(heading)}"`, isDone };
  // Headings are often decorated with a tick that means nothing.
  return closedBy(heading.replace(/^[✓✔✅]|[✓✔✅]\ufe0f?$/gu, ""));
}

export const namesNotes = (heading: string): boolean => NOTES.test(gist(heading)) && !VERB.test(gist(heading));
export const namesGroup = (heading: string): boolean => GROUP.test(gist(heading));
export const namesWork = (heading: string): boolean => VERB.test(gist(heading)) && !namesGroup(heading);

/** Its place among the phases. Null if it is not one, and infinite if it has no number. */
export function phaseOf(heading: string): number | null {
  const match = PHASE.exec(gist(heading));
  if (match === null) return null;
  const number = Number.parseInt(match[1] ?? "", 10);
  return Number.isNaN(number) ? Number.MAX_SAFE_INTEGER : number;
}
