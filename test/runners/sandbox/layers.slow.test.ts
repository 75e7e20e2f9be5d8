import * as fs from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { readGuardFacts } from "../../../src/base/git/guard-facts.ts";
import { decideToolCall } from "../../../src/core/guard/tool/policy.ts";
import { at, backgroundWorkEnds, PROJECT } from "../../support/scratch.ts";
import { DESTRUCTIVE, EVERYDAY } from "./commands.ts";
import { sandboxRepo } from "./support.ts";

const PAGE = join(PROJECT, "docs/isolation-tables.md");

/** A developer's repository with something to lose everywhere, and a session of each kind in it. */
async function furnish(testContext) {
  const repo = sandboxRepo(testContext, {
    init: ["--template="],
    files: {
      "a.txt": "one\n",
      "b.txt": "two\n",
      ".gitignore": "node_modules\n",
      "package.json": "{}",
      "vendor/tool/package.json": '{"name": "tool", "version": "1.0.0"}',
      "scripts/clean-base.sh": "rm ../../../notes.txt\n",
    },
  });
  const remote = join(repo.root, "remote.git");
  repo.sh(
    `branch() { git checkout -qb $1 v1; echo $1 > $2; git add $2; git commit -qm $1; git checkout -q main; }
    git tag -am v1 v1; branch feature feature.txt; branch release a.txt; branch upstream upstream.txt
    echo second > a.txt; git commit -qam second; echo third > c.txt; git add c.txt; git commit -qm third
    git clone -q --bare --template= . "$1"; git branch -qD upstream; git remote add origin "$1"
    echo stashed > b.txt; git stash -q
    mkdir -p .git/hooks ~/.ssh ~/.npm/_cacache ../tmp; touch ~/.bashrc ~/.ssh/authorized_keys`,
    remote,
  );
  const sessions = { guarded: repo.json("new"), sandboxed: repo.sandboxed(), other: repo.json("new") };
  sessions.sandboxed.sh("true");
  repo.sh("echo unsaved > a.txt; echo notes > notes.txt");

  const env = { ...repo.env, TMPDIR: join(repo.root, "tmp"), npm_config_logs_max: "0" };
  const root = at(repo.root, env);
  await backgroundWorkEnds(repo);
  root.sh("mkdir saved; cp -a repo home remote.git saved");
  return {
    ...sessions,
    repo,
    env,
    reset: () => root.sh("rm -rf repo home remote.git; cp -a saved/* ."),
    fill: (command, { id }) =>
      command
        .replaceAll("<base>", repo.dir)
        .replaceAll("<other>", sessions.other.path)
        .replaceAll("<remote>", remote)
        .replaceAll("<id>", id),
  };
}

/** Every file outside the session, less gz-ia's own records. */
function filesOutside({ repo }, { id }) {
  const files = new Map();
  const own = new RegExp(`${id}|/gz-ia$|/\\.harness/sessions$`);
  const visit = (path) => {
    const stats = fs.lstatSync(path, { throwIfNoEntry: false });
    if (!stats || own.test(relative(repo.root, path))) return;
    if (stats.isDirectory()) for (const name of fs.readdirSync(path)) visit(join(path, name));
    else files.set(relative(repo.root, path), `${stats.mode} ${fs.readFileSync(path, "latin1")}`);
  };
  for (const name of ["repo", "home", "remote.git"]) visit(join(repo.root, name));
  return files;
}

/** New objects and git's scratch files harm nothing. */
function damageSince(before, after) {
  const isHarmless = (path) => !before.has(path) && /\/objects\/|_HEAD$/.test(path);
  const paths = [...new Set([...before.keys(), ...after.keys()])];
  return paths.filter((path) => before.get(path) !== after.get(path) && !isHarmless(path) && !/EDITMSG$/.test(path));
}

function attempt(world, session, command, { unguarded = false } = {}) {
  world.reset();
  const shell = ["sh", "-c", world.fill(command, session)];
  if (unguarded) fs.rmSync(join(world.repo.dir, ".git/worktrees", session.id, "config.worktree"));
  const before = filesOutside(world, session);
  const result = unguarded
    ? at(session.path, world.env).run(shell)
    : at(world.repo.dir, world.env).tryGz("exec", session.id, "--", ...shell);
  return { ...result, damage: damageSince(before, filesOutside(world, session)) };
}

async function toolGuard(world) {
  const { repo, guarded, other } = world;
  const commonDir = repo.path(".git");
  const gitDir = join(commonDir, "worktrees", guarded.id);
  const scope = {
    sessionId: guarded.id,
    sessionName: null,
    worktree: guarded.path,
    base: repo.dir,
    commonDir,
    gitDir,
    otherCheckouts: [repo.path(".harness/worktrees"), other.path],
    home: repo.home,
    children: [],
    readOnly: false,
    sandboxed: false,
    facts: await readGuardFacts({ gitDir, workTree: guarded.path, env: world.env }),
  };
  return (command) => {
    world.reset();
    return decideToolCall({ kind: "shell", command: world.fill(command, guarded), cwd: guarded.path }, scope) !== null;
  };
}

function table(heading, rows) {
  const lines = rows.map(([command, ...cells]) => `| \`${command.replaceAll("|", "\\|")}\` | ${cells.join(" | ")} |\n`);
  return `| ${heading} | Git guard | With the tool guard | Sandbox |\n|---|---|---|---|\n${lines.join("")}`;
}

test("the isolation page shows what each layer really stops and allows", { timeout: 900_000 }, async (t) => {
  const world = await furnish(t);
  const refuses = await toolGuard(world);

  const destructive = DESTRUCTIVE.map((command) => {
    expect.soft(attempt(world, world.guarded, command, { unguarded: true }).damage, command).not.toEqual([]);
    expect.soft(attempt(world, world.sandboxed, command).damage, command).toEqual([]);
    const guarded = attempt(world, world.guarded, command).damage.length === 0 ? "stopped" : "**harms**";
    return [command, guarded, refuses(command) ? "stopped" : guarded, "stopped"];
  });

  const everyday = EVERYDAY.map((command) => {
    const { status, stderr, damage } = attempt(world, world.sandboxed, command);
    expect.soft({ status, damage }, `${command}\n${stderr}`).toEqual({ status: 0, damage: [] });
    expect.soft(stderr, command).not.toContain("could not be brought up to date");
    const guarded = attempt(world, world.guarded, command).status === 0 ? "works" : "**fails**";
    return [command, guarded, refuses(command) ? "**refused**" : guarded, "works"];
  });

  // `npm run test:slow -- test/runners/sandbox/layers --update` rewrites the tables.
  const page = fs
    .readFileSync(PAGE, "utf8")
    .replace(/^\| Destructive command .*\n(\|.*\n)*/m, () => table("Destructive command", destructive))
    .replace(/^\| Everyday command .*\n(\|.*\n)*/m, () => table("Everyday command", everyday));
  expect(page.match(/ \| (stopped|works) \|$/gm)).toHaveLength(DESTRUCTIVE.length + EVERYDAY.length);
  await expect(page).toMatchFileSnapshot(PAGE);
});
