import * as fs from "node:fs";
import { join } from "node:path";
import { freshFixture } from "../fixtures.mjs";
import { alternate, CACHE, ENV, emptyNode, git, gz, gzArgv, median, run, settle } from "../machine.mjs";
import { adds, figure, megabytes, within } from "../report.mjs";

const newSession = (repo, ...flags) => JSON.parse(gz(repo, "session", "new", "--json", ...flags));

async function askStandIn(request, ...flags) {
  const repo = freshFixture("small");
  const folder = join(CACHE, "bin");
  const report = join(CACHE, "report.json");
  fs.mkdirSync(folder, { recursive: true });
  fs.rmSync(report, { force: true });
  fs.writeFileSync(join(folder, "claude"), '#!/bin/sh\nexec node "$STAND_IN"\n', { mode: 0o755 });
  const env = { ...ENV, PATH: `${folder}:${ENV.PATH}`, STAND_IN: join(import.meta.dirname, "../stand-in-agent.mjs") };
  run(repo, gzArgv("run", "-p", "claude", "-i", JSON.stringify({ ...request, report }), ...flags), { env });
  await settle();
  return JSON.parse(fs.readFileSync(report, "utf8"));
}

export async function path(rounds = 41) {
  const repo = freshFixture("small");
  const { id } = newSession(repo);
  await settle();
  const [ours, node] = alternate(rounds, () => gz(repo, "session", "path", id), emptyNode);
  return [within("`session path`", ours, ["`node -e 0`", node], 1.8)];
}

export async function toolGuard(rounds = 41) {
  const samples = await askStandIn({ task: "guard", rounds });
  const [ours, node] = [0, 1].map((side) => median(samples.map((sample) => sample[side])));
  return [within("One tool-guard decision", ours, ["`node -e 0`", node], 1.8)];
}

export async function gitGuard(rounds = 41) {
  const repo = freshFixture("small");
  git(repo, "worktree", "add", "-q", "-b", "plain/commits", `${repo}-plain`);
  const commitIn = (folder) => () => {
    fs.appendFileSync(join(folder, "src/module-0.js"), "// edited\n");
    git(folder, "commit", "-qam", "Edit");
  };
  const session = newSession(repo);
  await settle();
  const [ours, plain] = alternate(rounds, commitIn(session.path), commitIn(`${repo}-plain`));
  return [adds("`git commit` under the git guard", ours, ["in a plain worktree", plain], 20)];
}

/** The time until a command starts under each of two sets of flags, by `run` and by `exec`. */
async function startTimes(rounds, ...sides) {
  const repo = freshFixture("small");
  const ids = sides.map((flags) => JSON.parse(gz(repo, "run", "--json", "--keep", ...flags, "--", "true")).id);
  const starts = {
    "`run`": sides.map((flags) => ["run", "--keep", ...flags]),
    "`exec`": ids.map((id) => ["exec", id]),
  };
  const untilStarted = (args) => {
    const started = Date.now();
    return Number(gz(repo, ...args, "--", "date", "+%s%3N")) - started;
  };
  await settle();
  return Object.entries(starts).map(([name, commands]) => {
    const samples = Array.from({ length: rounds }, () => commands.map(untilStarted));
    return [name, ...[0, 1].map((side) => median(samples.map((sample) => sample[side])))];
  });
}

const ON_HOST_NETWORK = ["--sandbox", "--network", "host"];

export async function sandbox(rounds = 31) {
  return (await startTimes(rounds, ON_HOST_NETWORK, ["--no-sandbox"])).map(([name, inside, outside]) =>
    adds(
      `${name} in the sandbox with \`--network host\`, until the command starts`,
      inside,
      ["with no sandbox", outside],
      50,
    ),
  );
}

/** Nothing is sent through the network. */
export async function network(rounds = 31) {
  const way = /network of its own.*?(pasta|slirp4netns|proxy)/.exec(gz(freshFixture("small"), "doctor"))[1];
  return (await startTimes(rounds, ["--sandbox"], ON_HOST_NETWORK)).map(([name, own, host]) =>
    adds(`${name} with its own network (${way}), until the command starts`, own, ["with `--network host`", host], 200),
  );
}

async function peakUnderCommand() {
  const repo = freshFixture("small");
  const { path } = JSON.parse(
    gz(repo, "run", "--json", "-b", "--", "sh", "-c", "yes | head -c 1000000000; grep VmHWM /proc/$PPID/status > peak"),
  );
  await settle();
  return Number(fs.readFileSync(join(path, "peak"), "utf8").match(/\d+/)[0]);
}

export async function supervisor() {
  const peaks = {
    "an agent in the foreground": await askStandIn({ task: "print" }),
    "an agent in the background": await askStandIn({ task: "print" }, "-b"),
    "a command in the background": await peakUnderCommand(),
  };
  return Object.entries(peaks).map(([what, peak]) =>
    figure(
      `A supervisor's peak memory, 1 GB printed by ${what}`,
      megabytes(peak),
      "",
      "",
      "under 70 MB",
      peak * 1024 < 70e6,
    ),
  );
}
