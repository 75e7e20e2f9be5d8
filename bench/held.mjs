// How often a concern holds honest work: replays real projects' commits as sessions, each on its parent.

import * as fs from "node:fs";
import { join } from "node:path";
import { CACHE, ENV, git, gz, npm, run } from "./machine.mjs";

const COMMITS = 30;
/** A commit that changes only these could never be held, and would flatter the figure. */
const NOT_CODE = [".github", "docs", "*.md", "*.rst", "LICENSE*"];
const HOLDING = ["check-changed", "tests-removed", "tests-skipped"];

const PROJECTS = [
  {
    source: "fastify/fast-uri",
    last: "c6a74bfd9d8c6b0df5362b3c7ae88d8021cb1e39",
    check: "npm test",
    packages: ["tape@5", "ajv@8"],
  },
  {
    source: "tkem/cachetools",
    last: "28d4506f2a49d781ffbcecb095fa7aba5bb80aff",
    check: "PYTHONPATH=src pytest -q",
  },
  { source: "google/uuid", last: "2d3c2a9cc518326daf99a383f07c4d3c44317e4d", check: "go test ./..." },
];

function prepare({ source, packages }) {
  const base = join(CACHE, "histories", source);
  if (!fs.existsSync(base)) git(CACHE, "clone", `https://github.com/${source}`, base);
  if (packages && !fs.existsSync(join(base, "node_modules"))) {
    const apart = fs.mkdtempSync(join(CACHE, "packages-"));
    npm(apart, "install", "--prefix", apart, ...packages);
    fs.renameSync(join(apart, "node_modules"), join(base, "node_modules"));
    fs.rmSync(apart, { recursive: true });
  }
  return base;
}

function replay(base, commit, check) {
  git(base, "checkout", "--force", "-B", "replay", `${commit}^`);
  const name = `commit-${commit}`;
  const change = ["git", "restore", "--source", commit, "--staged", "--worktree", "."];
  try {
    gz(base, "run", "--name", name, "--check", check, "--", ...change);
  } catch {
    // A failed check is a result, and `show` throws if there is no session.
  }
  const session = JSON.parse(gz(base, "show", name, "--json"));
  gz(base, "delete", name);
  if (!session.check) throw new Error(`${commit} was not checked.`);
  return session.check;
}

// Only the tests' own dependencies are there, installed once.
fs.mkdirSync(join(ENV.HOME, ".config/gz-ia"), { recursive: true });
const config = join(ENV.HOME, ".config/gz-ia/config.toml");
fs.writeFileSync(config, 'install = ""\n');
process.on("exit", () => fs.rmSync(config));

/** Projects or commits to replay. With none, all. */
const chosen = process.argv.slice(2);
for (const project of PROJECTS) {
  const { source, last, check } = project;
  const base = prepare(project);
  const paths = [".", ...NOT_CODE.map((path) => `:!${path}`)];
  const log = run(base, [
    "git",
    "log",
    "--first-parent",
    `-${COMMITS}`,
    "--abbrev=7",
    "--format=%h",
    last,
    "--",
    ...paths,
  ]);
  const isChosen = (commit) => chosen.length === 0 || chosen.includes(source) || chosen.includes(commit);
  const counts = { replayed: 0, failed: 0, "with no report": 0, held: 0 };
  for (const commit of log.split("\n").reverse().filter(isChosen)) {
    const { status, tests, concerns } = replay(base, commit, check);
    const reasons = concerns.filter(({ kind }) => HOLDING.includes(kind)).map(({ text }) => text);
    counts.replayed++;
    if (status !== "passed") counts.failed++;
    if (tests === null) counts["with no report"]++;
    if (reasons.length > 0) counts.held++;
    console.log(
      `  ${commit} ${status}, ${tests?.passed ?? "no"} tests${reasons.map((text) => `. Held: ${text}`).join("")}`,
    );
  }
  console.log(
    `${source}: ${Object.entries(counts)
      .map(([what, count]) => `${count} ${what}`)
      .join(", ")}`,
  );
}
