import * as v from "valibot";
import { objectId } from "../../base/model/object-id.ts";
import { CHECK_STATES, type Origin, PULL_REQUEST_STATES, type PullRequest } from "../../base/model/publish.ts";
import { recordSchema } from "../../base/model/record.ts";
import type { Layout } from "./layout.ts";
import { readRecord, withRecordsLock } from "./records.ts";
import { inSession, stateFile } from "./state-file.ts";

const pullRequestSchema = v.object({
  url: v.string(),
  number: v.number(),
  state: v.picklist(PULL_REQUEST_STATES),
  checks: v.nullable(v.picklist(CHECK_STATES)),
});

const originSchema = v.variant("kind", [
  v.object({ kind: v.literal("issue"), remote: v.string(), number: v.number(), title: v.string(), url: v.string() }),
  v.object({
    kind: v.literal("pull"),
    remote: v.string(),
    pullRequest: pullRequestSchema,
    head: objectId,
    branch: v.nullable(v.string()),
    base: v.string(),
  }),
]) satisfies v.GenericSchema<Origin>;

const pushSchema = v.object({
  remote: v.string(),
  branch: v.string(),
  /** The remote that has the base branch and the pull request: `remote` itself, unless that is a fork. */
  upstream: v.string(),
  base: v.string(),
  /** The session's commit, and the one that the branch was set to. */
  source: objectId,
  commit: objectId,
  /** The commit with the files of `source`, if `commit` has merges or repairs of the train on top of it. */
  own: v.optional(objectId),
  /** The sessions that it was stacked on, whose code the branch has too. */
  under: v.optional(v.array(v.string())),
  squash: v.boolean(),
});

const publicationSchema = v.object({
  origin: v.optional(originSchema),
  /** The last push that arrived. */
  pushed: v.optional(pushSchema),
  /** Written before a push, so that a branch is known as ours even if we die before hearing that it arrived. */
  pending: v.optional(
    v.object({ push: pushSchema, operation: v.string(), integration: recordSchema.entries.integrations.item }),
  ),
  /** That of the pushed branch. */
  pullRequest: v.optional(pullRequestSchema),
});

export type Publication = v.InferOutput<typeof publicationSchema>;
export type Push = v.InferOutput<typeof pushSchema>;

export const publicationFile = stateFile(inSession("publication.json"), publicationSchema, { durably: true });

export function readPublication(layout: Layout, id: string): Publication {
  const complaint = `What session ${id} has published is on record in a corrupt file`;
  const remedy = "Mend that file, or move it away and publish under another branch name.";
  return publicationFile.readOrRefuse(layout, id, complaint, remedy) ?? {};
}

/** The session's own pull request, or until it has pushed, the one that it started from. */
export function pullRequestOf({ origin, pushed, pullRequest }: Publication): PullRequest | null {
  return pullRequest ?? (origin?.kind === "pull" && !pushed ? origin.pullRequest : null);
}

/** For display, which a corrupt file must not stop. */
export function lastKnownPullRequest(layout: Layout, id: string): PullRequest | null {
  return pullRequestOf(publicationFile.read(layout, id) ?? {});
}

export const lastPush = (layout: Layout, id: string): Push | null => publicationFile.read(layout, id)?.pushed ?? null;

/** For a new session, of which nothing else is on record yet. */
export function saveOrigin(layout: Layout, id: string, { origin }: { origin?: Origin }): void {
  if (origin) publicationFile.save(layout, id, { origin });
}

export function updatePublication(layout: Layout, id: string, patch: Publication): Promise<void> {
  return withRecordsLock(layout, () => {
    // Throws if the session has been deleted meanwhile.
    readRecord(layout, id);
    publicationFile.save(layout, id, { ...readPublication(layout, id), ...patch });
  });
}
