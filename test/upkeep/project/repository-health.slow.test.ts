import { expect, test } from "vitest";
import { needs } from "../../support/programs.ts";
import { backgroundWorkEnds, CLI, scratchRepo } from "../../support/scratch.ts";

const HEALTH =
  "git fsck --no-dangling && git gc -q && git clone -q --mirror --no-local . ../mirror && rm -rf ../mirror";
const isWell = (repo) => repo.run(["sh", "-c", HEALTH]).status === 0;
const paths = ({ files }) => files.map(({ path }) => path);
const verdicts = (repo, ...flags) =>
  repo.json("doctor", ...flags).findings.flatMap(({ topic, status }) => (topic === "repository" ? status : []));
const LOSE = 'lose() { rm -f ".git/objects/$(git rev-parse "$1" | sed "s|..|&/|")"; }';

function expectRepair(repo) {
  expect(isWell(repo)).toBe(false);
  expect(new Set(verdicts(repo))).toEqual(new Set(["error"]));
  expect(new Set(verdicts(repo, "--fix"))).toEqual(new Set(["fixed"]));
  repo.sh(HEALTH);
  expect(verdicts(repo)).toEqual(["ok"]);
}

test("doctor --fix mends refs that name missing objects, and keeps the work", async () => {
  const repo = scratchRepo();
  const job = repo.session(
    "job",
    "for n in 1 2; do echo $n > $n.txt; git add .; git commit -qm $n; done; echo 3 > 3.txt",
  );
  const gone = repo.session("gone", "echo g > g.txt");
  repo.gz("read", "job");
  repo.gz("delete", "gone");
  await backgroundWorkEnds(repo);
  repo.sh(`${LOSE}; refs=refs/gz-ia/sessions/${job.id}
    lose refs/gz-ia/trash/${gone.id}:g.txt; lose refs/gz-ia/trash/${gone.id}; lose $refs/read; lose harness/${job.id}
    : > .git/$refs/checkpoints/7`);

  expectRepair(repo);

  expect(repo.git("log", "--format=%s", `harness/${job.id}`)).toBe("1\nfirst");
  expect(paths(repo.json("read", "job"))).toEqual(["1.txt", "2.txt", "3.txt"]);
  repo.gz("restore", "gone");
  expect(repo.at(gone.path).sh("cat a.txt g.txt")).toBe("one\ng");
});

test("doctor --fix takes an entry of the wrong type out of refs, reflogs, indexes and the object store", () => {
  const repo = scratchRepo({ files: { "d/a.txt": "one\n" } });
  const { id, path } = repo.session("job", "echo x > x.txt; git add .");
  repo.at(path).sh(`git update-index --add --cacheinfo 100644,$(git rev-parse HEAD:d),odd
    printf '[submodule "x"]\\nurl = -x\\n' > .gitmodules; git add .gitmodules; rm .gitmodules
    git update-ref HEAD $(git commit-tree -p HEAD -m work $(git write-tree))`);
  repo.git("update-ref", `refs/gz-ia/sessions/${id}/checkpoints/2`, `harness/${id}`);

  expectRepair(repo);

  expect(repo.json("read", "job")).toMatchObject({ commits: [{ subject: "work" }], files: [{ path: "x.txt" }] });
  repo.gz("rewind", "job", "2");
  expect(repo.at(path).read("x.txt")).toBe("x\n");
});

test("doctor --fix changes nothing where it is the developer's own branch that is broken", () => {
  const repo = scratchRepo();
  repo.session("job", "echo x > x.txt");
  repo.write(".git/refs/heads/mine", `${"1".repeat(40)}\n`);
  const refs = () => repo.sh("grep -r . .git/refs");
  const before = refs();

  expect(verdicts(repo, "--fix")).toEqual(["error"]);
  expect(refs()).toBe(before);
});

/** Puts a git on the PATH that runs `script` once, when the first checkpoint's commit has been written. */
function interrupt(repo, script) {
  const real = repo.sh("command -v git");
  repo.write(
    "../bin/git",
    `#!/bin/sh
    case "$*" in *commit-tree*) ;; *) exec ${real} "$@" ;; esac
    commit=$(${real} "$@"); echo $commit
    mkdir ${repo.root}/once 2>/dev/null || exit 0
    unset GIT_DIR GIT_WORK_TREE; cd ${repo.dir}; ${script}`,
    0o755,
  );
}

test("a checkpoint whose files a gc took before its ref was written is taken again", () => {
  const repo = scratchRepo();
  // A prune goes through the objects one by one, so it may take a file and pass over the newer commit.
  interrupt(repo, `${LOSE}; git gc -q --no-prune --no-cruft; lose $commit:x.txt`);

  const { id } = repo.session("job", "echo x > x.txt");

  expect(repo.git("show", `refs/gz-ia/sessions/${id}/checkpoints/1:x.txt`)).toBe("x");
  expect(isWell(repo)).toBe(true);
});

test("a checkpoint survives a gc that had listed what to keep before its ref was written", () => {
  const repo = scratchRepo();
  interrupt(repo, "touch .git/gc.pid");
  const { id } = repo.session("job", "echo x > x.txt");

  repo.sh(
    `${LOSE}; ref=refs/gz-ia/sessions/${id}/checkpoints/1; lose $ref:x.txt; lose $ref^{tree}; lose $ref; rm .git/gc.pid`,
  );

  expect(isWell(repo)).toBe(true);
});

test("a change to shared config, by a set-up step or an agent, is reported with the command that takes it back", () => {
  const repo = scratchRepo();
  repo.write(".gz-ia/config.toml", 'setup = "git config core.editor .hooks"\n');
  repo.gz("trust");
  const config = () => repo.git("config", "--list");
  repo.gz("new");
  repo.git("config", "--unset", "core.editor");
  const before = config();

  const script = "git config remote.origin.pushurl elsewhere; git config --global user.name Agent";
  const { stderr } = repo.tryGz("run", "--", "sh", "-ec", script);

  expect(stderr).toContain("During the setup command, config core.editor was set");
  const commands = [...stderr.matchAll(/(?:back|restore it): (git config .*)/g)].map(([, command]) => command);
  expect(commands).toHaveLength(3);
  repo.sh(commands.join("\n"));
  expect(config()).toBe(before);
});

test("the journal and the trash's manifest are flushed before a worktree is moved", (t) => {
  needs(t, "strace");
  const repo = scratchRepo();
  const { id } = repo.session("job", "echo x > x.txt");
  const traced = (...args) =>
    repo.run(["strace", "-y", "-e", "trace=fsync,/^rename", process.execPath, CLI, ...args]).stderr;

  const [beforeTheMove, after] = traced("delete", "job").split(`worktrees/${id}", `);
  expect(after).toBeDefined();
  for (const name of [`journal/${id}.json.`, "journal>", "manifest.json.", `trash/${id}>`])
    expect(beforeTheMove).toMatch(new RegExp(`^fsync\\(.*${name}`, "m"));
  expect(traced("restore", "job")).toMatch(new RegExp(`^fsync\\(.*sessions/${id}.json.`, "m"));
});
