import { join } from "node:path";
import { expect } from "vitest";
import { at, backgroundWorkEnds, CLI } from "../../support/scratch.ts";

/** Runs gz-ia and kills it at that step. Gives null if it got that far, and its result if it ended first. */
export function runUntilStep(repo, step, args) {
  const argv = [process.execPath, "--require", join(import.meta.dirname, "kill-at-step.cjs"), CLI, ...args];
  const result = repo.run(argv, { env: { KILL_AT_STEP: String(step) } });
  return result.signal === "SIGKILL" ? null : result;
}

/** Says whether the command got as far as that step. One that ends first must have succeeded. */
export function killAtStep(repo, step, args) {
  const result = runUntilStep(repo, step, args);
  if (result) expect(result.status, `${args.join(" ")}: ${result.stdout}${result.stderr}`).toBe(0);
  return result === null;
}

/**
 * Kills the command at its first step, then at its second, and so on, each time from the same start. Gives the answers
 * of `check`. `prepare` makes what would not survive being copied.
 */
export async function killAtEveryStep(repo, args, check, prepare = () => {}) {
  const root = at(repo.root, repo.env);
  await backgroundWorkEnds(repo);
  root.sh("cp -a repo saved");
  const outcomes = [];
  for (let step = 1; ; step++) {
    prepare();
    if (!killAtStep(repo, step, args)) return new Set(outcomes);
    const next = repo.tryGz("list");
    expect(next, `the command after a kill at step ${step}`).toMatchObject({ status: 0 });
    expect(next.stderr, `step ${step}`).not.toContain("Could not finish");
    outcomes.push(await check(`after a kill at step ${step}`));
    await backgroundWorkEnds(repo);
    expect(repo.sh("find .git -name '*.lock' -not -path '.git/gz-ia/*'"), `step ${step}`).toBe("");
    root.sh("rm -rf repo; cp -a saved repo");
  }
}
