// A list of tasks in the evening, and its landing in the morning.

import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { releaseArgv, shellProject, taskFile } from "../fixtures.mjs";
import {
  alternate,
  busyMs,
  CACHE,
  ENV,
  emptyNode,
  git,
  gz,
  gzArgv,
  median,
  residentKilobytes,
  run,
  settle,
  timed,
} from "../machine.mjs";
import { figure, megabytes, takes, within } from "../report.mjs";

/** Each edits a file of its own, so all can land. */
const tasksOf = (count) => Array.from({ length: count }, (_, index) => `echo // edited >> src/module-${index}.js`);
const evening = (count) => ["run", "-p", "shell", "--tasks", taskFile(tasksOf(count)), "--jobs", "4"];

function requireLanded(repo, count) {
  const landed = git(repo, "diff", "--name-only", "imported", "HEAD").split("\n").filter(Boolean).length;
  if (landed !== count) throw new Error(`only ${landed} of ${count} tasks have landed`);
}

/** Counts the processes that a command leads to, those in the background included, but not those that git starts. */
async function processesOf(repo, ...args) {
  const [trace, preload] = [join(CACHE, "trace"), join(CACHE, "count.cjs")];
  fs.writeFileSync(trace, "");
  fs.writeFileSync(preload, 'require("fs").appendFileSync(process.env.GIT_TRACE, "node started\\n");');
  await settle();
  run(repo, gzArgv(...args), { env: { ...ENV, GIT_TRACE: trace, NODE_OPTIONS: `--require "${preload}"` } });
  await settle();
  const count = (text) => fs.readFileSync(trace, "utf8").split(text).length - 1;
  return { node: count("node started"), git: count("built-in: git") - count("run_command: ") };
}

export async function processes(_rounds, { tasks = 10 }) {
  const line = (work, { node, git }, share = 1) =>
    figure(work, `${+(node / share).toFixed(1)} of Node, ${+(git / share).toFixed(1)} of git`, "", "");
  const plain = shellProject();
  // The first session of a repository sets up what all share.
  gz(plain, "new");
  const one = await processesOf(plain, "run", "-b", "-p", "shell", "-i", tasksOf(1)[0]);
  const listed = await processesOf(plain, ...evening(tasks));
  const checked = shellProject('check = "true"');
  const night = await processesOf(checked, ...evening(tasks));
  const landing = await processesOf(checked, "get", "--passing");
  requireLanded(checked, tasks);
  return [
    { ...line("Processes for one task, `run -b`", one), target: "2 and 30", met: one.node <= 2 && one.git <= 30 },
    line(`For each task of a list of ${tasks}`, listed, tasks),
    line("The same with a check and the train", night, tasks),
    line("For each of them in `get --passing`", landing, tasks),
  ];
}

export function floor(rounds = 21) {
  const repo = shellProject();
  const calls = 20;
  const script = `for (let n = 0; n < ${calls}; n++) require("child_process").spawnSync("git", ["rev-parse", "HEAD"])`;
  const [node, withGit, version, list] = alternate(
    rounds,
    emptyNode,
    () => run(repo, [process.execPath, "-e", script]),
    () => gz(repo, "--version"),
    () => gz(repo, "list"),
  );
  return [
    takes("The floor: Node starts and ends", node),
    takes("The floor: Node runs one `git rev-parse`", (withGit - node) / calls),
    takes("`gz-ia --version`", version),
    takes("`list` with no sessions", list),
  ];
}

export async function morning(rounds = 1, { tasks = 20 }) {
  const check = "sleep 1";
  const samples = [];
  for (let round = 0; round < rounds; round++) {
    const repo = shellProject(`check = "${check}"`);
    gz(repo, ...evening(tasks));
    await settle();
    const branches = JSON.parse(gz(repo, "list", "--json")).sessions.map(({ branch }) => branch);
    const ours = timed(() => gz(repo, "get", "--passing"));
    requireLanded(repo, tasks);
    const gets = [];
    for (const name of ["one", "two", "three"]) {
      // It starts from the branch and has passed, so this get runs no check either.
      gz(repo, "run", "--name", name, "-p", "shell", "-i", `touch ${name}`);
      await settle();
      gets.push(timed(() => gz(repo, "get", name)));
    }
    git(repo, "reset", "-q", "--hard", "imported");
    const loop = `for branch; do git merge -q --no-ff --no-edit "$branch" && ${check} || exit; done`;
    const plain = timed(() => run(repo, ["sh", "-c", loop, "sh", ...branches]));
    requireLanded(repo, tasks);
    samples.push([ours, median(gets), plain]);
  }
  const [ours, get, plain] = [0, 1, 2].map((side) => median(samples.map((sample) => sample[side])));
  return [
    within(`\`get --passing\` of ${tasks} sessions, after the train`, ours, ["one `get` that runs no check", get], 3),
    within("The same", ours, ["`git merge` and a one-second test run for each branch", plain], 1),
  ];
}

/** The processor time of a command and its background work, and the most memory that all those processes had at once. */
async function costOf(repo, [program, ...args]) {
  const [busy, own] = [busyMs(), process.cpuUsage()];
  let peak = 0;
  const sampler = setInterval(() => {
    peak = Math.max(peak, residentKilobytes());
  }, 100);
  const [status] = await once(spawn(program, args, { cwd: repo, env: ENV, stdio: "ignore" }), "exit");
  await settle();
  clearInterval(sampler);
  if (status !== 0) throw new Error(`${args.join(" ")} exited ${status} in ${repo}`);
  const { user, system } = process.cpuUsage(own);
  return { ms: busyMs() - busy - (user + system) / 1000, peak };
}

async function playNight(argv, count) {
  const repo = shellProject("", argv);
  await settle();
  const night = await costOf(repo, argv(...evening(count), "--check", "true"));
  const firstList = await costOf(repo, argv("list"));
  fs.appendFileSync(join(repo, "src/module-199.js"), "// the developer's\n");
  git(repo, "commit", "-qam", "Move on");
  const listAfterCommit = await costOf(repo, argv("list"));
  git(repo, "reset", "-q", "--hard", "imported");
  const landing = await costOf(repo, argv("get", "--passing"));
  requireLanded(repo, count);
  const steps = [night, firstList, landing];
  const ms = steps.reduce((sum, step) => sum + step.ms, 0);
  return { ms, peak: Math.max(...steps.map(({ peak }) => peak)), list: listAfterCommit.ms, landing: landing.ms };
}

/** Both rows need the long night, which is played once. */
let longNight;

export async function night(_rounds, { tasks = 100 }) {
  const few = Math.ceil(tasks / 10);
  const small = await playNight(gzArgv, few);
  longNight ??= await playNight(gzArgv, tasks);
  return [
    within(
      `Processor time of a night and a morning, ${tasks} tasks`,
      longNight.ms,
      [`the same with ${few}`, small.ms],
      12,
    ),
    figure(
      "Peak memory of all its processes together",
      megabytes(longNight.peak),
      `the same with ${few}: ${megabytes(small.peak)}`,
      "",
    ),
  ];
}

export async function release(_rounds, { tasks = 100 }) {
  const old = await playNight(releaseArgv(), tasks);
  longNight ??= await playNight(gzArgv, tasks);
  return [
    within(
      `Processor time of \`list\` of ${tasks} sessions after a commit`,
      longNight.list,
      ["3d3300f", old.list],
      0.2,
    ),
    within(`Processor time of \`get --passing\` of ${tasks}`, longNight.landing, ["3d3300f", old.landing], 0.2),
    within("Processor time of the whole night and morning", longNight.ms, ["3d3300f", old.ms], 1),
  ];
}
