import { isAbsolute } from "node:path";
import { closest } from "fastest-levenshtein";
import { parse, TomlError } from "smol-toml";
import * as v from "valibot";
import { DAY_MS, parseDuration } from "../../base/model/duration.ts";
import { HarnessError, orNull } from "../../base/model/error.ts";
import { isHost, wrongEntryIn } from "../../base/model/network.ts";
import { FORGES } from "../../base/model/publish.ts";
import { TASK_LIMIT } from "../../base/model/rules.ts";
import { isContainer, type RunnerSettings } from "../../base/model/runner.ts";
import { MOST_SPARES } from "../../base/model/upkeep.ts";

function isTimeLimit(value: string | number): boolean {
  const milliseconds = orNull(() => parseDuration(String(value))) ?? 0;
  return milliseconds > 0 && milliseconds <= 7 * DAY_MS;
}

const text = (error: string) => v.pipe(v.string(error), v.excludes("\u0000", error));
const word = (error: string) => v.pipe(text(error), v.regex(/\S/, error));
const command = text('a shell command in quotes, such as "npm test"');
const TIME_LIMIT = 'a duration of up to 7 days, such as "90s" or "10m"';
const JOBS = "a whole number from 1 to 1000";
const COMMAND_LIST = 'a list of the program and its arguments, such as ["aider", "--message", "{prompt}"]';
const VARIABLE_NAME = 'the name of a variable, such as "NPM_TOKEN" or "AWS_*", with no $ or value';
const SPARE = `"auto", true or false, or a whole number up to ${MOST_SPARES}`;
const HOST_NAME = 'a host name such as "api.example.com", with no https:// or path, and not "none" or "host"';

const projectPath = v.pipe(
  word("a path in quotes"),
  v.check(
    (path) => !isAbsolute(path) && !/^~\/|(^|\/)\.\.(\/|$)|\n/.test(path),
    "a path inside the repository, relative to its root",
  ),
);
const timeLimit = v.pipe(v.union([v.string(), v.number()], TIME_LIMIT), v.check(isTimeLimit, TIME_LIMIT));
const hosts = v.pipe(
  v.array(
    v.pipe(
      v.string(),
      v.check((text) => text === "open" || isHost(text), HOST_NAME),
    ),
  ),
  v.check(
    (list) => wrongEntryIn(list) === undefined,
    'a list with a port for each host, such as ["open", "127.0.0.1:5432"]',
  ),
);

const sandboxKeys = {
  enabled: v.boolean("true or false"),
  network: v.union([v.picklist(["open", "none", "host"]), hosts], '"open", "none", "host" or a list of hosts'),
  writable: v.array(word("a path in quotes"), 'a list of paths, such as ["~/.cache/my-tool"]'),
  readable: v.array(word("a path in quotes"), 'a list of paths, such as ["~/.aws"]'),
  env: v.array(
    v.pipe(v.string(VARIABLE_NAME), v.regex(/^[^\s=$]+$/, VARIABLE_NAME)),
    'a list of names, such as ["NPM_TOKEN"]',
  ),
};

const commandLine = v.pipe(
  v.array(text("a word in quotes"), COMMAND_LIST),
  v.check((words) => Boolean(words[0]), COMMAND_LIST),
);
const providerKeys = { command: commandLine, acp: commandLine };
const provider = v.pipe(
  v.partial(v.strictObject(providerKeys, "a table: [providers.<name>]")),
  v.check(({ command, acp }) => !command !== !acp, `a table with either command or acp, as ${COMMAND_LIST}`),
);

const PORT = "a port from 1 to 65535";
const MOST_SERVICES = 9;

const serviceKeys = {
  command: v.pipe(v.optional(v.string(), ""), word('a shell command in quotes, such as "redis-server --port $PORT"')),
  port: v.pipe(v.optional(v.number(PORT), 0), v.integer(PORT), v.minValue(1, PORT), v.maxValue(65_535, PORT)),
  env: v.optional(
    v.record(
      v.pipe(v.string(), v.regex(/^(?!GZ_IA_)[A-Za-z_]\w*$/, "the name of a variable, and not one of gz-ia's")),
      text("text in quotes"),
      'a table, such as { REDIS_URL = "redis://127.0.0.1:$PORT" }',
    ),
  ),
  timeout: v.optional(timeLimit),
};

const services = v.pipe(
  v.record(
    v.pipe(v.string(), v.regex(/^[a-z][a-z\d_-]{0,39}$/i, "named with a letter and then letters, digits, - and _")),
    v.strictObject(serviceKeys, "a table: [services.<name>]"),
    "tables: [services.<name>]",
  ),
  v.maxEntries(MOST_SERVICES, `at most ${MOST_SERVICES} tables`),
);

const BRANCH = 'a branch name with {name}, {id} or {user} in it, such as "{user}/{name}"';
const SITE = 'the web address of the forge, such as "https://git.example.com"';

const publishKeys = {
  branch: v.pipe(word(BRANCH), v.regex(/^([^{}]|\{(name|id|user)\})+$/, BRANCH)),
  forge: v.picklist(FORGES, '"github", "gitlab" or "gitea"'),
  remote: word('the name of a remote, such as "origin"'),
  upstream: word('the name of a remote, such as "upstream"'),
  url: v.pipe(
    v.string(SITE),
    v.check((url) => /^https?:\/\/[^\s@?#]+$/.test(url) && URL.canParse(url), SITE),
  ),
};

const wordList = (example: string) => v.array(text("a word in quotes"), `a list of words, such as ${example}`);
const DESTINATION = 'a destination that your ssh knows, such as "me@build-box"';
const IMAGE = 'the name of an image, such as "node:22"';
const MEMORY = 'a size such as "4g" or "512m"';
const PIPE_COMMAND = 'a list of the program and its arguments, such as ["kubectl", "exec", "-i", "my-pod", "--"]';
const RUNNER_NAME = 'named with letters, digits, - and _, and not "local"';

const runnerKeys = {
  ssh: v.pipe(text(DESTINATION), v.regex(/^[^\s-]\S*$/, DESTINATION)),
  ssh_options: wordList('["-p", "2222"]'),
  image: v.pipe(text(IMAGE), v.regex(/^[^\s-]\S*$/, IMAGE)),
  devcontainer: v.literal(true, "true, or left out"),
  engine: word('"docker" or "podman"'),
  memory: v.pipe(v.string(MEMORY), v.regex(/^[1-9]\d*[kmg]?b?$/i, MEMORY)),
  slurm: wordList('["--partition", "cpu"]'),
  command: v.pipe(
    v.array(text("a word in quotes"), PIPE_COMMAND),
    v.check((words) => Boolean(words[0]), PIPE_COMMAND),
  ),
  env: sandboxKeys.env,
  folder: word('a path in quotes, such as "/scratch/gz-ia"'),
};

/** Slurm's login node may be this machine, or one that `ssh` or `command` leads to. */
function hasOneWayThere(runner: RunnerSettings): boolean {
  const { length } = [runner.ssh, runner.image, runner.devcontainer, runner.command].filter((way) => way !== undefined);
  return runner.slurm ? length <= 1 && !isContainer(runner) : length === 1;
}

const runnerTable = v.pipe(
  v.partial(v.strictObject(runnerKeys, "a table: [runners.<name>]")),
  v.check((runner) => hasOneWayThere(runner), "a table with one of ssh, image, devcontainer, slurm and command"),
  v.check(
    (runner) => isContainer(runner) || (runner.memory ?? runner.engine) === undefined,
    "a container, to have memory or engine",
  ),
  v.check(
    (runner) => runner.ssh !== undefined || runner.ssh_options === undefined,
    "an ssh runner, to have ssh_options",
  ),
);

const topKeys = {
  runner: word('a name in quotes, such as "big"'),
  runners: v.record(
    v.pipe(v.string(), v.regex(/^(?!local$)\w[\w-]{0,39}$/, RUNNER_NAME)),
    runnerTable,
    "tables: [runners.<name>]",
  ),
  provider: word('a name in quotes, such as "claude"'),
  worktrees: word('a path in quotes, such as "~/worktrees/{repo}"'),
  dependencies: v.picklist(["copy", "none"], '"copy" or "none"'),
  builds: v.picklist(["copy", "none"], '"copy" or "none"'),
  copy: v.array(projectPath, 'a list of paths, such as [".env"]'),
  install: command,
  setup: command,
  teardown: command,
  check: command,
  check_report: projectPath,
  preview: command,
  services,
  notify: command,
  tick: v.boolean("true or false"),
  jobs: v.pipe(v.number(JOBS), v.integer(JOBS), v.minValue(1, JOBS), v.maxValue(TASK_LIMIT, JOBS)),
  protect: v.array(projectPath, 'a list of patterns, such as ["test/**"]'),
  setup_timeout: timeLimit,
  check_timeout: timeLimit,
  spare: v.union(
    [
      v.literal("auto"),
      v.boolean(),
      v.pipe(
        v.number(),
        v.check((count) => Number.isInteger(count) && count >= 0 && count <= MOST_SPARES, SPARE),
      ),
    ],
    SPARE,
  ),
  sandbox: v.partial(v.strictObject(sandboxKeys, "a table: [sandbox]")),
  publish: v.partial(v.strictObject(publishKeys, "a table: [publish]")),
  providers: v.record(v.string(), provider, "tables: [providers.<name>]"),
};

const settingsSchema = v.partial(v.strictObject(topKeys));

/** One config file, as written. */
export type Settings = v.InferOutput<typeof settingsSchema>;

function unknownKey(file: string, table: string[], key: string): HarnessError {
  const tables: Record<string, object> = {
    publish: publishKeys,
    sandbox: sandboxKeys,
    providers: providerKeys,
    runners: runnerKeys,
    services: serviceKeys,
  };
  const valid = Object.keys(tables[table[0] ?? ""] ?? topKeys);
  const inTable = (name: string): string => [...table, name].join(".");
  // An abbreviation such as "cmd" is fewer edits away from any short key than from the one that it stands for.
  const spelledOut = valid.filter((name) => name[0] === key[0] && [...key].every((letter) => name.includes(letter)));
  const nearest = inTable(closest(key.toLowerCase(), spelledOut.length > 0 ? spelledOut : valid));
  const hints = [`The keys allowed there are: ${valid.join(", ")}.`];
  if (table.length > 0 && Object.hasOwn(topKeys, key)) hints.unshift(`Move "${key}" above the first [table] line.`);
  if (table.length === 0 && Object.hasOwn(sandboxKeys, key)) hints.unshift(`Move "${key}" below a [sandbox] line.`);
  return new HarnessError("bad-config", `${file}: unknown key "${inTable(key)}". Did you mean "${nearest}"?`, hints);
}

function parseToml(file: string, content: string): unknown {
  try {
    return parse(content);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const reason = error.message.split("\n", 1)[0]?.replace("Invalid TOML document: ", "");
    throw new HarnessError("bad-config", `${file}, line ${error.line}, is not valid TOML: ${reason}.`, [
      `Correct that line: ${content.split("\n")[error.line - 1]?.trim().slice(0, 200)}`,
    ]);
  }
}

export function parseSettings(file: string, content: string): Settings {
  const result = v.safeParse(settingsSchema, parseToml(file, content));
  if (result.success) return result.output;
  const unknown = result.issues.find(({ expected }) => expected === "never")?.path?.map(({ key }) => String(key));
  if (unknown) throw unknownKey(file, unknown.slice(0, -1), unknown.at(-1) ?? "");
  const keyOf = (issue: v.BaseIssue<unknown>): string | undefined => v.getDotPath(issue)?.replace(/[.](\d+)$/, "[$1]");
  const faults = result.issues.slice(0, 5).map((issue) => `"${keyOf(issue)}" must be ${issue.message}`);
  throw new HarnessError("bad-config", `${file}: ${faults.join("; ")}.`, ["Correct the file, then try again."]);
}
