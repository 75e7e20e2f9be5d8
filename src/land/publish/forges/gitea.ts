import * as v from "valibot";
import { HarnessError } from "../../../base/model/error.ts";
import type { Env } from "../../../base/model/session.ts";
import { accountOf, type Check, type Forge, type ForgeAddress } from "./forge.ts";
import { giteaTokenFor, howToLogIn } from "./gitea-token.ts";
import { issueReply, pullReply, reviewsReply, said, status, toRemark } from "./hub-replies.ts";
import { listUnder, Rest, TIMEOUT_MS, type Transport, text } from "./rest.ts";

/** Gitea has no field for a draft: it goes by the title. */
const DRAFT = "WIP: ";
const STATUSES: Record<string, Check["status"]> = { pending: "pending", failure: "failed", error: "failed" };

const lineComments = v.array(
  v.object({ ...said, path: v.string(), position: v.number(), resolver: v.nullish(v.object({})) }),
);
const combinedStatus = listUnder("statuses", v.object({ ...status, status: v.string() }));
const linked = v.object({ id: v.number(), html_url: text });
const runs = listUnder("workflow_runs", linked);
/** Forgejo answers with a bare list, and Gitea with an object. */
const jobs = v.union([v.array(linked), listUnder("jobs", linked)]);
const JOB_PAGE = /\/actions\/runs\/\d+\/jobs\/\d+$/;

/** A status of Actions links to its job's page, in which the numbers are not those of the API. */
async function logOfJob(api: Rest, repo: string, commit: string, page: string): Promise<string> {
  const all = await api.list(`${repo}/actions/runs?head_sha=${commit}&limit=50`, runs);
  const run = all.find(({ html_url }) => html_url.endsWith(page.replace(/\/jobs\/\d+$/, "")));
  const its = run ? await api.list(`${repo}/actions/runs/${run.id}/jobs?limit=50`, jobs) : [];
  // Where Forgejo gives no link, the page's number is the job's place in the run.
  const job = its.find(({ html_url }, index) =>
    `${html_url || page.replace(/\d+$/, String(index))}/`.includes(`${page}/`),
  );
  if (job) return api.plainText(`${repo}/actions/jobs/${job.id}/logs`);
  throw new HarnessError("not-found", "The forge lists no such job.");
}

function overHttp(site: string, env: Env, configured: string | undefined): Transport {
  return {
    host: new URL(site).host,
    logIn: howToLogIn(site),
    async send(method, path, body) {
      const token = giteaTokenFor(site, env, configured);
      try {
        const response = await fetch(`${site}/api/v1/${path}`, {
          method,
          headers: { authorization: `token ${token.value}`, "content-type": "application/json" },
          body: body === undefined ? undefined : JSON.stringify(body),
          signal: AbortSignal.timeout(TIMEOUT_MS),
        });
        if (response.ok) token.accepted();
        return { status: response.status, headers: response.headers, text: await response.text() };
      } catch (error) {
        const { message } = ((error as Error).cause ?? error) as Error;
        throw new HarnessError("failed", `${site} gave no answer: ${message}`, [
          "Check the connection. If the forge is at another address, set `url` under [publish] in the config.",
        ]);
      }
    },
  };
}

/** Also Forgejo. `configured` is the Gitea that the user's config names, if any. */
export function gitea(address: ForgeAddress, env: Env, configured?: string): Forge {
  const api = new Rest(overHttp(address.site, env, configured));
  const repo = `repos/${address.path}`;
  return {
    name: "gitea",
    headRef: (number) => `refs/pull/${number}/head`,
    issue: (number) => api.call("GET", `${repo}/issues/${number}`, issueReply),
    pull: (number) => api.call("GET", `${repo}/pulls/${number}`, pullReply),

    async find({ path }, branch) {
      const open = await api.list(`${repo}/pulls?state=open&limit=50`, v.array(pullReply));
      return open.find((pull) => pull.from.toLowerCase() === path.toLowerCase() && pull.fromBranch === branch) ?? null;
    },

    open: ({ from, branch, base, title, body, draft }) =>
      api.call("POST", `${repo}/pulls`, pullReply, {
        head: from.path === address.path ? branch : `${accountOf(from)}:${branch}`,
        base,
        title: draft ? DRAFT + title : title,
        body,
      }),

    update: ({ number, state }, { title, base }) =>
      api.call("PATCH", `${repo}/pulls/${number}`, pullReply, {
        title: title && state === "draft" ? DRAFT + title : title,
        base,
      }),

    async remarks({ number }) {
      // Neither of the lists of comments has pages.
      const general = await api.call("GET", `${repo}/issues/${number}/comments`, v.array(v.object(said)));
      const remarks = general.map((comment) => toRemark("comment", comment));
      for (const review of await api.list(`${repo}/pulls/${number}/reviews?limit=50`, reviewsReply)) {
        if (review.state === "PENDING") continue;
        remarks.push(toRemark("review", review));
        if (review.comments_count === 0) continue;
        const comments = await api.call("GET", `${repo}/pulls/${number}/reviews/${review.id}/comments`, lineComments);
        for (const comment of comments.filter(({ resolver }) => !resolver)) {
          // The comment's own `commit_id` is the one that last changed the line, where it may have had another number.
          const place = { commit: review.commit_id, path: comment.path, line: comment.position || undefined };
          remarks.push({ ...toRemark("line", comment), place });
        }
      }
      return remarks;
    },

    async checks({ head }) {
      const statuses = await api.list(`${repo}/commits/${head}/status?limit=50`, combinedStatus);
      return statuses.map((one) => ({
        key: `status-${head}-${one.id}`,
        name: one.context,
        author: one.creator.login,
        status: STATUSES[one.status] ?? "passed",
        summary: one.description,
        url: one.target_url.startsWith("/") ? new URL(address.site).origin + one.target_url : one.target_url,
        log: JOB_PAGE.test(one.target_url) ? () => logOfJob(api, repo, head, one.target_url) : undefined,
      }));
    },
  };
}
