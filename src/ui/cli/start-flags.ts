import { type Command, Option } from "@commander-js/extra-typings";
import { CLIENTS } from "../../api/clients.ts";
import { parseDuration } from "../../base/model/duration.ts";
import { checkNetwork } from "../../base/model/network.ts";
import { parseAmount, parseCount, requireValidRule } from "../../base/model/rules.ts";
import { type Network, PERMISSIONS, type Permission } from "../../base/model/session.ts";
import type { AgentOptions, RunRules } from "../../base/model/start.ts";

/** A flag has the name of the library's option, but for those listed here. */
export type StartFlags = Omit<AgentOptions, "provider"> & {
  provider?: string[];
  promptFile?: string;
  perm?: Permission;
  as?: string;
  timeout?: number;
  idleTimeout?: number;
  json?: true;
  dir?: string;
};

export const HERE_OPTION = ["--here", "start in the session's copy of the folder that you are in"] as const;

/** For a flag that may be repeated. */
export const another = (value: string, earlier: string[] = []): string[] => [...earlier, value];
export const count =
  (flag: string) =>
  (text: string): number =>
    parseCount(flag, text);

const numberFor =
  (rule: keyof RunRules, read: (text: string) => number) =>
  (text: string): number =>
    requireValidRule(rule, read(text), text);

const dollars = numberFor("maxCost", (text) => Number(text.replace(/^\$/, "")));
const tokens = numberFor("maxTokens", (text) => parseAmount(text, 1000));
const bytes = numberFor("maxMemory", (text) => parseAmount(text, 1024));

function parseNetwork(text: string): Network {
  if (text === "open" || text === "none" || text === "host") return text;
  return checkNetwork(text.split(",").map((host) => host.trim()));
}

const FLAG_GROUPS = {
  session: (command: Command) =>
    command
      .option("--name <name>", "a name to use in place of the id")
      .option("--base <rev>", "start from this commit (default: the local HEAD)")
      .option("--issue <issue>", "take this issue as the task, in the sandbox: its number or URL")
      .option("--pr <pull request>", "start from this pull request's head, in the sandbox: its number or URL")
      .option("--with-changes", "also copy in your uncommitted changes")
      .addOption(new Option("--isolation <kind>", "none runs in place, with no guards").choices(["worktree", "none"]))
      .option("--keep", "keep the worktree even if the run changes nothing")
      .option("--on <runner>", "run in a container, on another machine or on a cluster")
      .option("--sandbox", "run in the kernel sandbox")
      .option("--no-sandbox", "run without it")
      .option(
        "--network <network>",
        "in the sandbox: open (the internet, not your machine), open,127.0.0.1:5432, host (all that you reach), none, or a list of hosts",
        parseNetwork,
      ),
  launch: (command: Command) =>
    command
      .option("-b, --background", "return at once")
      .option("--timeout <duration>", "stop it after this long, keeping its work", parseDuration),
  task: (command: Command) =>
    command
      .option("-i, --prompt <text>", "the task")
      .addOption(new Option("--prompt-file <path>", "read the task from a file, or - for stdin").conflicts("prompt"))
      .addOption(
        new Option("-m, --perm <level>", "what the agent may do unasked (default: supervised)").choices(PERMISSIONS),
      ),
  agent(command: Command): unknown {
    const help = `${CLIENTS.map(({ name }) => name).join(", ")} or one from config; repeat it for a session each`;
    command.option("-p, --provider <name>", help, another);
    return FLAG_GROUPS.task(command).option("--as <agent>", "use an agent definition");
  },
  rules: (command: Command) =>
    command
      .option("--jobs <n>", "stay queued while this many of the repository's agents work", count("--jobs"))
      .option("--check <command>", "run this when the agent ends, and send a failure back to it")
      .option("--no-check", "run no check, not even the configured one")
      .option("--no-baseline", "do not run the check on the commit that it starts from")
      .option("--attempts <n>", "the most turns that the agent has to pass (default: 3)", count("--attempts"))
      .option("--protect <glob>", "changing these paths fails the check; repeatable", another)
      .option("--model <name>", "the model that the client is to use")
      .option("--max-cost <usd>", "stop once the session and its subagents have cost this much", dollars)
      .option("--max-tokens <n>", "stop once they have used this many tokens", tokens)
      .option("--max-memory <size>", "stop if their processes hold more than this, such as 4G", bytes)
      .option("--idle-timeout <duration>", "stop after this long with no output or tool call", parseDuration)
      .addOption(
        new Option("--on-limit <what>", "at a usage limit (default: wait with -b, else fail)").choices([
          "wait",
          "fail",
        ]),
      ),
};

/** Adds flags that several commands share. */
export function withFlags(command: unknown, ...groups: (keyof typeof FLAG_GROUPS)[]): Command<[], StartFlags> {
  for (const group of groups) FLAG_GROUPS[group](command as Command);
  return command as Command<[], StartFlags>;
}

/** The same in the library's words. Of several providers, it has the first. */
export async function optionsOf(flags: StartFlags): Promise<AgentOptions> {
  const { provider, promptFile, perm, as, timeout, idleTimeout, json, dir: _, ...options } = flags;
  if (promptFile !== undefined) {
    const { readPrompt } = await import("../../api/check-agents.ts");
    options.prompt = await readPrompt(promptFile === "-" ? process.stdin : promptFile);
  }
  return {
    ...options,
    provider: provider?.[0],
    permission: perm,
    agent: as,
    timeoutMs: timeout,
    idleTimeoutMs: idleTimeout,
    stdio: json ? "stderr" : "inherit",
    // The parser sets it to true when the flag is left out, which would undo an earlier --no-baseline.
    baseline: flags.baseline === false ? false : undefined,
  };
}
