import { stripVTControlCharacters } from "node:util";
import { Option } from "@commander-js/extra-typings";
import { parseDuration, timeOfDay } from "../../../base/model/duration.ts";
import { HarnessError, hint } from "../../../base/model/error.ts";
import type { SessionEvent } from "../../../base/model/event.ts";
import { handleOf } from "../../../base/model/session.ts";
import { printable } from "../../../base/model/text.ts";
import { eventInWords } from "../../../base/model/wording.ts";
import { type Commands, harnessOf, ID_HELP } from "../command.ts";
import { paint, pour, print, printJson, toJson } from "../terminal.ts";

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
        if (all === ids.length > 0)
          throw new HarnessError("usage", "Name the sessions to wait for, or give --all.", [
            hint("See the sessions", ["gz-ia", "list"]),
          ]);
        const [harness, options] = [await harnessOf(self), { any, timeoutMs: timeout }];
        const sessions = await (all ? harness.waitAll(options) : harness.wait(ids, options));
        if (json) printJson({ sessions });
        else print(...(await (await import("../render/sessions.ts")).sessionOverview(sessions)));
      });
  },

  kill(add) {
    add("Stop everything that runs in sessions, keeping their work", "kill fix", "kill --all")
      .argument("[ids...]", ID_HELP)
      .usage("[options] <ids...>")
      .option("--all", "in place of ids: all that run or wait for their turn")
      .action(async (ids, { all = false, json }, self) => {
        if (all === ids.length > 0)
          throw new HarnessError("usage", "Name the sessions to stop, or give --all.", [
            hint("See the sessions", ["gz-ia", "list"]),
          ]);
        const sessions = await (await harnessOf(self)).killAll(all ? undefined : ids);
        if (json) return printJson(ids.length === 1 ? sessions[0] : { sessions });
        if (sessions.length === 0) return print("Nothing runs or waits.");
        print(...sessions.map((session) => `Session ${handleOf(session)} is ${session.state}, and its work is kept.`));
        if (all) print("  Go on with them: gz-ia resume --all");
      });
  },
};
