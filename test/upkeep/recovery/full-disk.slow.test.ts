import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, test } from "vitest";
import { sandboxRepo } from "../../runners/sandbox/support.ts";
import { needs } from "../../support/programs.ts";
import { at, backgroundWorkEnds } from "../../support/scratch.ts";
import { DESCRIBE, EVERY_KIND_OF_WORK, PROJECT_FILES } from "./work.ts";

/** The repository's folder becomes a small file system, in a namespace that each script enters. */
async function smallDisk(testContext) {
  needs(testContext, "nsenter");
  const repo = sandboxRepo(testContext, { files: PROJECT_FILES, init: ["--template="] });
  const session = repo.session("job", `${EVERY_KIND_OF_WORK}; seq 20000 > large.txt`);
  repo.commit({ "c.txt": "later\n" });
  const root = at(repo.root, repo.env);
  await backgroundWorkEnds(repo);
  root.sh("cp -a repo saved");
  const mounts = ["--dev-bind", "/", "/", "--size", String(4 * 2 ** 20), "--tmpfs", repo.dir];
  const holder = spawn("bwrap", ["--unshare-user", ...mounts, "sh", "-c", "echo $$; exec sleep 600"], {
    env: { ...repo.env, HOME: `${repo.home}/holder` },
  });
  const pid = Number(await once(holder.stdout, "data"));
  testContext.onTestFinished(() => process.kill(pid));
  const enter = ["nsenter", "--target", String(pid), "--user", "--mount", "--preserve-credentials", "sh", "-ec"];
  const attempt = (script) => root.run([...enter, `cd "$0"; ${script}`, repo.dir]);
  const sh = (script) => {
    const result = attempt(script);
    expect(result, script).toMatchObject({ status: 0 });
    return result.stdout;
  };
  const settle = () => backgroundWorkEnds(repo);
  const reset = () => settle().then(() => sh("find . -mindepth 1 -delete; cp -a ../saved/. ."));
  return {
    sh,
    settle,
    reset,
    sessionState: () => sh(`cd .harness/worktrees/${session.id}; ${DESCRIBE}`),
    /** Runs gz-ia with this many 4 kB pages free, and frees the rest afterwards. */
    withFreePages(pages, command) {
      sh(`! cat /dev/zero > .git/filler; truncate -s -${pages * 4096} .git/filler`);
      const result = attempt(`gz-ia ${command}`);
      sh("rm .git/filler");
      expect(result.stderr).not.toMatch(/^\s+at /m);
      return result.status === 0;
    },
  };
}

const CASES = {
  new(disk) {
    const before = disk.sh(DESCRIBE);
    return (when) => {
      const { sessions } = JSON.parse(disk.sh("gz-ia list --json"));
      expect(disk.sh("git worktree list").trim().split("\n"), when).toHaveLength(sessions.length + 1);
      for (const { problem } of sessions) expect(problem, when).toBeUndefined();
      expect(disk.sh(DESCRIBE), when).toBe(before);
    };
  },
  "get job"(disk) {
    return (when) => {
      expect(disk.sh("gz-ia list >/dev/null; git status --porcelain"), when).toBe("");
      const merged = disk.sh("gz-ia get job >/dev/null; git status --porcelain; cat a.txt c.txt; tail -1 large.txt");
      expect(merged, when).toBe("staged\nunstaged\nlater\n20000\n");
    };
  },
  "delete job": (disk) => comesBack(disk),
  "restore job": (disk) => comesBack(disk),
};

function comesBack(disk) {
  const before = disk.sessionState();
  return (when) => {
    disk.sh("gz-ia restore job");
    expect(disk.sessionState(), when).toBe(before);
  };
}

test.for(Object.keys(CASES))(
  "%s loses nothing, wherever the disk fills up",
  { timeout: 600_000 },
  async (command, t) => {
    const disk = await smallDisk(t);
    await disk.reset();
    const check = CASES[command](disk);
    let pages = 0;
    for (let succeeded = false; !succeeded; pages += 1 + Math.floor(pages / 5)) {
      await disk.reset();
      if (command === "restore job") disk.sh("gz-ia delete job");
      await disk.settle();
      succeeded = disk.withFreePages(pages, command);
      check(`with ${pages} pages free`);
    }
    // A delete draws on the space that was kept back for it, and so needs none free.
    expect(pages === 1).toBe(command === "delete job");
  },
);

test("a delete on a full disk gives back the space of the session's caches", async (t) => {
  const disk = await smallDisk(t);
  await disk.reset();
  const before = disk.sessionState();
  disk.sh(`echo node_modules > .git/info/exclude; cd "$(gz-ia path job)"; head -c 600000 /dev/urandom > ../noise
    mv ../noise noise; mkdir node_modules; ! cat /dev/zero > node_modules/filler`);

  disk.sh("gz-ia delete job");
  await disk.settle();

  expect(disk.sh("git cat-file -s $(git for-each-ref --format='%(refname)' refs/gz-ia/trash):noise")).toBe("600000\n");
  disk.sh('gz-ia restore job; rm "$(gz-ia path job)/noise"');
  expect(disk.sessionState()).toBe(before);
});
