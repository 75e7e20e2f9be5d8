import { describe, expect, test } from "vitest";
import { scratchRepo } from "../../support/scratch.ts";
import { killAtEveryStep } from "./crash.ts";
import { EVERY_KIND_OF_WORK, PROJECT_FILES, stateOf } from "./work.ts";

const MERGED = "committed\nstaged\nunstaged\nuntracked\nlater";
const mergedFiles = (repo) => repo.sh("test ! -e b.txt; cat committed.txt a.txt deep/er/new.txt c.txt");

function divergedSession() {
  const repo = scratchRepo({ files: PROJECT_FILES });
  const session = repo.session("job", EVERY_KIND_OF_WORK);
  repo.commit({ "c.txt": "later\n" });
  return { repo, session, before: stateOf(repo) };
}

describe("killed at any step", { timeout: 600_000 }, () => {
  test.for([[[]], [["--squash", "--delete"]], [["--no-commit"]]])("get %j is whole or absent", async ([flags]) => {
    const { repo, session, before } = divergedSession();

    const outcomes = await killAtEveryStep(repo, ["get", "job", ...flags], (when) => {
      const landed = stateOf(repo) !== before;
      if (!landed) repo.gz("get", "job", ...flags);
      expect(mergedFiles(repo), when).toBe(MERGED);
      expect(repo.git("status", "--porcelain") === "", when).toBe(!flags.includes("--no-commit"));
      repo.gz("undo");
      expect(stateOf(repo), when).toBe(before);
      expect(repo.at(session.path).sh("cat a.txt .env"), when).toBe("staged\nunstaged\nsecret");
      return landed;
    });

    expect(outcomes).toEqual(new Set([false, true]));
  });

  test("undo is whole or absent", async () => {
    const { repo, before } = divergedSession();
    repo.gz("get", "job");
    const merged = stateOf(repo);

    const outcomes = await killAtEveryStep(repo, ["undo"], (when) => {
      const landed = stateOf(repo) !== merged;
      if (!landed) repo.gz("undo");
      expect(stateOf(repo), when).toBe(before);
      expect(repo.json("show", "job").state, when).toBe("done");
      return landed;
    });

    expect(outcomes).toEqual(new Set([false, true]));
  });
});

describe("killed together with git", () => {
  const killed = async (repo) => (await repo.startGz(["get", "job"], { detached: true }).done).signal;
  const ONCE = 'if rm "$HOME/armed" 2>/dev/null; then kill -KILL 0; fi';

  test.for(["pre-commit", "post-commit", "reference-transaction"])("in the %s hook", async (hook) => {
    const { repo, before } = divergedSession();
    repo.write(`.git/hooks/${hook}`, `#!/bin/sh\n${ONCE}\n`, 0o755);
    repo.write(`${repo.home}/armed`, "");

    expect(await killed(repo)).toBe("SIGKILL");

    expect(repo.tryGz("list").stderr).toContain(hook === "post-commit" ? "has now been finished" : "rolled back");
    expect(stateOf(repo) === before).toBe(hook !== "post-commit");
    repo.gz("get", "job");
    expect(mergedFiles(repo)).toBe(MERGED);
    expect(repo.git("status", "--porcelain")).toBe("");
  });

  test("half way through writing the files, it is rolled back, and edits made since are kept", async () => {
    const { repo } = divergedSession();
    repo.git("config", "filter.trap.smudge", `${ONCE}; cat`);
    repo.write(".git/info/attributes", "new.txt filter=trap\n");
    repo.write(`${repo.home}/armed`, "");

    expect(await killed(repo)).toBe("SIGKILL");
    expect(repo.has("committed.txt")).toBe(true);
    repo.write("a.txt", "typed after the crash\n");

    expect(repo.tryGz("list").stderr).toMatch(/Left as they are.*a\.txt.*rolled back/s);
    expect(repo.git("status", "--porcelain")).toBe(" M a.txt");
    expect(repo.read("a.txt")).toBe("typed after the crash\n");
  });
});
