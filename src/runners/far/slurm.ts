import { rmSync, writeFileSync } from "node:fs";
import { HarnessError, type Hint, hint } from "../../base/model/error.ts";
import type { Launch } from "../../base/model/launch.ts";
import type { Env } from "../../base/model/session.ts";
import { readText } from "../../base/system/files.ts";
import { capture, findProgram } from "../../base/system/spawn.ts";

/** Set where Slurm ended the job, and says so in words: "ran out of time". */
type Cause = { reason: "timeout" | "memory" | "killed" | "interrupted"; words: string } | null;

export type JobState = { state: "pending"; reason: string } | { state: "running" } | { state: "ended"; cause: Cause };

/** Slurm's final states. In any other, such as COMPLETING or SUSPENDED, the job's processes may be alive. */
const ENDS: Record<string, Cause> = {
  COMPLETED: null,
  FAILED: null,
  CANCELLED: { reason: "killed", words: "was cancelled" },
  TIMEOUT: { reason: "timeout", words: "ran out of time" },
  DEADLINE: { reason: "timeout", words: "missed its deadline" },
  OUT_OF_MEMORY: { reason: "memory", words: "ran out of memory" },
  PREEMPTED: { reason: "interrupted", words: "was pre-empted" },
  NODE_FAIL: { reason: "interrupted", words: "lost its node" },
  BOOT_FAIL: { reason: "interrupted", words: "was given a node that did not start" },
};

/**
 * Takes a folder and a command. Slurm's own `--chdir` would go on in /tmp on a node that lacks the folder. With `exec`
 * the command is the job's main process, so the job lasts until it has dealt with SIGTERM.
 */
const SCRIPT = `for word; do shift; set -- "$@" "\${word#=}"; done; cd "$1" && shift && exec "$@"`;

/** Each word gets a mark, which the script takes off: Slurm reads a lone `:` as the start of another job. */
const scriptWords = ({ cwd, argv }: Launch): string[] => [cwd, ...argv].map((word) => `=${word}`);

/** These would run a session twice, never return, or put the job where `squeue` does not look. */
const UNUSABLE_OPTION = /^(--(array|clusters?|wait|wrap|test-only)(=|$)|-[aMW])/;

const CHECK_OPTIONS = "Check the runner's `slurm` options against the partitions that `sinfo` lists.";
const CHECK_CONTROLLER = hint("See whether Slurm answers there", ["scontrol", "ping"]);

/** Keeps only those of Slurm's variables that lead to the cluster. Others filter `squeue`, or describe a job that we are in. */
function withoutJobSettings(env: Env): Env {
  const isSetting = (name: string): boolean =>
    /^(SQUEUE_|SCANCEL_|SLURM_(?!(CONF|CONF_SERVER|CLUSTERS|JWT)$))/.test(name);
  return Object.fromEntries(Object.entries(env).filter(([name]) => !isSetting(name)));
}

/** Slurm expands `%` in a file's name, unless the name has a backslash. */
const literalFileName = (path: string): string =>
  path.includes("\\") ? path.replaceAll("\\", "\\\\") : path.replaceAll("%", "%%");

function toJobState(state: string, reason: string): JobState {
  if (state === "PENDING") return { state: "pending", reason };
  if (state === "CONFIGURING") return { state: "pending", reason: "its node is starting" };
  const cause = ENDS[state];
  return cause === undefined ? { state: "running" } : { state: "ended", cause };
}

const LAST_WORDS: Record<string, string> = {
  "***": "CANCELLED",
  "DUE TO SIGNAL": "CANCELLED",
  "DUE TO TIME LIMIT": "TIMEOUT",
  "DUE TO PREEMPTION": "PREEMPTED",
  "DUE TO NODE FAILURE": "NODE_FAIL",
};

/** The controller forgets an ended job after 5 minutes by default, but the node has written to the job's log why it ended it. */
function endInLog(log: string): JobState | null {
  const [, why = ""] = /\*\*\* JOB \d+ ON \S+ CANCELLED AT \S+ (.*)/.exec(readText(log) ?? "") ?? [];
  const state = Object.entries(LAST_WORDS).find(([words]) => why.toUpperCase().startsWith(words))?.[1];
  return state ? toJobState(state, "") : null;
}

/** Runs on the far side, and needs no accounting. A `name` is unique to one job. */
export function slurm(options: string[], env: Env) {
  const ownEnv = withoutJobSettings(env);
  const clusterEnv = Object.fromEntries(Object.entries(ownEnv).filter(([name]) => name.startsWith("SLURM_")));

  /** A job inherits the variables of the command that submits it, so none has to be an argument. */
  const jobEnv = (launch: Launch): Env => ({ ...withoutJobSettings(launch.env), ...clusterEnv });

  function program(name: string): string {
    const path = findProgram(name, env);
    if (path) return path;
    throw new HarnessError("failed", `Slurm's ${name} is not on the PATH.`, [
      "Run gz-ia on the cluster's login node, or name that node in the runner's `ssh`.",
    ]);
  }

  async function run(name: string, args: string[], advice: Hint, variables = ownEnv): Promise<string> {
    const { status, stdout, stderr } = await capture({ argv: [program(name), ...args], cwd: "/", env: variables });
    if (status === 0) return stdout.toString();
    throw new HarnessError("failed", `Slurm's ${name} failed: ${stderr.trim() || `exit status ${status}`}`, [advice]);
  }

  /** Ours come last, where they win. */
  function allocation(name: string): string[] {
    const unusable = options.find((option) => UNUSABLE_OPTION.test(option));
    if (unusable === undefined) return [...options, "--nodes=1", "--ntasks=1", `--job-name=${name}`, "--export=ALL"];
    throw new HarnessError("bad-config", `A session cannot run with Slurm's option ${unusable}.`, [
      "Take it out of the runner's `slurm` list.",
    ]);
  }

  async function find(name: string): Promise<{ id: string; job: JobState } | null> {
    const query = ["--noheader", "--all", "--states=all", "--me", `--name=${name}`, "--sort=-i", "--format=%A %T %r"];
    const [, id, state, reason = ""] = /^(\d+) (\S+) (.*)/m.exec(await run("squeue", query, CHECK_CONTROLLER)) ?? [];
    return id && state ? { id, job: toJobState(state, reason) } : null;
  }

  return {
    /** Throws, naming what is missing or wrong, unless a job could be submitted. */
    async probe(): Promise<void> {
      for (const name of ["sbatch", "squeue", "scancel", "srun"]) program(name);
      await run("sbatch", [...allocation("gz-ia"), "--test-only", "--wrap=true"], CHECK_OPTIONS);
    },

    /** The job outlives this process. It gets the launch's environment and no other, and prints to `log`. */
    async submit(name: string, launch: Launch, log: string): Promise<void> {
      const script = `${log}.${name}.sh`;
      const batch = [...allocation(name), "--no-requeue", "--chdir=/", "--open-mode=append"];
      const output = ["output", "error"].map((stream) => `--${stream}=${literalFileName(log)}`);
      writeFileSync(script, `#!/bin/sh\n${SCRIPT}\n`);
      try {
        await run("sbatch", [...batch, ...output, script, ...scriptWords(launch)], CHECK_OPTIONS, jobEnv(launch));
      } catch (error) {
        // A busy controller can take the job and answer too late.
        if (!(await find(name).catch(() => null))) throw error;
      } finally {
        rmSync(script, { force: true });
      }
    },

    /** Throws if Slurm cannot be asked: that must never look like an end. Null if neither it nor `log` knows the job. */
    stateOf: async (name: string, log?: string) => (await find(name))?.job ?? (log ? endInLog(log) : null),

    async cancel(name: string): Promise<void> {
      const found = await find(name);
      if (found && found.job.state !== "ended") await run("scancel", ["--quiet", found.id], CHECK_CONTROLLER);
    },

    /** A process that runs the launch with its own streams: inside the job `beside` if that runs, or else in a new one. */
    async attached(name: string, launch: Launch, { beside, terminal }: { beside: string | null; terminal: boolean }) {
      const host = beside === null ? null : await find(beside);
      const where =
        host?.job.state === "running"
          ? [`--jobid=${host.id}`, "--overlap", "--nodes=1", "--ntasks=1", `--job-name=${name}`, "--export=ALL"]
          : allocation(name);
      // Without --disable-status, srun answers a Ctrl-C itself.
      const streams = terminal ? ["--pty"] : ["--disable-status"];
      const command = ["/bin/sh", "-c", SCRIPT, "sh", ...scriptWords(launch)];
      return { argv: [program("srun"), ...where, ...streams, "--chdir=/", ...command], cwd: "/", env: jobEnv(launch) };
    },
  };
}
