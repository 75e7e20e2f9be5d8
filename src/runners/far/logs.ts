import * as v from "valibot";
import { exists, parseJson } from "../../base/system/files.ts";
import type { Context } from "../../core/context/context.ts";
import { appendEvent, readEvents } from "../../core/store/events.ts";
import { stateFolder } from "../../core/store/layout.ts";
import { readLink, updateLink } from "../../core/store/links.ts";
import { openOutputLog } from "../../core/store/output.ts";
import type { Far } from "./connection.ts";
import { farEventSchema } from "./protocol.ts";

/** A far side that never stops talking must not keep a command from ending. */
const MOST_PAGES = 40;

/** Sessions whose events this process has compared with those that a crash may have left copied but not noted. */
const compared = new Set<string>();

/** Call under the link's lock. Adds what is new in the far session's events and output to those of its mirror. */
export async function copyLogs({ layout }: Context, far: Far): Promise<void> {
  const { id } = far.address;
  for (let page = 0; page < MOST_PAGES; page++) {
    const link = readLink(layout, id);
    if (!link || !exists(stateFolder(layout, id))) return;
    const { events, output, copied, hasMore } = await far.call("logs", { id, copied: link.copied });
    const earlier = events === "" || compared.has(id) ? [] : readEvents(layout, id).events;
    const present = new Set(earlier.map((event) => JSON.stringify(event)));
    for (const line of events.split("\n").filter(Boolean)) {
      const { success, output: event } = v.safeParse(farEventSchema, parseJson(line));
      if (success && !present.has(JSON.stringify(event))) appendEvent(layout, id, event);
      compared.add(id);
    }
    if (output !== "") {
      const log = openOutputLog(layout, id);
      log.write(output, "base64");
      log.close();
    }
    await updateLink(layout, id, { copied });
    if (!hasMore) return;
  }
}
