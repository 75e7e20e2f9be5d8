import { HarnessError } from "../../base/model/error.ts";
import { isContained } from "../../base/system/entry-points.ts";
import { findProgram } from "../../base/system/spawn.ts";
import { requireRecentGit } from "../../core/context/installation.ts";
import type { Answer, Requests } from "../../runners/far/protocol.ts";
import { type Site, schedulerFor } from "./site.ts";

export async function examine(site: Site, { sandboxed, programs }: Requests["examine"]): Promise<Answer<"examine">> {
  const { env } = site;
  if (findProgram("git", env) === null)
    throw new HarnessError("failed", "git is not installed.", ["Install git 2.38 or newer there."]);
  const git = await requireRecentGit({ gitDir: site.clone, commonDir: site.clone, workTree: "/", env });
  const scheduler = schedulerFor(site);
  await scheduler?.probe();
  // A cluster's nodes are not its login node, so they tell for themselves when a job starts.
  if (sandboxed && !scheduler && !isContained())
    await (await import("../../runners/bubblewrap/probe.ts")).probeSandbox(env);
  return {
    versions: `git ${git}, Node ${process.versions.node}`,
    found: programs.filter((program) => findProgram(program, env) !== null),
  };
}
