// What a config file may hold. Only a command that finds such a file loads this.

import { isAbsolute } from "node:path";
import * as v from "valibot";
import { DAY_MS, parseDuration } from "./duration.ts";
import { orNull } from "./error.ts";
import { isHost, wrongEntryIn } from "./network.ts";
import { FORGES } from "./publish.ts";
import { TASK_LIMIT } from "./rules.ts";
import { isContainer, type RunnerSettings } from "./runner.ts";
import { MOST_SPARES } from "./upkeep.ts";

function isTimeLimit(value: string | number): boolean {
  const milliseconds = orNull(() => parseDuration(String(value))) ?? 0;
  return milliseconds > 0 && milliseconds <= 7 * DAY_MS;
}

/** docs/reference.md is made from these descriptions, and from the messages for a wrong value. */
const about = <Schema extends v.GenericSchema>(description: string, schema: Schema) =>
  v.pipe(schema, v.description(description));

const text = (error: string) => v.pipe(v.string(error), v.excludes("\u0000", error));
const matching = (pattern: RegExp, error: string) => v.pipe(text(error), v.regex(pattern, error));
const word = (error: string) => matching(/\S/, error);
const wordList = (example: string) => v.array(text("a word in quotes"), `a list of words, such as ${example}`);
const pathList = (example: string) => v.array(word("a path in quotes"), `a list of paths, such as ${example}`);
const table = <Keys extends v.ObjectEntries>(keys: Keys, header: string) =>
  v.partial(v.strictObject(keys, `a table: ${header}`));

function wholeNumber(least: number, most: number, error: string) {
  const isInRange = (value: number): boolean => Number.isInteger(value) && value >= least && value <= most;
  return v.pipe(v.number(error), v.check(isInRange, error));
}

function commandLine(error: string) {
  const namesProgram = (words: string[]): boolean => Boolean(words[0]);
  return v.pipe(v.array(text("a word in quotes"), error), v.check(namesProgram, error));
}

const TIME_LIMIT = 'a duration of up to 7 days, such as "90s" or "10m"';
const HOST_NAME = 'a host name such as "api.example.com", with no https:// or path, and not "none" or "host"';
/** It is passed to a program, which must not take it for an option. */
const OPERAND = /^[^\s-]\S*$/;

const command = text('a shell command in quotes, such as "npm test"');
const onOrOff = v.boolean("true or false");
const copyOrNone = v.picklist(["copy", "none"], '"copy" or "none"');
const timeLimit = v.pipe(v.union([v.string(), v.number()], TIME_LIMIT), v.check(isTimeLimit, TIME_LIMIT));
const projectPath = v.pipe(
  word("a path in quotes"),
  v.check(
    (path) => !isAbsolute(path) && !/^~\/|(^|\/)\.\.(\/|$)|\n/.test(path),
    "a path inside the repository, relative to its root",
  ),
);
const host = v.pipe(
  v.string(),
  v.check((text) => text === "open" || isHost(text), HOST_NAME),
);
const hosts = v.pipe(
  v.array(host),
  v.check(
    (list) => wrongEntryIn(list) === undefined,
    'a list with a port for each host, such as ["open", "127.0.0.1:5432"]',
  ),
);
const variableNames = v.array(
  matching(/^[^\s=$]+$/, 'the name of a variable, such as "NPM_TOKEN" or "AWS_*", with no $ or value'),
  'a list of names, such as ["NPM_TOKEN"]',
);

const sandboxKeys = {
  enabled: about("Run every session in the sandbox", onOrOff),
  network: about(
    "What a sandbox can reach",
    v.union([v.picklist(["open", "none", "host"]), hosts], '"open", "none", "host" or a list of hosts'),
  ),
  writable: about("More paths that it may write to", pathList('["~/.cache/my-tool"]')),
  readable: about("Hidden paths to show it, read-only", pathList('["~/.aws"]')),
  env: about("Variables to keep, though they look like secrets", variableNames),
};

const COMMAND_LIST = 'a list of the program and its arguments, such as ["aider", "--message", "{prompt}"]';
const providerKeys = {
  command: about("Any program, as an agent", commandLine(COMMAND_LIST)),
  acp: about("One that speaks the Agent Client Protocol", commandLine(COMMAND_LIST)),
};
const provider = v.pipe(
  table(providerKeys, "[providers.<name>]"),
  v.check(({ command, acp }) => !command !== !acp, `a table with either command or acp, as ${COMMAND_LIST}`),
);

const MOST_SERVICES = 9;
const serviceVariables = v.record(
  matching(/^(?!GZ_IA_)[A-Za-z_]\w*$/, "the name of a variable, and not one of gz-ia's"),
  text("text in quotes"),
  'a table, such as { REDIS_URL = "redis://127.0.0.1:$PORT" }',
);
// The first two have defaults that fail, so that a missing key is explained as a wrong one is.
const serviceKeys = {
  command: about(
    "A server that stays in the foreground",
    v.optional(word('a shell command in quotes, such as "redis-server --port $PORT"'), ""),
  ),
  port: about("It is ready once this port answers", v.optional(wholeNumber(1, 65_535, "a port from 1 to 65535"), 0)),
  env: about("Variables for all the session's processes", v.optional(serviceVariables)),
  timeout: about("How long it may take to be ready", v.optional(timeLimit)),
};
const services = v.pipe(
  v.record(
    matching(/^[a-z][a-z\d_-]{0,39}$/i, "named with a letter and then letters, digits, - and _"),
    v.strictObject(serviceKeys, "a table: [services.<name>]"),
    "tables: [services.<name>]",
  ),
  v.maxEntries(MOST_SERVICES, `at most ${MOST_SERVICES} tables`),
);

const BRANCH = 'a branch name with {name}, {id} or {user} in it, such as "{user}/{name}"';
const SITE = 'the web address of the forge, such as "https://git.example.com"';
const isSite = (url: string): boolean => /^https?:\/\/[^\s@?#]+$/.test(url) && URL.canParse(url);
const publishKeys = {
  branch: about("The branch on the remote", v.pipe(word(BRANCH), v.regex(/^([^{}]|\{(name|id|user)\})+$/, BRANCH))),
  forge: about("The kind of forge, if its host does not tell", v.picklist(FORGES, '"github", "gitlab" or "gitea"')),
  remote: about("Where to push", word('the name of a remote, such as "origin"')),
  upstream: about("The remote that takes pull requests", word('the name of a remote, such as "upstream"')),
  url: about("The forge's address, if the remote does not tell", v.pipe(v.string(SITE), v.check(isSite, SITE))),
};

const MEMORY = 'a size such as "4g" or "512m"';
const PIPE_COMMAND = 'a list of the program and its arguments, such as ["kubectl", "exec", "-i", "my-pod", "--"]';
const runnerKeys = {
  ssh: about("Another machine", matching(OPERAND, 'a destination that your ssh knows, such as "me@build-box"')),
  ssh_options: about("More options for ssh", wordList('["-p", "2222"]')),
  image: about("A container for each session", matching(OPERAND, 'the name of an image, such as "node:22"')),
  devcontainer: about("The same, from devcontainer.json", v.literal(true, "true, or left out")),
  engine: about("What runs the container", word('"docker" or "podman"')),
  memory: about("The container's limit, swap included", matching(/^[1-9]\d*[kmg]?b?$/i, MEMORY)),
  slurm: about("Options for sbatch and srun", wordList('["--partition", "cpu"]')),
  command: about("A program that runs a command line elsewhere", commandLine(PIPE_COMMAND)),
  env: about("Variables to carry over", variableNames),
  folder: about("Where gz-ia's files lie there", word('a path in quotes, such as "/scratch/gz-ia"')),
};

/** Slurm's login node may be this machine, or one that `ssh` or `command` leads to. */
function hasOneWayThere(runner: RunnerSettings): boolean {
  const { length } = [runner.ssh, runner.image, runner.devcontainer, runner.command].filter((way) => way !== undefined);
  return runner.slurm ? length <= 1 && !isContainer(runner) : length === 1;
}

const runnerName = matching(/^(?!local$)\w[\w-]{0,39}$/, 'named with letters, digits, - and _, and not "local"');
const runnerTable = v.pipe(
  table(runnerKeys, "[runners.<name>]"),
  v.check((runner) => hasOneWayThere(runner), "a table with one of ssh, image, devcontainer, slurm and command"),
  v.check(
    (runner) => isContainer(runner) || (runner.memory ?? runner.engine) === undefined,
    "a container, to have memory or engine",
  ),
  v.check(({ ssh, ssh_options }) => ssh !== undefined || !ssh_options, "an ssh runner, to have ssh_options"),
);

const SPARE = `"auto", true or false, or a whole number up to ${MOST_SPARES}`;
const topKeys = {
  runner: about("The default for --on", word('a name in quotes, such as "big"')),
  runners: v.record(runnerName, runnerTable, "tables: [runners.<name>]"),
  provider: about("The default for -p", word('a name in quotes, such as "claude"')),
  worktrees: about("The folder that holds the worktrees", word('a path in quotes, such as "~/worktrees/{repo}"')),
  dependencies: about("Whether sessions get the base's node_modules", copyOrNone),
  builds: about("Whether they get its virtualenvs and builds", copyOrNone),
  copy: about("Ignored paths to copy into each session", v.array(projectPath, 'a list of paths, such as [".env"]')),
  install: about("Installs a check's dependencies", command),
  setup: about("Runs in each new worktree", command),
  teardown: about("Runs before a worktree is removed", command),
  check: about("What every agent's work must pass", command),
  check_report: about("The JUnit XML that the check writes", projectPath),
  preview: about("Starts the app", command),
  services,
  notify: about("Is told when a session asks, pauses or ends", command),
  tick: about("Whether get ticks the boxes of landed tasks", onOrOff),
  jobs: about("The most agents at once", wholeNumber(1, TASK_LIMIT, "a whole number from 1 to 1000")),
  protect: about("Paths whose change fails the check", v.array(projectPath, 'a list of patterns, such as ["test/**"]')),
  setup_timeout: about("The time limit for setup and teardown", timeLimit),
  check_timeout: about("The time limit for a check", timeLimit),
  spare: about(
    "How many ready checkouts to keep",
    v.union([v.literal("auto"), v.boolean(), wholeNumber(0, MOST_SPARES, SPARE)], SPARE),
  ),
  sandbox: table(sandboxKeys, "[sandbox]"),
  publish: table(publishKeys, "[publish]"),
  providers: v.record(v.string(), provider, "tables: [providers.<name>]"),
};
export const settingsSchema = v.partial(v.strictObject(topKeys));

/** One config file, as written. */
export type Settings = v.InferOutput<typeof settingsSchema>;

const KEYS_BY_TABLE: Record<string, object> = {
  publish: publishKeys,
  sandbox: sandboxKeys,
  providers: providerKeys,
  runners: runnerKeys,
  services: serviceKeys,
};

/** With no table, the keys that stand above them all. */
export const keysIn = (name = ""): string[] => Object.keys(KEYS_BY_TABLE[name] ?? topKeys);
