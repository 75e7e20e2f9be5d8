import fc from "fast-check";
import { expect, onTestFailed, test } from "vitest";
import { backgroundWorkEnds } from "../../support/scratch.ts";
import { PRELUDE, step } from "./oddities.ts";
import { requireHealthy, sandboxRepo } from "./support.ts";

const FIRST_SEED = Number(process.env.GZ_IA_SEED ?? 1);
const SEEDS = Array.from({ length: Number(process.env.GZ_IA_RUNS ?? 12) }, (_, run) => FIRST_SEED + run);

/** One launch's steps, and what the developer does next. */
const round = fc.record({
  steps: fc.array(step, { minLength: 3, maxLength: 6 }),
  next: fc.constantFrom("read odd", "read odd", "doctor --fix", "doctor --fix", "sync odd", "get odd"),
});

test.for(SEEDS)("nothing that a sandbox writes harms the developer, with seed %i", async (seed, t) => {
  const repo = sandboxRepo(t, { files: { "a.txt": "one\n", "b.txt": "two\n", "d/c.txt": "three\n" } });
  repo.git("branch", "origin-of-work", repo.git("commit-tree", "-p", "HEAD", "-m", "other", "HEAD^{tree}"));
  repo.session("bystander", "echo x > work");
  repo.gz("new", "--sandbox", "--name", "odd");
  const done = [];
  onTestFailed(() => console.error(`Again: GZ_IA_SEED=${seed} GZ_IA_RUNS=1 npm run fuzz\n${done.join("\n")}`));
  /** A command may refuse, but must end, and speak in the user's terms. */
  const gz = (...args) => {
    const result = repo.run(["gz-ia", ...args], { timeout: 60_000, killSignal: "SIGKILL" });
    expect(result.signal).toBe(null);
    expect(result.stderr).not.toMatch(/\n\s+at .*:\d+|\/run\/gz-ia/);
    expect(result.stderr).not.toContain("\x1b");
    return result;
  };

  for (const { steps, next } of fc.sample(round, { seed, numRuns: 3, unbiased: true })) {
    done.push(...steps, `# gz-ia ${next}`);
    // A step may fall into the trap that an earlier one set.
    const script = 'exec >/dev/null 2>&1; prelude=$1; shift; for step; do timeout 3 sh -c "$prelude$step"; done';
    gz("exec", "odd", "--", "sh", "-c", script, "sh", PRELUDE, ...steps);
    gz(...next.split(" "));
    const { sessions } = JSON.parse(gz("list", "--json").stdout);
    expect(sessions.map(({ name }) => name).sort()).toEqual(["bystander", "odd"]);
    expect(sessions.find(({ name }) => name === "bystander").change).toMatchObject({ files: 1 });
    requireHealthy(repo);
    repo.git("update-ref", "-d", "refs/heads/origin-of-work");
  }
  expect(gz("delete", "odd")).toMatchObject({ status: 0 });
  await backgroundWorkEnds(repo);
  requireHealthy(repo);
});
