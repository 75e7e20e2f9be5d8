import type { Config } from "../../base/model/config.ts";
import { hint, toHarnessError } from "../../base/model/error.ts";
import type { Finding } from "../../base/model/upkeep.ts";
import { findProgram } from "../../base/system/spawn.ts";
import { loadConfig } from "../../core/config/load.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { requireRecentGit } from "../../core/context/installation.ts";
import { allProviders } from "../../core/providers/providers.ts";
import { diskFindings, windowsDriveFindings } from "./disk.ts";
import { finding } from "./finding.ts";
import { probeGuard } from "./guard-probe.ts";
import { publishFindings } from "./publish.ts";
import { queueFindings } from "./queue.ts";
import { repositoryFindings } from "./repository.ts";
import { runnerFindings } from "./runners.ts";
import { sandboxFindings } from "./sandbox.ts";
import { scannerFindings } from "./scanners.ts";
import { stateFindings } from "./state.ts";

function providerFindings({ env, layout }: Context, config: Config | null): Finding[] {
  const all = allProviders(config?.providers ?? {}).map((provider) => ({
    ...provider,
    found: findProgram(provider.program, env, layout.base),
  }));
  const hasAny = all.some(({ found }) => found);
  return all.map(({ name, found, install }) => {
    if (found) return finding("ok", "provider", `${name} is at ${found}`);
    const isNeeded = !hasAny || !install || name === config?.provider;
    return finding(
      isNeeded ? "warning" : "ok",
      "provider",
      `${name} is not installed`,
      install ? [`Install it: ${install}`] : [],
    );
  });
}

export async function diagnose(context: Context, fix: boolean): Promise<Finding[]> {
  const findings: Finding[] = [];
  /** A check that cannot run is a finding too. */
  const check = async (
    topic: string,
    look: () => Promise<Finding[]> | Finding[],
    failure: Finding["status"] = "error",
  ): Promise<void> => {
    try {
      findings.push(...(await look()));
    } catch (error) {
      const { message, hints } = toHarnessError(error);
      findings.push(finding(failure, topic, message, hints));
    }
  };
  const loaded = await loadConfig(context.layout, context.env).catch(() => null);
  await check(
    "git",
    async () => [finding("ok", "git", `version ${await requireRecentGit(requireRepository(context))}`)],
    context.repository ? "error" : "warning",
  );
  await check("config", async () => {
    const { untrusted } = loaded ?? (await loadConfig(context.layout, context.env));
    return [
      untrusted.length > 0
        ? finding("warning", "config", `not approved: ${untrusted.join(", ")}`, [
            hint("Approve it", ["gz-ia", "trust"]),
          ])
        : finding("ok", "config", "valid"),
    ];
  });
  if (context.repository) await check("guard", () => probeGuard(context));
  await check(
    "sandbox",
    () => sandboxFindings(context, loaded?.values ?? null),
    loaded?.values.sandbox.enabled ? "error" : "warning",
  );
  await check("provider", () => providerFindings(context, loaded?.values ?? null));
  if (!context.repository) return findings;
  if (loaded) await check("runner", () => runnerFindings(context, loaded));
  await check("repository", () => repositoryFindings(context, fix));
  await check("sessions", () => stateFindings(context, fix));
  await check("queue", () => queueFindings(context));
  if (loaded && !loaded.untrusted.includes("publish"))
    await check("publish", () => publishFindings(context), "warning");
  if (loaded) await check("tools", () => scannerFindings(context.layout.base, loaded.values.worktrees));
  await check("disk", async () => [...windowsDriveFindings(context), ...(await diskFindings(context))], "warning");
  return findings;
}
