// The other programs that gz-ia works with: agent clients, forges' tools, and tools that search the project.

import type { Config } from "../../base/model/config.ts";
import type { Finding } from "../../base/model/upkeep.ts";
import { findProgram } from "../../base/system/spawn.ts";
import type { Context } from "../../core/context/context.ts";
import { allProviders } from "../../core/providers/providers.ts";
import { forgeAt } from "../../land/publish/address.ts";
import { readRemotes } from "../../land/publish/remotes.ts";
import { findScanners, scannedFolder } from "../../session/provision/scanners.ts";
import { finding } from "./finding.ts";

export function scannerFindings(base: string, worktrees: string): Finding[] {
  const found = findScanners(base, worktrees).map(({ message, hints }) => finding("warning", "tools", message, hints));
  if (found.length > 0) return found;
  const folder = scannedFolder(base, worktrees);
  const message =
    folder === null ? "the worktrees are outside the project" : `no config found that lacks an exclusion of ${folder}/`;
  return [finding("ok", "tools", message)];
}

const MEANS = { github: "gh", gitlab: "glab", gitea: "GITEA_TOKEN" };

/** No forge is asked, so a login is not checked. Many never publish, so a lack is no warning. */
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

export function providerFindings({ env, layout }: Context, config: Config | null): Finding[] {
  const all = allProviders(config?.providers ?? {});
  const places = all.map(({ program }) => findProgram(program, env, layout.base));
  return all.map(({ name, install }, index) => {
    if (places[index]) return finding("ok", "provider", `${name} is at ${places[index]}`);
    const isNeeded = !places.some(Boolean) || !install || name === config?.provider;
    const hints = install ? [`Install it: ${install}`] : [];
    return finding(isNeeded ? "warning" : "ok", "provider", `${name} is not installed`, hints);
  });
}
