import type { Finding } from "../../base/model/upkeep.ts";
import { findProgram } from "../../base/system/spawn.ts";
import type { Context } from "../../core/context/context.ts";
import { forgeAt } from "../../land/publish/address.ts";
import { readRemotes } from "../../land/publish/remotes.ts";
import { finding } from "./finding.ts";

const MEANS = { github: "gh", gitlab: "glab", gitea: "GITEA_TOKEN" };

/** For `doctor`. No forge is asked, so a login is not checked. Many never publish, so a lack is no warning. */
export async function publishFindings(context: Context): Promise<Finding[]> {
  const { env } = context;
  const { all, settings } = await readRemotes(context);
  return all.flatMap(({ name, address }) => {
    const kind = address && (settings.forge ?? forgeAt(address));
    if (!kind) return [];
    const means = MEANS[kind];
    if (kind === "gitea" ? env[means] : findProgram(means, env))
      return finding("ok", "publish", `pull requests on ${name} go through ${means}`);
    const advice = `${kind === "gitea" ? "Set" : "Install"} it, or only push: gz-ia publish <id> --no-pr`;
    return finding("ok", "publish", `pull requests on ${name} need ${means}, which is missing`, [advice]);
  });
}
