import { join } from "node:path";
import { countCommits, hasObject } from "../../base/git/commits.ts";
import { GITLINK_MODE, type TreeChange } from "../../base/git/diff.ts";
import { listRefs } from "../../base/git/refs.ts";
import { fetchBranches } from "../../base/git/remotes.ts";
import { type Checkout, fromRaw } from "../../base/git/run.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import { shortId } from "../../base/model/text.ts";
import type { Offer } from "../../session/changes/offer.ts";
import { developersSubmodule } from "../../session/changes/warnings.ts";

async function isPushed(submodule: Checkout, commit: string): Promise<boolean> {
  if (!(await hasObject(submodule, commit))) return false;
  const tips = await listRefs(submodule, ["refs/remotes"]);
  return (await countCommits(submodule, [commit], [...tips.values()])) === 0;
}

/**
 * Refuses a submodule's commit that its remote lacks: nobody else could check the branch out. It is not pushed along,
 * because the diff does not show its files. Only the developer's checkout of a submodule is asked, as the session's has
 * an agent's config. Gives the submodules of which there is none.
 */
export async function requirePushedSubmodules(
  { record, base }: Offer,
  changes: TreeChange[],
  branch: string,
): Promise<string[]> {
  const unknown: string[] = [];
  for (const { path: raw, newId } of changes.filter(({ newMode }) => newMode === GITLINK_MODE)) {
    const path = fromRaw(raw);
    const submodule = developersSubmodule(base, raw);
    if (submodule === null) unknown.push(path);
    if (submodule === null || (await isPushed(submodule, newId))) continue;
    await fetchBranches(submodule);
    if (await isPushed(submodule, newId)) continue;
    const git = ["git", "-C", submodule.workTree];
    const message = `Submodule ${path} is at ${shortId(newId)}, which its remote lacks, so nothing was pushed.`;
    throw new HarnessError("refused", message, [
      hint("Fetch that commit", [...git, "fetch", join(record.path, path), "HEAD"]),
      hint("Read it, then push it", [...git, "push", "origin", `${newId}:refs/heads/${branch}`]),
    ]);
  }
  return unknown;
}
