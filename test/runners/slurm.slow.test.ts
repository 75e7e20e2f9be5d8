import { expect, test } from "vitest";
import { shellProvider } from "../run/queue/support.ts";
import { needs } from "../support/programs.ts";
import { eventually, scratchRepo } from "../support/scratch.ts";
import { SLURM_PROGRAMS, startSlurm } from "../support/slurm.ts";
import { openTerminal } from "../support/terminal.ts";
import { configure, withRunner } from "./support.ts";

const ON = ["--on", "far"];

/** The provider `shell` runs its prompt. Each node has room for one job. */
async function open(t, options = {}) {
  needs(t, ...SLURM_PROGRAMS);
  const cluster = await startSlurm({ cpus: 1, ...options });
  const repo = withRunner(options.ssh ? scratchRepo() : cluster.onLoginNode(scratchRepo()), { runner: cluster.runner });
  configure(repo, shellProvider("-c"));
  return {
    cluster,
    repo,
    outside: repo.at(repo.root),
    jobs: (format) => cluster.run("squeue", "--noheader", `--format=${format}`).split("\n").filter(Boolean),
    start: (name, script, ...flags) =>
      repo.json("run", "-b", "--name", name, ...ON, ...flags, "-p", "shell", "-i", script),
    ended(name) {
      repo.tryGz("wait", name, "--timeout", "90s");
      return repo.json("show", name);
    },
  };
}

/** Like a client, it ends in good order when it is told to. Run again, it finishes. */
const interruptible = ({ root }) => `if [ -e first ]; then echo 2 > second; exit; fi
  trap 'echo saved > last-words; exit 0' TERM; echo 1 > first; hostname > ${root}/node; while :; do sleep 0.2; done`;

test("a session is queued while its job is pending, and kill cancels the job, pending or running", async (t) => {
  const { cluster, repo, outside, jobs, start, ended } = await open(t);
  cluster.run("scontrol", "update", "partitionname=main", "state=down");
  for (const name of ["never", "later"]) start(name, `echo 1 > work; touch ${repo.root}/${name}; sleep 1000`);
  await eventually(() => repo.json("list").sessions.every(({ state }) => state === "queued"));
  await eventually(() => /PartitionDown/.test(repo.gz("show", "never")));
  repo.gz("kill", "never");
  expect(jobs("%T")).toEqual(["PENDING"]);

  cluster.run("scontrol", "update", "partitionname=main", "state=up");
  await eventually(() => outside.has("later") && repo.json("show", "later").state === "working");
  repo.gz("kill", "later");
  await eventually(() => jobs("%T").length === 0);
  expect(ended("never")).toMatchObject({ state: "no-changes", stopReason: "killed" });
  expect(ended("later")).toMatchObject({ state: "stopped", stopReason: "killed", change: { files: 1 } });
  expect(outside.has("never")).toBe(false);
});

test("a pre-empted job is not taken for finished, keeps its work, and resume --all goes on", async (t) => {
  const { cluster, repo, outside, start, ended } = await open(t);
  start("s", interruptible(repo), "--check", "test -e second");
  const node = await eventually(() => outside.has("node") && outside.read("node").trim());
  cluster.run("sbatch", "--partition=urgent", `--nodelist=${node}`, "--output=/dev/null", "--wrap=true");
  expect(ended("s")).toMatchObject({ state: "stopped", stopReason: "interrupted", change: { files: 2 } });
  expect(repo.gz("logs", "s")).toContain("was pre-empted");
  repo.gz("resume", "--all");
  expect(ended("s")).toMatchObject({ state: "done", change: { files: 3 }, check: { status: "passed" } });
});

test("a job that ran out of time says so even when Slurm has forgotten it, and can be resumed", async (t) => {
  const { cluster, repo, outside, jobs, start, ended } = await open(t, { ssh: true });
  start("s", interruptible(repo));
  await eventually(() => outside.has("node"));
  cluster.cut();
  cluster.run("scontrol", "update", `jobid=${jobs("%A")[0]}`, "endtime=now+1");
  // Slurm looks at time limits twice a minute.
  await eventually(() => jobs("%T").length === 0, 90_000);
  await cluster.forgetEndedJobs();
  cluster.mend();
  expect(ended("s")).toMatchObject({ state: "failed", stopReason: "timeout", change: { files: 2 } });
  expect(repo.gz("logs", "s")).toContain("ran out of time");
  repo.gz("resume", "s", "-i", interruptible(repo));
  repo.gz("get", "s");
  expect(repo.sh("cat first last-words second")).toBe("1\nsaved\n2");
});

test("a task list spreads over both nodes, with setup and checks on a node", async (t) => {
  const { repo, outside } = await open(t);
  configure(repo, 'setup = "hostname | grep node"');
  const meet = `touch ${repo.root}/$(hostname); until [ -e ${repo.root}/node1 -a -e ${repo.root}/node2 ]; do sleep 0.2; done`;
  outside.write(
    "tasks.md",
    ["one", "two", "three"].map((name) => `## ${name}\nhostname > ${name}; ${meet}\n`).join(""),
  );
  repo.gz("run", ...ON, "--tasks", outside.path("tasks.md"), "-p", "shell", "--check", "hostname | grep node");
  repo.gz("wait", "--all", "--timeout", "120s");
  repo.gz("get", "--passing");
  expect(repo.sh("cat one two three | sort -u")).toBe("node1\nnode2");
});

test("exec runs inside the agent's job, or else in one of its own", async (t) => {
  const { repo, outside, jobs, start, ended } = await open(t);
  start("s", `touch ${repo.root}/ready; until [ -e go ]; do sleep 0.2; done`);
  await eventually(() => outside.has("ready"));
  const [job] = jobs("%A %N");
  const where = 'echo "$SLURM_JOB_ID $(hostname)"';
  expect(repo.gz("exec", "s", "--", "sh", "-c", where)).toBe(job);
  expect(repo.json("show", "s").state).toBe("working");
  repo.at(repo.gz("path", "s")).write("go", "");
  expect(ended("s").state).toBe("done");
  const own = repo.run(["gz-ia", "exec", "s", "--", "sh", "-c", `cat; ${where}; exit 7`], { input: "in\n" });
  expect(own).toMatchObject({ status: 7, stdout: expect.stringMatching(/^in\n\d+ node\d\n$/) });
  expect(own.stdout).not.toContain(job);
});

test("through ssh, a command on a node has the terminal, its Ctrl-C and the sandbox", async (t) => {
  const { repo, jobs } = await open(t, { ssh: true });
  needs(t, "bwrap");
  const script = `trap 'echo "$line" > typed; exit 9' INT; echo "$(hostname) $(stty size)"; read line; echo "got $line"
    touch "$GZ_IA_BASE/stray"; while :; do sleep 0.2; done`;
  const line = 'gz-ia run --name s --on far --sandbox -- sh -c "$1"; echo "status $?"; sleep 1000';
  const terminal = openTerminal(t, repo, ["sh", "-c", line, "sh", script], { columns: 120, rows: 30 });
  await terminal.shows(/node\d 30 120/, 90_000);
  terminal.press("hello", "Enter");
  await terminal.shows(/got hello.*Read-only/s);
  terminal.press("C-c");
  await terminal.shows("status 9");
  expect(repo.at(repo.gz("path", "s")).read("typed")).toBe("hello\n");
  await eventually(() => jobs("%T").length === 0);
});
