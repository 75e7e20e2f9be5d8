import { join } from "node:path";
import { makeProbeRepository, tryGuardedCommands } from "../../base/git/probe.ts";
import type { Finding } from "../../base/model/upkeep.ts";
import { nearestExisting, randomId, withTemporaryFolder } from "../../base/system/files.ts";
import type { Context } from "../../core/context/context.ts";
import { installGuard } from "../../core/guard/git/install.ts";
import { guardSettings } from "../../core/guard/git/settings.ts";
import { finding } from "./finding.ts";

/**
 * Makes the guard fire, in a throwaway repository on the same file system as the real one: a mount that forbids
 * running programs is one way for hooks to fall silent.
 */
export function probeGuard({ layout, env }: Context): Promise<Finding[]> {
  const id = randomId();
  return withTemporaryFolder(async (folder) => {
    const { base, session } = await makeProbeRepository(folder, id, env);
    const site = {
      id,
      folder: join(folder, "guard"),
      gitDir: session.gitDir,
      base: base.workTree,
      eventsFile: join(folder, "events"),
      projectHooks: join(base.gitDir, "hooks"),
    };
    installGuard(site, guardSettings(site.folder, [], false));
    const { branchRefused, pushRefused } = await tryGuardedCommands(session, base);
    if (branchRefused && pushRefused) return [finding("ok", "guard", "refused a test branch and a test push")];
    return [
      finding("error", "guard", `did not refuse a test ${branchRefused ? "push" : "branch"}`, [
        "Check that the repository's file system is not mounted noexec, and that nothing in your environment sets core.hooksPath.",
      ]),
    ];
  }, nearestExisting(layout.home));
}
