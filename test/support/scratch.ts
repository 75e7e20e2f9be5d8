import { spawn, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { processesOf } from "./processes.ts";

export { isRunning, processesOf } from "./processes.ts";

export const PROJECT = resolve(import.meta.dirname, "../..");
export const CLI = join(PROJECT, "dist/cli.cjs");

/** A temporary folder with its own HOME and an emptied environment, in which `gz-ia` is this build. */
export function scratchFolder() {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "gz-ia-test-")));
  const home = join(root, "home");
  fs.mkdirSync(home);
  fs.mkdirSync(join(root, "bin"));
  fs.symlinkSync(CLI, join(root, "bin/gz-ia"));
  fs.writeFileSync(
    join(home, ".gitconfig"),
    "[user]\nname = Developer\nemail = developer@example.com\n[init]\ndefaultBranch = main\n" +
      '[protocol "file"]\nallow = always\n[maintenance]\nauto = false\n',
  );
  const env = {
    PATH: [join(root, "bin"), dirname(process.execPath), process.env.PATH].join(":"),
    HOME: home,
    LANG: "C.UTF-8",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_EDITOR: "true",
  };
  onTestFinished(() => removeScratch(root, home));
  return { root, home, env };
}

/** Commands and files at one folder. Functions without `try` throw when the command fails. */
export function at(dir, env) {
  const run = (argv, options = {}) => {
    const result = spawnSync(argv[0], argv.slice(1), {
      cwd: dir,
      encoding: "utf8",
      timeout: 100_000,
      maxBuffer: 2 ** 28,
      ...options,
      env: { ...env, ...options.env },
    });
    if (result.error) throw result.error;
    return { status: result.status, signal: result.signal, stdout: result.stdout, stderr: result.stderr };
  };
  const must = (argv) => {
    const { status, stdout, stderr } = run(argv);
    if (status !== 0) throw new Error(`${argv.join(" ")} exited ${status}\n${stdout}${stderr}`);
    return stdout.replace(/\n$/, "");
  };
  const place = {
    dir,
    env,
    run,
    at: (path) => at(resolve(dir, path), env),
    path: (path) => resolve(dir, path),
    git: (...args) => must(["git", ...args]),
    sh: (script, ...args) => must(["sh", "-ec", script, "sh", ...args]),
    gz: (...args) => must(["gz-ia", ...args]),
    /** Several commands in turn, whose arguments hold no spaces. */
    gzEach(...commands) {
      for (const command of commands) place.gz(...command.trim().split(" "));
    },
    tryGz: (...args) => run(["gz-ia", ...args]),
    /** The JSON document that a command prints, whatever its exit status. */
    json(...args) {
      const split = args.includes("--") ? args.indexOf("--") : args.length;
      return JSON.parse(place.tryGz(...args.slice(0, split), "--json", ...args.slice(split)).stdout);
    },
    /** Starts gz-ia without waiting. `done` gives its result. */
    startGz(args, options = {}) {
      const child = spawn("gz-ia", args, { cwd: dir, ...options, env: { ...env, ...options.env } });
      const output = { stdout: "", stderr: "" };
      child.stdout?.on("data", (chunk) => (output.stdout += chunk));
      child.stderr?.on("data", (chunk) => (output.stderr += chunk));
      const done = new Promise((end) => child.on("close", (status, signal) => end({ status, signal, ...output })));
      return { child, output, done };
    },
    /** Runs a shell script in a new, named session and gives that session. */
    session(name, script, ...flags) {
      return JSON.parse(place.gz("run", "--json", "--name", name, ...flags, "--", "sh", "-ec", script));
    },
    events: (id) =>
      place
        .gz("logs", id, "--json")
        .split("\n")
        .map((line) => JSON.parse(line)),
    write(path, content, mode) {
      fs.mkdirSync(dirname(resolve(dir, path)), { recursive: true });
      fs.writeFileSync(resolve(dir, path), content, { mode });
    },
    read: (path) => fs.readFileSync(resolve(dir, path), "utf8"),
    has: (path) => fs.lstatSync(resolve(dir, path), { throwIfNoEntry: false }) !== undefined,
    commit(files, message = "change") {
      for (const [path, content] of Object.entries(files)) place.write(path, content);
      place.git("add", "-A");
      place.git("commit", "-q", "-m", message);
      return place.git("rev-parse", "HEAD");
    },
  };
  return place;
}

/** A repository with one commit, in a scratch folder. */
export function scratchRepo({ files = { "a.txt": "one\n", "b.txt": "two\n" }, name = "repo", init = [] } = {}) {
  const { root, home, env } = scratchFolder();
  fs.mkdirSync(join(root, name));
  const repo = at(join(root, name), env);
  repo.git("init", "-q", ...init);
  repo.commit(files, "first");
  return { ...repo, root, home };
}

export async function eventually(condition, timeoutMs = 30_000) {
  const deadline = Date.now() + timeoutMs;
  // Many conditions start a process, so a long wait asks less often.
  for (let pauseMs = 20; ; pauseMs = Math.min(pauseMs * 1.5, 200)) {
    const value = await condition();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Never became true: ${condition}`);
    await sleep(pauseMs);
  }
}

export const backgroundWorkEnds = (repo) => eventually(() => processesOf(repo.home).length === 0);

function removeScratch(root, home) {
  for (const pid of processesOf(home)) spawnSync("kill", ["-KILL", String(pid)]);
  spawnSync("sh", ["-c", 'rm -rf "$1" || { chmod -R u+rwx "$1"; rm -rf "$1"; }', "sh", root]);
}
