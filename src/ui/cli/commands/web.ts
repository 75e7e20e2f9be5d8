import { type Commands, harnessOf, JSON_OPTION } from "../command.ts";
import { paint, print, tell, toJson } from "../terminal.ts";

export const WEB_COMMANDS: Commands = {
  web(add) {
    add("Review and integrate in your browser", "web", "web --port 7000 --no-open")
      .option("--port <n>", "the port on 127.0.0.1 (default: a free one)", (text) => Number(text.trim() || Number.NaN))
      .option("--no-open", "do not open the browser")
      .option(...JSON_OPTION)
      .action(async ({ port, open, json }, self) => {
        const { url, address, code } = await (await harnessOf(self)).web({ port, open });
        if (json) return print(toJson({ url, address, code }));
        print(url);
        const digits = paint("bold", `${code.slice(0, 3)} ${code.slice(3)}`, process.stderr);
        tell("", `Open that link, or type this code into the page at ${address}`, "", `    ${digits}`, "");
        tell("Each works once, and lets its holder integrate: keep them from agents. Ctrl-C stops the server.");
      });
  },
};
