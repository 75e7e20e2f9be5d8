import { hint, toHarnessError } from "../../base/model/error.ts";
import type { Finding } from "../../base/model/upkeep.ts";
import { loadConfig } from "../../core/config/load.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { requireRecentGit } from "../../core/context/installation.ts";
import { diskFindings, windowsDriveFindings } from "./disk.ts";
import { finding } from "./finding.ts";
import { probeGuard } from "./guard-probe.ts";
import { repositoryFindings } from "./repository.ts";
import { runnerFindings } from "./runners.ts";
import { sandboxFindings } from "./sandbox.ts";
import { queueFindings, stateFindings } from "./state.ts";
import { providerFindings, publishFindings, scannerFindings } from "./tools.ts";

async function configFindings({ layout, env }: Context): Promise<Finding[]> {
  const { untrusted } = await loadConfig(layout, env);
  if (untrusted.length === 0) return [finding("ok", "config", "valid")];
  return [
    finding("warning", "config", `not approved: ${untrusted.join(", ")}`, [hint("Approve it", ["gz-ia", "trust"])]),
  ];
}

export async function diagnose(context: Context, fix: boolean): Promise<Finding[]> {
  const findings: Finding[] = [];
  /** A check that cannot run is a finding too: an error, unless gz-ia can do without that part. */
  const check = async (topic: string, look: () => Promise<Finding[]> | Finding[], isNeeded = true): Promise<void> => {
    try {
      findings.push(...(await look()));
    } catch (error) {
      const { message, hints } = toHarnessError(error);
      findings.push(finding(isNeeded ? "error" : "warning", topic, message, hints));
    }
  };
  const loaded = await loadConfig(context.layout, context.env).catch(() => null);
  const config = loaded?.values ?? null;
  const git = async () => [finding("ok", "git", `version ${await requireRecentGit(requireRepository(context))}`)];
  await check("git", git, context.repository !== null);
  await check("config", () => configFindings(context));
  if (context.repository) await check("guard", () => probeGuard(context));
  await check("sandbox", () => sandboxFindings(context, config), config?.sandbox.enabled === true);
  await check("provider", () => providerFindings(context, config));
  if (!context.repository) return findings;
  if (loaded) await check("runner", () => runnerFindings(context, loaded));
  await check("repository", () => repositoryFindings(context, fix));
  await check("sessions", () => stateFindings(context, fix));
  await check("queue", () => queueFindings(context));
  if (loaded && !loaded.untrusted.includes("publish")) await check("publish", () => publishFindings(context), false);
  if (config) await check("tools", () => scannerFindings(context.layout.base, config.worktrees));
  await check("disk", async () => [...windowsDriveFindings(context), ...(await diskFindings(context))], false);
  return findings;
}
