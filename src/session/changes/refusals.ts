import type { TreeChange } from "../../base/git/diff.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import { handleOf } from "../../base/model/session.ts";
import { headline, plural, shortId } from "../../base/model/text.ts";
import type { Inspection } from "../worktree/inspection.ts";
import { refuseUnresolved } from "../worktree/unresolved.ts";
import { refuseNestedRepositories } from "./nested-repositories.ts";
import type { Offer } from "./offer.ts";
import { targetName } from "./target.ts";

function refuseForeignCommits(handle: string, { foreign, target }: Offer): void {
  if (foreign.length === 0) return;
  const commits = foreign.slice(-20).map(({ id, subject }) => `\n  ${shortId(id)} ${headline(subject)}`);
  const message = `Session ${handle} builds on ${plural(foreign.length, "commit")} that ${targetName(target)} lacks:${commits.join("")}`;
  throw new HarnessError("refused", message, [
    hint("Take only the session's own work", ["gz-ia", "get", handle, "--only-session"]),
    hint("Or take those commits too", ["gz-ia", "get", handle, "--with-ancestors"]),
  ]);
}

/** Everything about a session, a conflict with the branch aside, at which `get` stops. `list` asks the same question. */
export async function refuseUnready(
  inspection: Inspection,
  offer: Offer,
  changes: TreeChange[],
  hasRuledOnAncestors = false,
): Promise<void> {
  refuseUnresolved(inspection);
  if (!hasRuledOnAncestors) refuseForeignCommits(handleOf(inspection.record), offer);
  await refuseNestedRepositories(inspection, changes, offer.target);
}
