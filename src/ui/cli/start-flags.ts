import { type Command, Option } from "@commander-js/extra-typings";
import { CLIENTS } from "../../api/clients.ts";
import { parseDuration } from "../../base/model/duration.ts";
import { checkNetwork } from "../../base/model/network.ts";
import { type Network, PERMISSIONS, type Permission } from "../../base/model/session.ts";
import type { LaunchOptions, SessionOptions } from "../../base/model/start.ts";

export type SessionFlags = Omit<SessionOptions, "description" | "permission">;

export type LaunchFlags = {
  background?: true;
  here?: true;
  timeout?: number;
  json?: true;
};

function parseNetwork(text: string): Network {
  if (text === "open" || text === "none" || text === "host") return text;
  return checkNetwork(text.split(",").map((host) => host.trim()));
}

export function withSessionFlags<Args extends unknown[], Flags extends Record<string, unknown>>(
  command: Command<Args, Flags>,
): Command<Args, Flags & SessionFlags> {
  return command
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
    ) as never;
}

export function sessionOptions(flags: SessionFlags): SessionOptions {
  const { name, base, issue, pr, withChanges, isolation, keep, sandbox, network, on } = flags;
  return { name, base, issue, pr, withChanges, isolation, keep, sandbox, network, on };
}

export function launchOptions({ background, here, timeout, json }: LaunchFlags): LaunchOptions {
  return { background, here, timeoutMs: timeout, stdio: json ? "stderr" : "inherit" };
}

export type TaskFlags = {
  prompt?: string;
  promptFile?: string;
  perm?: Permission;
};

export type AgentFlags = TaskFlags & {
  provider?: string[];
  as?: string;
};

export const HERE_OPTION = ["--here", "start in the session's copy of the folder that you are in"] as const;

export function withLaunchFlags<Args extends unknown[], Flags extends Record<string, unknown>>(
  command: Command<Args, Flags>,
): Command<Args, Flags & LaunchFlags> {
  return command
    .option("-b, --background", "return at once")
    .option("--timeout <duration>", "stop it after this long, keeping its work", parseDuration) as never;
}

export function withTaskFlags<Args extends unknown[], Flags extends Record<string, unknown>>(
  command: Command<Args, Flags>,
): Command<Args, Flags & TaskFlags> {
  return command
    .option("-i, --prompt <text>", "the task")
    .addOption(new Option("--prompt-file <path>", "read the task from a file, or - for stdin").conflicts("prompt"))
    .addOption(
      new Option("-m, --perm <level>", "what the agent may do unasked (default: supervised)").choices(PERMISSIONS),
    ) as never;
}

export function withAgentFlags<Args extends unknown[], Flags extends Record<string, unknown>>(
  command: Command<Args, Flags>,
): Command<Args, Flags & AgentFlags> {
  const help = `${CLIENTS.map(({ name }) => name).join(", ")} or one from config; repeat it for a session each`;
  command.option("-p, --provider <name>", help, (name, earlier: string[] = []) => [...earlier, name]);
  return withTaskFlags(command).option("--as <agent>", "use an agent definition") as never;
}

export async function promptOf({ prompt, promptFile }: TaskFlags): Promise<string | undefined> {
  if (promptFile === undefined) return prompt;
  const { readPrompt } = await import("../../api/check-agents.ts");
  return readPrompt(promptFile === "-" ? process.stdin : promptFile);
}
