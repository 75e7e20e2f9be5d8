import { filesOf, readBlob } from "../../base/git/commits.ts";
import type { Checkout } from "../../base/git/run.ts";
import type { Origin } from "../../base/model/publish.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { headline, printableLine, withoutHeadingMarks } from "../../base/model/text.ts";

const TEMPLATE =
  /^((\.github|\.gitea|\.forgejo|docs)\/)?pull_request_template(\.md|\.txt)?$|^\.gitlab\/merge_request_templates\/default\.md$/i;
const LISTED_COMMITS = 50;
/** GitHub takes a body of 65,536 characters. */
const TEMPLATE_LENGTH = 50_000;

/** From the base branch, where the forge looks too, and never from the session. */
export async function readTemplate(base: Checkout, commit: string): Promise<string> {
  const path = (await filesOf(base, commit)).find((file) => TEMPLATE.test(file));
  return path === undefined ? "" : new TextDecoder().decode(await readBlob(base, `${commit}:${path}`));
}

export interface Material {
  record: Pick<SessionRecord, "id" | "name" | "task" | "provider">;
  origin: Origin | undefined;
  /** The remote that takes the pull request. */
  upstream: string;
  subjects: string[];
  template: string;
}

/** No line of ours starts with an agent's words, since GitLab obeys a line such as `/merge`. */
export function describeWork({ record, origin, upstream, subjects, template }: Material): {
  title: string;
  body: string;
} {
  const issue = origin?.kind === "issue" ? origin : undefined;
  // A plain command is no description, and may hold anything.
  const task = record.provider === null ? null : record.task && withoutHeadingMarks(record.task);
  const title = issue?.title ?? (subjects.length === 1 ? subjects[0] : task) ?? subjects[0] ?? handleOf(record);
  const unlisted = subjects.length - LISTED_COMMITS;
  const paragraphs = [
    task && task !== issue?.title && `Task: ${printableLine(task)}`,
    subjects
      .slice(0, LISTED_COMMITS)
      .map((subject) => `- ${printableLine(headline(subject, 200))}`)
      .join("\n"),
    unlisted > 0 && `And ${unlisted} more.`,
    issue && `Closes ${issue.remote === upstream ? `#${issue.number}` : issue.url}`,
    origin?.kind === "pull" && `Builds on ${origin.pullRequest.url}`,
    template.replaceAll("\r\n", "\n").trim().slice(0, TEMPLATE_LENGTH),
  ];
  return { title: printableLine(headline(title, 200)), body: paragraphs.filter(Boolean).join("\n\n") };
}
