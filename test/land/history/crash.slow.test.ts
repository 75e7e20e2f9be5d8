import { describe, expect, test } from "vitest";
import { scratchRepo } from "../../support/scratch.ts";
import { killAtEveryStep } from "../../upkeep/recovery/crash.ts";
import { stateOf } from "../../upkeep/recovery/work.ts";
import { divergedSession, LOG, operationsOf } from "./support.ts";

/** Each gives the command to kill, once it has prepared for it. */
const COMMANDS = {
  sync: () => ["sync", "job"],
  rewind(repo) {
    repo.gz("exec", "job", "--", "sh", "-ec", "git commit -qam more; rm -r deep; echo loose > loose");
    return ["rewind", "job", "1"];
  },
  "undo of a sync with conflicts"(repo) {
    repo.commit({ "a.txt": "ours\n" });
    expect(repo.tryGz("sync", "job").status).toBe(3);
    return ["undo", operationsOf(repo)[0].id];
  },
  "undo of an uncommitted get"(repo) {
    repo.gz("get", "job", "--no-commit");
    return ["undo"];
  },
  "redo of a get"(repo) {
    repo.sh("gz-ia get job; gz-ia undo");
    return ["redo"];
  },
  "redo of an uncommitted get"(repo) {
    repo.sh("gz-ia get job --no-commit; gz-ia undo");
    return ["redo"];
  },
};

describe("killed at any step", { timeout: 900_000 }, () => {
  test.for(Object.keys(COMMANDS))("%s is whole and logged once, or absent", async (name) => {
    const { repo, path } = divergedSession();
    const args = COMMANDS[name](repo);
    const state = () => `${stateOf(repo)}\n${stateOf(repo, path)}`;
    const linesLogged = () => (repo.has(LOG) ? repo.read(LOG).trim().split("\n").length : 0);
    const [before, logged] = [state(), linesLogged()];
    const results = new Set();

    const outcomes = await killAtEveryStep(repo, args, (when) => {
      const landed = state() !== before;
      expect(linesLogged(), when).toBe(logged + Number(landed));
      if (!landed) repo.gz(...args);
      // The ids of new commits depend on the time.
      results.add(state().replace(/^[0-9a-f]{40}$/gm, ""));
      repo.gz("undo", operationsOf(repo)[0].id);
      expect(state(), when).toBe(before);
      return landed;
    });

    expect(outcomes).toEqual(new Set([false, true]));
    expect([...results]).toEqual([state().replace(/^[0-9a-f]{40}$/gm, "")]);
  });
});

test("an undo of several steps, killed at any point, happens whole or not at all", { timeout: 900_000 }, async () => {
  const repo = scratchRepo();
  for (const name of ["a", "b"]) repo.session(name, `echo ${name} > ${name}`);
  repo.gz("get", "a", "b", "--delete");
  const state = () => [repo.has("a"), repo.has("b"), repo.json("list").sessions.length].join();

  const outcomes = await killAtEveryStep(repo, ["undo"], (when) => {
    const now = state();
    expect(["true,true,0", "false,false,2"], when).toContain(now);
    expect(repo.git("status", "--porcelain"), when).toBe("");
    return now === "false,false,2";
  });

  expect(outcomes).toEqual(new Set([false, true]));
});

test("a killed undo is not finished on another branch that has been checked out since", async () => {
  const repo = scratchRepo();
  repo.commit({ "trap.txt": "old\n" });
  repo.session("job", "echo new > trap.txt");
  repo.gz("get", "job", "--delete");
  const landed = repo.git("rev-parse", "HEAD");
  repo.git("config", "filter.trap.smudge", 'if rm "$HOME/armed" 2>/dev/null; then kill -KILL 0; fi; cat');
  repo.write(".git/info/attributes", "trap.txt filter=trap\n");
  repo.write(`${repo.home}/armed`, "");
  expect((await repo.startGz(["undo"], { detached: true }).done).signal).toBe("SIGKILL");

  repo.sh("git branch other; git symbolic-ref HEAD refs/heads/other");

  expect(repo.tryGz("list").stderr).toMatch(/could not be finished.*main, which is not checked out/);
  expect([repo.git("rev-parse", "main"), repo.git("rev-parse", "other")]).toEqual([landed, landed]);
});

test.for([
  ["an edit", "echo typed > c.txt", /Left as they are.*c\.txt.*rolled back/s],
  [
    "a commit",
    "rm -f $(git rev-parse --git-path index.lock); echo typed > c.txt; git commit -qam typed",
    /newer commits/,
  ],
])("%s made after a sync was killed half way through the files is kept", async ([, script, warning]) => {
  const { repo, path } = divergedSession();
  repo.git("config", "filter.trap.smudge", 'if rm "$HOME/armed" 2>/dev/null; then kill -KILL 0; fi; cat');
  repo.write(".git/info/attributes", "lib/new.txt filter=trap\n");
  repo.write(`${repo.home}/armed`, "");
  expect((await repo.startGz(["sync", "job"], { detached: true }).done).signal).toBe("SIGKILL");

  repo.at(path).sh(script);

  expect(repo.tryGz("list").stderr).toMatch(warning);
  expect(repo.at(path).read("c.txt")).toBe("typed\n");
});

test("sync works on a session whose index a killed get left behind its safety commit", () => {
  const { repo, path } = divergedSession();
  const worktree = repo.at(path);
  worktree.sh("cp $(git rev-parse --git-path index) $HOME/index; git add -A; git commit -qm saved");
  worktree.sh("cp $HOME/index $(git rev-parse --git-path index)");

  repo.gz("sync", "job");

  expect(worktree.sh("git status --porcelain; cat a.txt c.txt")).toBe("staged\nunstaged\nlater");
});
