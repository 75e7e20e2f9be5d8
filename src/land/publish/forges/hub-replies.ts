// Gitea modelled its API on GitHub's, so these replies are the same on both.

import * as v from "valibot";
import { objectId } from "../../../base/model/object-id.ts";
import type { Issue, Pull, Remark } from "./forge.ts";
import { text, user, webUrl } from "./rest.ts";

const repository = v.nullish(v.object({ full_name: v.string() }));

export const pullReply = v.pipe(
  v.object({
    number: v.number(),
    html_url: webUrl,
    title: text,
    state: v.string(),
    draft: v.nullish(v.boolean()),
    merged_at: v.nullish(v.string()),
    merge_commit_sha: v.fallback(v.nullable(objectId), null),
    head: v.object({ ref: v.string(), sha: text, repo: repository }),
    base: v.object({ ref: v.string(), repo: repository }),
  }),
  v.transform(({ number, html_url, title, head, base, ...reply }): Pull & { from: string; fromBranch: string } => {
    const whileOpen = reply.draft ? "draft" : "open";
    const onceClosed = reply.merged_at ? "merged" : "closed";
    return {
      number,
      url: html_url,
      title,
      state: reply.state === "open" ? whileOpen : onceClosed,
      head: head.sha,
      branch: head.repo && head.repo.full_name === base.repo?.full_name ? head.ref : null,
      base: base.ref,
      // While it is open, GitHub gives a trial merge here.
      mergedAs: reply.merged_at ? reply.merge_commit_sha : null,
      from: head.repo?.full_name ?? "",
      fromBranch: head.ref,
    };
  }),
);

export const issueReply = v.pipe(
  v.object({ title: v.string(), body: text, html_url: webUrl, user }),
  v.transform(({ title, body, html_url, user }): Issue => ({ title, body, url: html_url, author: user.login })),
);

export const said = { id: v.number(), body: text, user };
export const reviewsReply = v.array(
  v.object({ ...said, state: v.string(), commit_id: text, comments_count: v.optional(v.number()) }),
);

export function toRemark(kind: string, reply: { id: number; body: string; user: { login: string } }): Remark {
  return { key: `${kind}-${reply.id}`, author: reply.user.login, text: reply.body };
}

export const status = { id: v.number(), context: text, description: text, target_url: text, creator: user };
