import * as v from "valibot";
import type { Env } from "../../../base/model/session.ts";
import { accountOf, type Check, type Forge, type ForgeAddress, type Remark } from "./forge.ts";
import { issueReply, pullReply, reviewsReply, said, status, toRemark } from "./hub-replies.ts";
import { listUnder, Rest, text } from "./rest.ts";
import { throughTool } from "./through-tool.ts";

const PAGE = "per_page=100";
const HARMLESS = ["success", "neutral", "skipped"];

const line = v.nullish(v.number());
const lineComment = v.object({
  ...said,
  path: v.string(),
  pull_request_review_id: v.nullish(v.number()),
  side: text,
  start_side: text,
  // The fields without `original_` follow the branch, and become null when the lines change.
  original_commit_id: v.string(),
  original_line: line,
  original_start_line: line,
});
const checkRun = v.object({
  id: v.number(),
  name: v.string(),
  conclusion: text,
  html_url: text,
  check_suite: v.nullish(v.object({ id: v.number() })),
  app: v.nullish(v.object({ slug: text }), {}),
  output: v.nullish(v.object({ title: text, summary: text }), {}),
});
const workflowRun = v.object({ id: v.number(), workflow_id: v.number(), event: text, check_suite_id: line });
const combinedStatus = listUnder("statuses", v.object({ ...status, state: v.string() }));

/** What follows the last error of a job's log is its clean-up. */
function upToLastError(log: string): string {
  const end = log.includes("##[error]") ? log.indexOf("\n", log.lastIndexOf("##[error]")) : -1;
  return end < 0 ? log : log.slice(0, end);
}

function verdictOf(conclusion: string): Check["status"] {
  if (conclusion === "" || conclusion === "pending") return "pending";
  return HARMLESS.includes(conclusion) ? "passed" : "failed";
}

function onLines(comment: v.InferOutput<typeof lineComment>): Remark {
  const endLine = (comment.side !== "LEFT" && comment.original_line) || undefined;
  const first = endLine && ((comment.start_side !== "LEFT" && comment.original_start_line) || endLine);
  const place = { commit: comment.original_commit_id, path: comment.path, line: first, endLine };
  return { ...toRemark("line", comment), place };
}

export function github(address: ForgeAddress, env: Env): Forge {
  const api = new Rest(throughTool("gh", address.site, env));
  const repo = `repos/${address.path}`;

  /** A commit keeps every run of a workflow, as when a pull request was edited or reopened. Two workflows may name a job alike. */
  async function latestRuns(
    head: string,
    unread: (error: unknown) => never[],
  ): Promise<v.InferOutput<typeof checkRun>[]> {
    const workflows = await api
      .list(`${repo}/actions/runs?head_sha=${head}&${PAGE}`, listUnder("workflow_runs", workflowRun))
      .catch(() => []);
    const superseded = workflows.filter(({ id, workflow_id, event }) =>
      workflows.some((other) => other.id > id && other.workflow_id === workflow_id && other.event === event),
    );
    try {
      const runs = await api.list(`${repo}/commits/${head}/check-runs?${PAGE}`, listUnder("check_runs", checkRun));
      return runs.filter(
        ({ check_suite }) => !superseded.some((old) => check_suite && old.check_suite_id === check_suite.id),
      );
    } catch (error) {
      unread(error);
    }
    // A fine-grained token may not read check runs, but it may read the jobs of Actions.
    const jobs = [];
    for (const { id } of workflows.filter((one) => !superseded.includes(one)))
      jobs.push(
        ...(await api.list(`${repo}/actions/runs/${id}/jobs?${PAGE}`, listUnder("jobs", checkRun)).catch(unread)),
      );
    return jobs.map((job) => ({ ...job, app: { slug: "github-actions" } }));
  }

  return {
    name: "github",
    headRef: (number) => `refs/pull/${number}/head`,
    issue: (number) => api.call("GET", `${repo}/issues/${number}`, issueReply),
    pull: (number) => api.call("GET", `${repo}/pulls/${number}`, pullReply),

    async find(from, branch) {
      const head = encodeURIComponent(`${accountOf(from)}:${branch}`);
      const open = await api.list(`${repo}/pulls?state=open&head=${head}&${PAGE}`, v.array(pullReply));
      return open.find((pull) => pull.fromBranch === branch) ?? null;
    },

    open({ from, branch, ...rest }) {
      // The owner alone does not tell a fork from its parent when one organisation has both.
      const isSibling = from.path !== address.path && accountOf(from) === accountOf(address);
      const head = { head: `${accountOf(from)}:${branch}`, ...(isSibling && { head_repo: from.path }) };
      return api.call("POST", `${repo}/pulls`, pullReply, { ...head, ...rest });
    },

    update: ({ number }, change) => api.call("PATCH", `${repo}/pulls/${number}`, pullReply, change),

    async remarks({ number }) {
      // One after the other, as GitHub asks of its clients.
      const general = await api.list(`${repo}/issues/${number}/comments?${PAGE}`, v.array(v.object(said)));
      const reviews = await api.list(`${repo}/pulls/${number}/reviews?${PAGE}`, reviewsReply);
      const lines = await api.list(`${repo}/pulls/${number}/comments?${PAGE}`, v.array(lineComment));
      const drafts = reviews.filter(({ state }) => state === "PENDING").map(({ id }) => id);
      return [
        ...general.map((comment) => toRemark("comment", comment)),
        ...reviews.filter(({ id }) => !drafts.includes(id)).map((review) => toRemark("review", review)),
        ...lines.filter((comment) => !drafts.includes(comment.pull_request_review_id ?? 0)).map(onLines),
      ];
    },

    async checks({ head }, unread) {
      const runs = await latestRuns(head, unread);
      const statuses = await api.list(`${repo}/commits/${head}/status?${PAGE}`, combinedStatus).catch(unread);
      return [
        ...runs.map(({ id, name, conclusion, html_url, app, output }) => ({
          key: `run-${id}`,
          name,
          author: app.slug || "checks",
          status: verdictOf(conclusion),
          summary: [output.title, output.summary].filter(Boolean).join("\n"),
          url: html_url,
          // A job of Actions has the id of its check run.
          log:
            app.slug === "github-actions"
              ? () => api.plainText(`${repo}/actions/jobs/${id}/logs`).then(upToLastError)
              : undefined,
        })),
        ...statuses.map(({ id, context, state, description, target_url }) => ({
          key: `status-${id}`,
          name: context,
          author: "checks",
          status: verdictOf(state),
          summary: description,
          url: target_url,
        })),
      ];
    },
  };
}
