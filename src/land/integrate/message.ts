import type { CommitDetails } from "../../base/git/commits.ts";
import type { TreeChange } from "../../base/git/diff.ts";
import { fromRaw } from "../../base/git/run.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { branchOf } from "../../base/model/session.ts";
import { headline, listOf, printable, printableLine, withoutHeadingMarks } from "../../base/model/text.ts";
import { isAgentsCommit } from "../../session/changes/commits.ts";
import { trailerFor } from "../../session/changes/landing.ts";

// Each function gives the messages to try, the best first. The developer's `commit-msg` hook has the last word.
// One that starts with `chore:` is for projects that ask for Conventional Commits.

const LISTED_COMMITS = 50;

/** What a message is written from. */
export interface Material {
  record: SessionRecord;
  commits: CommitDetails[];
  changes: TreeChange[];
}

function describeFiles(changes: TreeChange[]): string {
  const kinds = new Set(changes.map(({ status }) => status));
  const verb = kinds.size !== 1 ? "change" : kinds.has("added") ? "add" : kinds.has("deleted") ? "delete" : "change";
  const paths = changes.map(({ path }) => fromRaw(path));
  return `${verb} ${listOf(paths, 3) || "nothing"}`;
}

const wrapped = (line: string): string => (line.match(/\S.{0,71}(?=\s|$)|\S{72}/gu) ?? []).join("\n");

/** A task may be a Markdown heading, and git's editor would take that for a comment. */
const agentsTask = ({ provider, task }: SessionRecord): string[] =>
  provider !== null && task ? [withoutHeadingMarks(task)] : [];

function messageOf(subject: string, ...paragraphs: string[]): string {
  return printable([printableLine(subject), ...paragraphs].filter(Boolean).join("\n\n"));
}

function taskParagraph({ task, provider }: SessionRecord, subject: string): string {
  return task && !task.endsWith(subject) ? wrapped(`${provider ? "Task" : "Command"}: ${task}`) : "";
}

function commitList(commits: CommitDetails[]): string {
  const earlier = commits.length - LISTED_COMMITS;
  const lines = commits
    .slice(-LISTED_COMMITS)
    .map(({ subject, body }) => [wrapped(`* ${subject}`), body.replace(/^(?=.)/gm, "  ")].filter(Boolean).join("\n"));
  return [...(earlier > 0 ? [`* (${earlier} earlier commits)`] : []), ...lines].join("\n");
}

function subjectsFromFiles({ record, changes }: Material): string[] {
  return [record.name ?? record.id, "chore"].map((label) => `${label}: ${describeFiles(changes)}`);
}

export function mergeMessages({ record, commits, changes }: Material, tip: string, branch: string | null): string[] {
  const into = branch === "main" || branch === "master" ? "" : ` into ${branch ?? "HEAD"}`;
  const own = commits.filter(isAgentsCommit);
  const summary = (own.length === 1 ? own[0]?.subject : agentsTask(record)[0]) || describeFiles(changes);
  const paragraphs = [wrapped(`Session ${record.name ?? record.id}: ${summary}`), taskParagraph(record, summary)];
  return [messageOf(`Merge branch '${branchOf(record.id)}'${into}`, ...paragraphs, trailerFor(record.id, tip))];
}

/**
 * The agent's own words where it wrote exactly one commit; else the task, its first subject, or what the files say.
 * `tip` is for the trailer by which a squash is known later. The side of a merge has none.
 */
export function squashMessages(material: Material, tip: string | null): string[] {
  const { record } = material;
  const own = material.commits.filter(isAgentsCommit);
  const ending = (subject: string): string[] => [taskParagraph(record, subject), tip ? trailerFor(record.id, tip) : ""];
  const [first] = own;
  const subjects = [...agentsTask(record), ...(first?.subject ? [first.subject] : []), ...subjectsFromFiles(material)];
  const composed = subjects
    .map((subject) => headline(subject))
    .map((subject) => messageOf(subject, commitList(own), ...ending(subject)));
  return first?.subject && own.length === 1
    ? [messageOf(first.subject, first.body, ...ending(first.subject)), ...composed]
    : composed;
}

/** For the commit of what the agent left uncommitted. */
export function uncommittedMessages(material: Material): string[] {
  const subjects = [
    ...(material.commits.some(isAgentsCommit) ? [] : agentsTask(material.record)),
    ...subjectsFromFiles(material),
  ];
  return subjects.map((subject) => messageOf(headline(subject)));
}

/** For a commit that the train adds, such as a repair. */
export const summaryMessages = (summary: string): string[] =>
  [summary, `chore: ${summary.toLowerCase()}`].map((message) => headline(printableLine(message), 100));
