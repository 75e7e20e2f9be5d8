import { stripVTControlCharacters } from "node:util";
import { Option } from "@commander-js/extra-typings";
import { parseDuration, timeOfDay } from "../../../base/model/duration.ts";
import type { SessionEvent } from "../../../base/model/event.ts";
import { printable, printableLine } from "../../../base/model/text.ts";
import { eventInWords } from "../../../base/model/wording.ts";
import { type Commands, harnessOf, ID_HELP, misnamed } from "../command.ts";
import { paint, pour, print, printJson, tell, toJson } from "../terminal.ts";

async function* eventLines(events: AsyncIterable<SessionEvent>, json: boolean): AsyncGenerator<string> {
  for await (const event of events) {
    const words = printable(eventInWords(event)).replaceAll("\n", "\n          ");
    yield json ? `${toJson(event)}\n` : `${paint("dim", timeOfDay(event.time))}  ${words}\n`;
  }
}

async function* outputLines(output: AsyncIterable<Uint8Array>, json: boolean): AsyncGenerator<string> {
  const { wholeLines } = await import("../pager.ts");
  for await (const text of wholeLines(output))
    yield json ? `${toJson({ type: "output", text })}\n` : printable(stripVTControlCharacters(text));
}

export const WATCH_COMMANDS: Commands = {
  list(add) {
    add("List the sessions: state, size of the change, and how each would merge", "list", "list --deleted")
      .option("--deleted", "list those that can be restored")
      .action(async ({ deleted, json }, self) => {
        const harness = await harnessOf(self);
        const gone = deleted ? await harness.listDeleted() : null;
        const sessions = gone ?? (await harness.list());
        if (json) return printJson({ sessions });
        if (sessions.length === 0)
          return tell(gone ? "No deleted sessions." : "No sessions. Start one: gz-ia run -- <command>");
        const { deletedTable, sessionOverview } = await import("../render/sessions.ts");
        print(...(await (gone ? deletedTable(gone) : sessionOverview(sessions))));
      });
  },

  show(add) {
    add("Show one session, and what to do next", "show fix")
      .argument("<id>", ID_HELP)
      .action(async (id, { json }, self) => {
        const session = await (await harnessOf(self)).show(id);
        if (json) printJson(session);
        else print(...(await import("../render/sessions.ts")).sessionDetails(session));
      });
  },

  logs(add) {
    add("Print a session's events", "logs fix -f", "logs fix --output")
      .argument("<id>", ID_HELP)
      .option("-f, --follow", "go on until nothing runs in the session")
      .option("--output", "what a headless or background run printed (the last 5 to 10 MB)")
      .option("--json", "print one event a line")
      .action(async (id, { follow, output, json = false }, self) => {
        const harness = await harnessOf(self);
        const show = () =>
          pour(
            output
              ? outputLines(harness.output(id, { follow }), json)
              : eventLines(harness.events(id, { follow }), json),
          );
        await (follow ? (await import("../../../api/reader-gone.ts")).untilReaderGoes(process.env, show) : show());
      });
  },

  wait(add) {
    add("Block until sessions end or need input", "wait api docs --any --timeout 10m", "wait --all")
      .argument("[ids...]", ID_HELP)
      .usage("[options] <ids...>")
      .addOption(new Option("--all", "in place of ids: until nothing more happens without you").conflicts("any"))
      .option("--any", "return when the first one does")
      .option("--timeout <duration>", "give up after this long, with exit status 124", parseDuration)
      .action(async (ids, { all = false, any, timeout, json }, self) => {
        if (all === ids.length > 0) throw misnamed("Name the sessions to wait for, or give --all.");
        const [harness, options] = [await harnessOf(self), { any, timeoutMs: timeout }];
        const sessions = await (all ? harness.waitAll(options) : harness.wait(ids, options));
        if (json) printJson({ sessions });
        else print(...(await (await import("../render/sessions.ts")).sessionOverview(sessions)));
      });
  },

  path(add) {
    add("Print the absolute path of a session's worktree", "path fix")
      .argument("<id>", ID_HELP)
      .action(async (id, { json }, self) => {
        const path = await (await harnessOf(self)).path(id);
        if (json) printJson({ path });
        else print(process.stdout.isTTY ? printableLine(path) : path);
      });
  },
};
