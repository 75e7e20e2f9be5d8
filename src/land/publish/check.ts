import { treeOf } from "../../base/git/commits.ts";
import type { PublishOptions } from "../../base/model/publish.ts";
import { handleOf } from "../../base/model/session.ts";
import type { Context } from "../../core/context/context.ts";
import type { Work } from "../../session/check/session-check.ts";
import { landingCheck, requirePass } from "../integrate/check.ts";

/** Throws unless the commit that is about to be pushed passes the session's check and the config's. Needs no lock. */
export async function checkPush(
  context: Context,
  { inspection, offer, commit }: Pick<Work, "inspection" | "offer" | "commit">,
  options: PublishOptions,
): Promise<void> {
  const check = await landingCheck(context, inspection.record, options, true);
  if (check === null) return;
  const work = { inspection, offer, commit, tree: await treeOf(offer.base, commit), isMerged: false };
  const where = `It ran on what ${handleOf(inspection.record)} would push. Nothing was pushed.`;
  await requirePass(context, work, check, { verb: "publish", where });
}
