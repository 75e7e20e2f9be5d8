import { HarnessError, hint } from "../../../base/model/error.ts";
import { type Commands, harnessOf, ID_HELP } from "../command.ts";
import { paint, print, tell, toJson } from "../terminal.ts";

export const WEB_COMMANDS: Commands = {
  web(add) {
    add("Review and integrate in your browser", "web", "web --port 7000 --no-open")
      .option("--port <n>", "the port on 127.0.0.1 (default: a free one)", (text) => Number(text.trim() || Number.NaN))
      .option("--no-open", "do not open the browser")
      .action(async ({ port, open, json }, self) => {
        const { url, address, code } = await (await harnessOf(self)).web({ port, open });
        if (json) return print(toJson({ url, address, code }));
        print(url);
        const digits = paint("bold", `${code.slice(0, 3)} ${code.slice(3)}`, process.stderr);
        tell("", `Open that link, or type this code into the page at ${address}`, "", `    ${digits}`, "");
        tell("Each works once, and lets its holder integrate: keep them from agents. Ctrl-C stops the server.");
      });
  },

  preview(add) {
    add(
      "Run a session's app, and open it in your browser",
      "preview fix",
      "preview fix -- python -m http.server",
      "preview --train",
    )
      .argument("[id]", ID_HELP)
      .argument("[command...]", "after --; default: the config's preview, else package.json's dev or start script")
      .option("--train", "in place of an id: all that get --passing would land")
      .option("--no-open", "do not open the browser")
      .action(async (id, rest, { train, open, json }, self) => {
        const target = train ? { train } : id;
        const command = train && id !== undefined ? [id, ...rest] : rest;
        if (target === undefined || (command.length > 0 && process.argv.at(-command.length - 1) !== "--")) {
          throw new HarnessError("usage", "Name one session, or give --train. A command goes after --.", [
            hint("See the sessions", ["gz-ia", "list"]),
          ]);
        }
        const { url, ended } = await (await harnessOf(self)).preview(target, { command, open });
        print(json ? toJson({ url }) : url);
        tell("Ctrl-C stops the preview.");
        process.exitCode = await ended;
        tell("The preview has ended.");
      });
  },
};
