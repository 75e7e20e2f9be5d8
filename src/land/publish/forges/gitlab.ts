import * as v from "valibot";
import { objectId } from "../../../base/model/object-id.ts";
import type { Env } from "../../../base/model/session.ts";
import type { Check, Forge, ForgeAddress, Pull, Remark } from "./forge.ts";
import { Rest, text, webUrl } from "./rest.ts";
import { throughTool } from "./through-tool.ts";

const PAGE = "per_page=100";
/** GitLab goes by the title. */
const DRAFT = "Draft: ";
const STATES: Record<string, Pull["state"]> = { merged: "merged", closed: "closed" };
const STATUSES: Record<string, Check["status"]> = {
  success: "passed",
  skipped: "passed",
  manual: "passed",
  failed: "failed",
  canceled: "failed",
};

const author = v.nullish(v.object({ username: v.string() }), { username: "ghost" });
const maybeCommit = v.fallback(v.nullable(objectId), null);
const withId = v.object({ id: v.number() });

const mergeRequest = v.pipe(
  v.object({
    iid: v.number(),
    web_url: webUrl,
    title: text,
    state: v.string(),
    draft: v.nullish(v.boolean()),
    sha: text,
    source_branch: v.string(),
    target_branch: v.string(),
    source_project_id: v.nullable(v.number()),
    target_project_id: v.number(),
    merge_commit_sha: maybeCommit,
    squash_commit_sha: maybeCommit,
  }),
  v.transform((reply): Pull & { from: number | null } => ({
    number: reply.iid,
    url: reply.web_url,
    title: reply.title,
    state: STATES[reply.state] ?? (reply.draft ? "draft" : "open"),
    head: reply.sha,
    branch: reply.source_project_id === reply.target_project_id ? reply.source_branch : null,
    base: reply.target_branch,
    mergedAs: reply.state === "merged" ? (reply.merge_commit_sha ?? reply.squash_commit_sha) : null,
    from: reply.source_project_id,
  })),
);

const line = v.nullish(v.number());
const note = v.object({
  id: v.number(),
  body: text,
  author,
  system: v.nullish(v.boolean()),
  resolved: v.nullish(v.boolean()),
  position: v.nullish(
    v.object({
      head_sha: text,
      new_path: text,
      new_line: line,
      line_range: v.nullish(v.object({ start: v.nullish(v.object({ new_line: line })) })),
    }),
  ),
});
const issue = v.object({ title: v.string(), description: text, web_url: webUrl, author });
const pipeline = v.object({ id: v.number(), project_id: v.number(), status: v.string(), web_url: text });
const withPipeline = v.object({ head_pipeline: v.nullish(pipeline) });
const bridge = v.object({ allow_failure: v.nullish(v.boolean()), downstream_pipeline: v.nullish(pipeline) });
const job = v.object({
  id: v.number(),
  name: v.string(),
  allow_failure: v.nullish(v.boolean()),
  failure_reason: text,
  web_url: text,
});

function toRemark({ id, body, author, position }: v.InferOutput<typeof note>): Remark {
  const remark = { key: `note-${id}`, author: author.username, text: body };
  if (!position) return remark;
  const endLine = position.new_line ?? undefined;
  const first = endLine && (position.line_range?.start?.new_line ?? endLine);
  return { ...remark, place: { commit: position.head_sha, path: position.new_path, line: first, endLine } };
}

/** With those of the pipelines that it triggered, which may have failed though their trigger job has passed. */
async function failedJobs(
  api: Rest,
  { id, project_id }: v.InferOutput<typeof pipeline>,
  unread: (error: unknown) => never[],
): Promise<Check[]> {
  // A fork's pipeline runs in the fork.
  const project = `projects/${project_id}`;
  const failed = await api.list(`${project}/pipelines/${id}/jobs?scope=failed&${PAGE}`, v.array(job)).catch(unread);
  const checks = failed
    .filter(({ allow_failure }) => !allow_failure)
    .map(
      ({ id, name, failure_reason, web_url }): Check => ({
        key: `job-${id}`,
        name,
        author: "ci",
        status: "failed",
        summary: failure_reason,
        url: web_url,
        log: () => api.plainText(`${project}/jobs/${id}/trace`),
      }),
    );
  const bridges = await api.list(`${project}/pipelines/${id}/bridges?${PAGE}`, v.array(bridge)).catch(unread);
  for (const { allow_failure, downstream_pipeline: child } of bridges)
    if (child && !allow_failure) checks.push(...(await failedJobs(api, child, unread)));
  return checks;
}

export function gitlab(address: ForgeAddress, env: Env): Forge {
  const api = new Rest(throughTool("glab", address.site, env));
  const projectAt = ({ path }: ForgeAddress): string => `projects/${encodeURIComponent(path)}`;
  const idOf = async (one: ForgeAddress): Promise<number> => (await api.call("GET", projectAt(one), withId)).id;
  const requests = `${projectAt(address)}/merge_requests`;
  return {
    name: "gitlab",
    headRef: (number) => `refs/merge-requests/${number}/head`,
    pull: (number) => api.call("GET", `${requests}/${number}`, mergeRequest),

    async issue(number) {
      const reply = await api.call("GET", `${projectAt(address)}/issues/${number}`, issue);
      return { title: reply.title, body: reply.description, url: reply.web_url, author: reply.author.username };
    },

    async find(from, branch) {
      const query = `state=opened&source_branch=${encodeURIComponent(branch)}&${PAGE}`;
      const open = await api.list(`${requests}?${query}`, v.array(mergeRequest));
      const source = open.length > 0 && (await idOf(from));
      return open.find((pull) => pull.from === source) ?? null;
    },

    // From a fork, it is made in the fork.
    open: async ({ from, branch, base, title, body, draft }) =>
      api.call("POST", `${projectAt(from)}/merge_requests`, mergeRequest, {
        source_branch: branch,
        target_branch: base,
        target_project_id: await idOf(address),
        title: draft ? DRAFT + title : title,
        description: body,
      }),

    update: ({ number, state }, { title, base }) =>
      api.call("PUT", `${requests}/${number}`, mergeRequest, {
        title: title && state === "draft" ? DRAFT + title : title,
        target_branch: base,
      }),

    async remarks({ number }) {
      const page = v.array(v.object({ notes: v.array(note) }));
      const notes = (await api.list(`${requests}/${number}/discussions?${PAGE}`, page)).flatMap(({ notes }) => notes);
      return notes.filter(({ system, resolved }) => !system && !resolved).map(toRemark);
    },

    async checks({ number }, unread) {
      const { head_pipeline: pipeline } = await api.call("GET", `${requests}/${number}`, withPipeline);
      if (!pipeline) return [];
      const jobs = await failedJobs(api, pipeline, unread);
      if (jobs.length > 0) return jobs;
      const whole = { key: `pipeline-${pipeline.id}`, name: "pipeline", author: "ci", summary: "" };
      return [{ ...whole, status: STATUSES[pipeline.status] ?? "pending", url: pipeline.web_url }];
    },
  };
}
