import { Argument } from "@commander-js/extra-typings";
import { CLIENTS } from "../../../api/clients.ts";
import { HarnessError } from "../../../base/model/error.ts";
import type { Style } from "../../../base/model/table.ts";
import { printable, printableLine, shortId } from "../../../base/model/text.ts";
import type { Finding, ProjectSetUp, TrustRequest } from "../../../base/model/upkeep.ts";
import { type Commands, dirOf, harnessOf } from "../command.ts";
import { canAsk, confirm, paint, print, printJson, showNotice, tell } from "../terminal.ts";

const FINDING_STYLES: Record<Finding["status"], Style> = {
  ok: "green",
  fixed: "green",
  warning: "yellow",
  error: "red",
};

function findingLines({ status, topic, message, hints }: Finding): string[] {
  return [
    `${paint(FINDING_STYLES[status], status.padEnd(8))}${topic}: ${printable(message)}`,
    ...hints.map((hint) => `          ${printable(hint)}`),
  ];
}

function settingLines({ settings }: TrustRequest): string[] {
  return settings.map(({ key, value }) => `  ${printableLine(`${key} = ${value}`)}`);
}

const indented = (lines: string[]): string[] => lines.map((line) => `  ${printableLine(line)}`);

function askToTrust(request: TrustRequest): Promise<boolean> {
  tell(`${printableLine(request.file)} asks for:`, ...settingLines(request));
  return confirm("Approve?");
}

export const SET_UP_COMMANDS: Commands = {
  init(add) {
    add("Find this project's check, try it, and write it into the project's config", "init", 'init --check "make test"')
      .option("--check <command>", "try this, in place of what the project's files suggest")
      .option("-p, --provider <name>", "the agent client (default: the first that is installed)")
      .action(async ({ check, provider, json }, self) => {
        const ask = ({ file, added }: ProjectSetUp): Promise<boolean> => {
          tell(`For ${printableLine(file)}:`, ...indented(added));
          return confirm("Write that?");
        };
        const result = await (await harnessOf(self)).init({
          check,
          provider,
          confirm: canAsk() && !json ? ask : undefined,
        });
        if (json) return printJson(result);
        print(`The check ${result.status}: ${printableLine(result.check)}`);
        if (result.written) print(`Added to ${printableLine(result.file)}:`, ...indented(result.added));
        else print(result.added.length > 0 ? "Nothing was written." : "The config has it already.");
        tell("  Hand over a list: gz-ia run --tasks TODO.md");
      });
  },

  doctor(add) {
    add("Check git, the guard, the sandbox, the providers and this project", "doctor --fix")
      .option("--fix", "repair gz-ia's own state")
      .action(async ({ fix, json }, self) => {
        const findings = await (await harnessOf(self)).doctor({ fix });
        if (json) printJson({ findings, disk: findings.find(({ bytes }) => bytes)?.bytes ?? null });
        else print(...findings.flatMap(findingLines));
        if (findings.some(({ status }) => status === "error")) process.exitCode = 1;
      });
  },

  trust(add) {
    add("Approve the commands and paths in the project's config", "trust").action(async ({ json }, self) => {
      const request = await (await harnessOf(self)).trust(canAsk() ? askToTrust : undefined);
      if (!request.trusted)
        throw new HarnessError("untrusted", "Nothing was approved.", ["Edit the file if need be, then: gz-ia trust"]);
      if (json) printJson(request);
      else if (request.settings.length === 0) print("The project's config has nothing that needs approval.");
      else print(`Approved in ${printableLine(request.file)}:`, ...settingLines(request));
    });
  },

  warm(add) {
    add("Build spare checkouts now, so that the next sessions are ready at once", "warm")
      .option("--count <n>", "how many (default: as many as the pool keeps)", Number)
      .action(async ({ json, count }, self) => {
        const warmed = await (await harnessOf(self)).warm({ count });
        const subject = warmed.spares === 1 ? "The spare is" : `${warmed.spares} spares are`;
        if (json) printJson(warmed);
        else print(`${subject} ${warmed.built ? "now" : "already"} ready, at ${shortId(warmed.commit)}.`);
      });
  },

  completion(add) {
    add(
      "Print the script that completes commands, flags, ids and names",
      "completion fish > ~/.config/fish/completions/gz-ia.fish",
    )
      .addArgument(new Argument("<shell>", "the shell").choices(["bash", "zsh", "fish"]))
      .action(async (shell) => (await import("../completion/script.ts")).printScript(shell));
  },

  mcp(add, frontEnds) {
    add("Serve the MCP tools on standard input and output", "mcp --dir ~/project").action((_, self) =>
      frontEnds.mcp(dirOf(self)),
    );
  },

  integrate(add) {
    const clients = CLIENTS.filter(({ makesWorktrees }) => makesWorktrees);
    const names = clients.map(({ name }) => name);
    add(
      `Make ${clients.map(({ title }) => title).join(" or ")}'s own worktrees gz-ia sessions`,
      `integrate ${names[0]}`,
    )
      .addArgument(new Argument("<client>", "the client").choices(names))
      .option("--remove", "take the hooks out again")
      .action(async (name, flags, self) => {
        const { integrateClient } = await import("../../../api/integrate-client.ts");
        const options = { dir: (await harnessOf(self)).root, env: process.env, onNotice: showNotice };
        const { file, wasRemoved } = await integrateClient(options, name, flags.remove === true);
        const title = clients[names.indexOf(name)]?.title;
        if (flags.json) printJson({ integrated: file !== null });
        else if (file) tell(`${title}'s worktrees are now gz-ia sessions. The hooks are in ${printableLine(file)}.`);
        else tell(wasRemoved ? `Took gz-ia's hooks out of ${title}'s settings.` : "There were no hooks to take out.");
      });
  },
};
