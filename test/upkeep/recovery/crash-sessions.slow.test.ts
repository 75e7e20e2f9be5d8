import { describe, expect, test } from "vitest";
import { backgroundWorkEnds, eventually, isRunning, scratchRepo } from "../../support/scratch.ts";
import { killAtEveryStep } from "./crash.ts";
import { EVERY_KIND_OF_WORK, PROJECT_FILES, stateOf } from "./work.ts";

const isListed = (repo) => repo.json("list").sessions.length > 0;

/** The session is listed or restorable, never both or neither, and comes back as it was. */
function expectNothingLost(repo, session, before, when) {
  const listed = isListed(repo);
  expect(repo.json("list", "--deleted").sessions, when).toHaveLength(listed ? 0 : 1);
  if (!listed) {
    repo.git("gc", "--quiet", "--prune=now");
    repo.gz("restore", "job");
  }
  expect(stateOf(repo, session.path), when).toBe(before);
  expect(repo.events("job")[0], when).toMatchObject({ type: "created" });
  return listed;
}

describe("killed at any step", { timeout: 600_000 }, () => {
  test.for(["with no spare", "from a spare"])("a session made %s is whole or absent", async (source) => {
    const repo = scratchRepo({ files: PROJECT_FILES });
    const before = stateOf(repo);
    const start = source === "from a spare" ? () => repo.gz("warm") : () => {};

    const outcomes = await killAtEveryStep(
      repo,
      ["new", "--name", "job"],
      (when) => {
        const made = isListed(repo);
        if (!made) {
          expect(repo.git("worktree", "list").split("\n"), when).toHaveLength(1);
          expect(repo.git("branch", "--list", "harness/*"), when).toBe("");
          repo.gz("new", "--name", "job");
        }
        expect(repo.at(repo.gz("path", "job")).sh("git status --porcelain; cat a.txt c.txt"), when).toBe("one\nthree");
        expect(stateOf(repo), when).toBe(before);
        return made;
      },
      start,
    );

    expect(outcomes).toContain(false);
  });

  test.for(["delete", "restore", "prune"])("%s loses nothing", async (command) => {
    const repo = scratchRepo({ files: PROJECT_FILES });
    const session = repo.session("job", EVERY_KIND_OF_WORK);
    if (command === "prune") repo.gz("get", "job");
    const before = stateOf(repo, session.path);
    if (command === "restore") repo.gz("delete", "job");

    const args = command === "prune" ? [command] : [command, "job"];
    const outcomes = await killAtEveryStep(repo, args, (when) => expectNothingLost(repo, session, before, when));

    expect(outcomes).toEqual(new Set([true, false]));
  });
});

test("a command outlives its killed supervisor, and the next command concludes the run", async () => {
  const repo = scratchRepo();
  const script = 'echo $$ > "$HOME/pid"; until test -e "$HOME/go"; do sleep 0.1; done; echo work > new.txt';
  const run = repo.startGz(["run", "--name", "job", "--", "sh", "-c", script], { stdio: "ignore" });
  const pid = Number(await eventually(() => repo.has(`${repo.home}/pid`) && repo.read(`${repo.home}/pid`)));
  await eventually(() => repo.sh("cat .git/gz-ia/runs/*.json").includes(String(pid)));
  run.child.kill("SIGKILL");
  await run.done;

  expect(repo.json("prune").actions).toEqual([]);
  expect(repo.json("show", "job").state).toBe("working");
  repo.write(`${repo.home}/go`, "");
  await eventually(() => !isRunning(pid));
  await backgroundWorkEnds(repo);

  expect(repo.json("show", "job")).toMatchObject({ state: "stopped", change: { files: 1 } });
  expect(repo.git("worktree", "list", "--porcelain")).not.toContain("locked");
  expect(repo.json("checkpoints", "job").checkpoints).toHaveLength(1);
});
