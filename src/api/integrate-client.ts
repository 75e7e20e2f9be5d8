import { HarnessError } from "../base/model/error.ts";
import type { HarnessOptions } from "../base/model/harness.ts";
import { requireHuman } from "../core/context/caller.ts";
import { requireRepository } from "../core/context/context.ts";
import { builtIn } from "../core/providers/providers.ts";
import { openContext } from "./open.ts";

/** Adds gz-ia's hooks to a client's settings and gives that file, or takes them out and says if there were any. */
export async function integrateClient(
  { dir, env, onNotice }: Required<HarnessOptions>,
  name: string,
  remove: boolean,
): Promise<{ file: string | null; wasRemoved: boolean }> {
  const integration = builtIn(name)?.integration;
  if (!integration) throw new HarnessError("usage", `${name} makes no worktrees of its own.`);
  const context = await openContext(dir, env, onNotice);
  requireHuman(context, "integrate");
  if (remove) return { file: null, wasRemoved: context.repository !== null && integration.remove(context.repository) };
  return { file: await integration.add(requireRepository(context)), wasRemoved: false };
}
