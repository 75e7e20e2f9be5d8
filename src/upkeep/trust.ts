import type { TrustRequest } from "../base/model/upkeep.ts";
import { withLock } from "../base/system/lock.ts";
import { readProjectConfig } from "../core/config/load.ts";
import { approve, unapproved } from "../core/config/trust.ts";
import { requireHuman } from "../core/context/caller.ts";
import type { Context } from "../core/context/context.ts";
import { lockFile } from "../core/store/layout.ts";

/** Approves the values that were shown. If the file changes while the question is open, its new ones stay unapproved. */
export async function trustProject(
  context: Context,
  confirm?: (request: TrustRequest) => Promise<boolean>,
): Promise<TrustRequest> {
  requireHuman(context, "trust");
  const { layout, env } = context;
  const { file, gated } = await readProjectConfig(layout.base, env);
  const settings = gated.map(({ key, value }) => ({ key, value }));
  const request = { file, settings, trusted: unapproved(layout.home, file, gated).length === 0 };
  if (request.trusted || (confirm && !(await confirm(request)))) return request;
  await withLock(lockFile(layout, "trust"), () => approve(layout.home, file, gated));
  return { ...request, trusted: true };
}
