import type { SessionRecord } from "../../base/model/record.ts";
import { poll } from "../../base/system/poll.ts";
import type { Context } from "../../core/context/context.ts";
import { readLink } from "../../core/store/links.ts";
import { liveRuns } from "../../core/store/runs.ts";
import { connect, GLANCE_MS } from "./connection.ts";
import { tryExchangeWithRunner } from "./contact.ts";

/** Long enough for a supervisor to notice that its own connection is dead, and make another. */
const PATIENCE_MS = 3 * GLANCE_MS;

/** If the session's job has ended there, waits until its supervisor here has heard so too. Call holding no lock. */
export async function catchUp(context: Context, record: SessionRecord): Promise<void> {
  const { layout } = context;
  const { id } = record;
  await tryExchangeWithRunner(context, record, true);
  const link = readLink(layout, id);
  if (!link?.run || link.trouble?.isOutOfReach || context.callerEnv.GZ_IA_SESSION) return;
  const { key } = link.run;
  const status = await connect(context, link.address, GLANCE_MS)
    .then((far) => far.call("status", { id, key }))
    .catch(() => undefined);
  if (status !== null && status?.run.state !== "ended") return;
  const isFollowed = (): boolean =>
    readLink(layout, id)?.run?.key === key ||
    (!readLink(layout, id)?.run && liveRuns(layout, id).some(({ main }) => main));
  await poll(() => !isFollowed(), { everyMs: 50, limitMs: PATIENCE_MS });
}
