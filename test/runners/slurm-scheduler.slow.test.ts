import { describe, expect, test } from "vitest";
import { slurm } from "../../src/runners/far/slurm.ts";
import { needs } from "../support/programs.ts";
import { at, eventually, scratchFolder } from "../support/scratch.ts";
import { SLURM_PROGRAMS, startSlurm } from "../support/slurm.ts";

const ENDS_CLEANLY = "trap 'sleep 1; echo cleaned up; exit' TERM; echo ready; while :; do sleep 1; done";

async function open(t, options) {
  needs(t, ...SLURM_PROGRAMS);
  const { root, env } = scratchFolder();
  const folder = at(root, env);
  const cluster = await startSlurm(options);
  // As in a shell that is itself in a job, and whose `squeue` shows one partition.
  const scheduler = slurm([], { ...cluster.env, NOT_FOR_JOBS: "1", SLURM_JOB_ID: "999", SQUEUE_PARTITION: "urgent" });
  const launch = (script, ...args) => ({
    argv: ["sh", "-c", script, "sh", ...args],
    cwd: root,
    env: { PATH: "/usr/bin:/bin", VALUE: "a,b\nc" },
  });
  return {
    folder,
    cluster,
    scheduler,
    launch,
    async start(name) {
      await scheduler.submit(name, launch(ENDS_CLEANLY), folder.path(name));
      await eventually(() => folder.has(name) && folder.read(name).includes("ready"));
    },
    async causeOf(name) {
      await eventually(async () => (await scheduler.stateOf(name)).state === "ended", 90_000);
      return (await scheduler.stateOf(name)).cause;
    },
  };
}

describe("Slurm as a scheduler", () => {
  test("a job gets its words, folder and variables as they are, and does not run where its folder is missing", async (t) => {
    const { folder, scheduler, launch, causeOf } = await open(t);
    const show = launch('printf "[%s]" "$@" "$PWD" "$VALUE" "$NOT_FOR_JOBS"', ":", "", "--help", "$(id) *");
    const shown = `[:][][--help][$(id) *][${folder.dir}][a,b\nc][]`;
    const logs = ["100%j log", "back\\slash%j"];
    for (const [index, log] of logs.entries()) await scheduler.submit(`job${index}`, show, folder.path(log));
    await scheduler.submit("lost", { ...launch("echo it ran"), cwd: folder.path("missing") }, folder.path("lost"));

    for (const name of ["job0", "job1", "lost"]) expect(await causeOf(name)).toBeNull();
    expect(logs.map(folder.read)).toEqual([shown, shown]);
    expect(folder.read("lost")).toMatch(/^[^\n]*missing\n$/);
    expect(await scheduler.stateOf("job")).toBeNull();
    folder.write("old", "error: *** JOB 7 ON node1 CANCELLED AT 2026-09-21T10:00:00 DUE to SIGNAL Terminated ***\n");
    expect((await scheduler.stateOf("forgotten", folder.path("old"))).cause.reason).toBe("killed");
    const { argv, env } = await scheduler.attached("new", show, { beside: "job0", terminal: false });
    expect(at("/", env).run(argv).stdout).toBe(shown);
  });

  test("tells a cancel from a pre-emption, and lets the job clean up after both", async (t) => {
    const { folder, cluster, scheduler, launch, start, causeOf } = await open(t, { cpus: 1 });
    await Promise.all([start("cancelled"), start("pre-empted")]);
    await scheduler.submit("waiting", launch("true"), folder.path("waiting"));
    await eventually(async () => (await scheduler.stateOf("waiting")).reason === "Resources");
    const beside = await scheduler.attached("x", launch("cat; hostname; exit 7"), { beside: "pre-empted" });
    const node = cluster.run("squeue", "--noheader", "--name=pre-empted", "--format=%N");
    expect(at("/", beside.env).run(beside.argv, { input: "in\n" })).toMatchObject({
      status: 7,
      stdout: `in\n${node}\n`,
    });

    for (const name of ["waiting", "cancelled", "unknown"]) await scheduler.cancel(name);
    cluster.run("sbatch", "--partition=urgent", `--nodelist=${node}`, "--output=/dev/null", "--wrap=true");

    expect(await causeOf("waiting")).toMatchObject({ reason: "killed" });
    expect(await causeOf("cancelled")).toMatchObject({ reason: "killed" });
    expect(await causeOf("pre-empted")).toEqual({ reason: "interrupted", words: "was pre-empted" });
    for (const name of ["cancelled", "pre-empted"]) expect(folder.read(name)).toContain("cleaned up");
  });

  test("names what is wrong, and never takes a silent controller for an ended job", async (t) => {
    const { cluster, scheduler } = await open(t);
    await scheduler.probe();
    await expect(slurm([], { PATH: "/nowhere" }).probe()).rejects.toThrow("sbatch is not on the PATH");
    await expect(slurm(["--partition", "gpu"], cluster.env).probe()).rejects.toThrow(/invalid partition.*gpu/);
    await expect(slurm(["--mem", "8G"], cluster.env).probe()).rejects.toThrow("not available");
    await expect(slurm(["--array=1-2"], cluster.env).probe()).rejects.toThrow("--array=1-2");
    cluster.run("scontrol", "shutdown", "slurmctld");
    await eventually(() =>
      scheduler.stateOf("job").then(
        () => false,
        (error) => /Unable to contact/.test(error.message),
      ),
    );
  });
});
