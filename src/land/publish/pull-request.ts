import type { PullRequest } from "../../base/model/publish.ts";
import type { Context } from "../../core/context/context.ts";
import { readPublication, updatePublication } from "../../core/store/publication.ts";
import { updateRecord } from "../../core/store/records.ts";
import type { Pull } from "./forges/forge.ts";
import { refOf } from "./push.ts";

/** Keeps what the forge has just said of the session's pull request. Without `checks`, the last known ones stay. */
export async function notePull(
  { layout }: Context,
  id: string,
  { url, number, state, head, mergedAs }: Pull,
  checks?: PullRequest["checks"],
): Promise<void> {
  const { origin, pushed, pullRequest: known } = readPublication(layout, id);
  const earlier = known?.number === number ? known.checks : null;
  const pullRequest = { url, number, state, checks: checks === undefined ? earlier : checks };
  if (!pushed && origin?.kind === "pull") return updatePublication(layout, id, { origin: { ...origin, pullRequest } });
  await updatePublication(layout, id, { pullRequest });
  if (!pushed || mergedAs === null || head !== pushed.commit) return;
  await updateRecord(layout, id, ({ integrations, undone }) => {
    // A get of the same work may have been tried and undone, which leaves the session on that get's copy of its commit.
    const tried = undone.filter(({ commit, rewrittenFrom = commit }) => rewrittenFrom === pushed.source);
    const { commit = pushed.source, rewrittenFrom } = tried.at(-1) ?? {};
    // A squash or rebase is then known by its commit, whatever has become of its lines.
    const merged = { commit, rewrittenFrom, landed: mergedAs };
    return {
      undone: undone.filter((one) => !tried.includes(one)),
      integrations: integrations.map((one) =>
        one.into === refOf(pushed) && one.commit === pushed.source ? { ...one, ...merged } : one,
      ),
    };
  });
}
