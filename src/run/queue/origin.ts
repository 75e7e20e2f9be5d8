import type { Origin } from "../../base/model/publish.ts";
import type { Session } from "../../base/model/session.ts";
import type { AgentOptions, SessionOptions } from "../../base/model/start.ts";
import type { Context } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { saveOrigin } from "../../core/store/publication.ts";

/** Most sessions do not start from a forge, and load nothing of it. */
export async function withOrigin<Options extends AgentOptions>(
  context: Context,
  options: Options,
  isAgent: boolean,
): Promise<Options & { origin?: Origin }> {
  if (options.issue === undefined && options.pr === undefined) return options;
  return (await import("./from-forge.ts")).startFromForge(context, options, isAgent);
}

/** Makes a session in which nothing runs. */
export async function createWithOrigin(context: Context, given: SessionOptions): Promise<Session> {
  const options = await withOrigin(context, given, false);
  const { withNewSession } = await import("../../session/manage/create/create.ts");
  return withNewSession(context, options, async (record) => {
    saveOrigin(context.layout, record.id, options);
    return toSession(context.layout, record);
  });
}
