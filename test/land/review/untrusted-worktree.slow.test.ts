import { expect, test } from "vitest";
import { needs } from "../../support/programs.ts";
import { backgroundWorkEnds, scratchRepo } from "../../support/scratch.ts";

const FILES = { "a.txt": "one\n", "b.txt": "two\n", "d/c.txt": "three\n" };
const NESTED = "git init -q n; git -C n commit -q --allow-empty -m n";
const paths = ({ files }) => files.map(({ path }) => path);
const expectWell = (repo) => repo.sh("git fsck --strict --no-dangling; git gc -q --prune=now");

/** Root reads everything, unless it gives that power up. */
function unprivileged(t, repo) {
  const prefix = process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : [];
  if (prefix.length > 0) needs(t, "setpriv");
  return (...args) => JSON.parse(repo.run([...prefix, "gz-ia", ...args, "--json"]).stdout);
}

test.for([
  ["d/.gitignore", "mkfifo d/.gitignore"],
  ["d/.gitattributes", "mkfifo d/.gitattributes; echo more >> d/c.txt"],
  ["n/.git/HEAD", `${NESTED}; rm n/.git/HEAD; mkfifo n/.git/HEAD`],
  ["n/.git/commondir", `${NESTED}; mkfifo pipe; ln -s ../../pipe n/.git/commondir`],
  ["n/.git/commondir", `${NESTED}; ln -s /dev/urandom n/.git/commondir`],
])(
  "a session with a trap at %s is shown as unreadable, and can be deleted and restored (%#)",
  async ([trap, script]) => {
    const repo = scratchRepo({ files: FILES });
    repo.session("other", "echo o > o.txt");
    const { path } = repo.session("job", `echo work > work.txt; rm a.txt; ${script}`);

    const [other, job] = repo.json("list").sessions;
    expect(other.change.files).toBe(1);
    expect(job.problem).toContain(`${path}/${trap}`);
    expect(repo.json("get", "job").error.files).toEqual([`${path}/${trap}`]);
    repo.gz("delete", "job");
    await backgroundWorkEnds(repo);
    expectWell(repo);
    repo.gz("restore", "job");

    repo.at(path).sh('rm "$1"', trap);
    expect(paths(repo.json("read", "job"))).toEqual(expect.arrayContaining(["a.txt", "work.txt"]));
  },
);

test("a trap holds up neither a time limit, nor kill, new, prune, conflicts, doctor or uninstall", () => {
  const repo = scratchRepo({ files: FILES });
  const run = repo.tryGz("run", "--timeout", "1s", "--", "sh", "-c", "mkfifo d/.gitignore; sleep 600");
  expect(run).toMatchObject({ status: 124, stderr: expect.stringMatching(/d\/.gitignore.*could not be listed/s) });
  const [{ id, path }] = repo.json("list").sessions;
  repo.at(path).sh("rm .git; mkfifo .git");

  for (const args of [["kill", id], ["new"], ["prune"], ["conflicts"]]) repo.gz(...args);
  expect(repo.tryGz("doctor").stdout).toContain("lost track");
  repo.gz("uninstall", "--force");
  expect(repo.has(".harness")).toBe(false);
});

test("pipes and links to devices that git does not open leave a session readable", () => {
  const repo = scratchRepo({ files: FILES });
  repo.session(
    "job",
    "rm a.txt b.txt; mkfifo a.txt pipe d/.git .gitmodules; ln -s /dev/zero b.txt; ln -s /dev/zero .gitignore",
  );

  expect(paths(repo.json("read", "job"))).toEqual([".gitignore", "a.txt", "b.txt"]);
});

test("what git fsck refuses reaches no tree, and is named", async () => {
  const repo = scratchRepo({ files: FILES });
  repo.session(
    "job",
    `echo work > work.txt; mkdir -p .GIT e/.gitmodules f; touch .GIT/x e/.gitmodules/x git~1; ln -s a f/.gitmodules
    printf '[submodule "x"]\\npath = x\\nurl = -oops\\n' > .gitmodules; printf '[submodule "x"]\\npath = x\\n' > d/.gitmodules
    printf '%03000d\\n' 0 > d/.gitattributes`,
  );

  const review = repo.json("read", "job");
  expect(paths(review)).toEqual(["d/.gitmodules", "work.txt"]);
  for (const name of [".GIT/x", ".gitmodules", "d/.gitattributes", "e/.gitmodules/x", "f/.gitmodules", "git~1"])
    expect(review.warnings).toContain(`${name} is not in the diff, because \`git fsck\` would refuse it.`);
  expect(repo.json("get", "job", "--delete").results).toMatchObject([{ outcome: "integrated", deleted: false }]);
  repo.gz("delete", "job");
  await backgroundWorkEnds(repo);
  expectWell(repo);
});

test.for(["", "git update-index --skip-worktree odd", "mkfifo d/.gitignore"])(
  "an index entry of the wrong type reaches no checkpoint and no trash (%s)",
  async (more) => {
    const repo = scratchRepo({ files: FILES });
    repo.session("job", `echo x > x; git update-index --add --cacheinfo 100644,$(git rev-parse HEAD:d),odd; ${more}`);

    repo.gz("delete", "job");
    await backgroundWorkEnds(repo);
    expectWell(repo);
  },
);

test("a path that is too long and a folder that cannot be read are named, keep the session, and can be erased", (t) => {
  const repo = scratchRepo({ files: FILES });
  const gz = unprivileged(t, repo);
  const { path } = repo.session("job", "echo x > x.txt");
  repo
    .at(path)
    .sh(`mkdir closed blind; touch closed/f blind/f; chmod 000 closed; chmod 400 blind; name=$(printf '%0200d' 0)
    mkdir -p $(for n in $(seq 25); do printf %s/ $name; done)`);

  const expected = [
    expect.stringMatching(/^0+… is not in the diff, because its path is too long/),
    "closed/ is not in the diff, because it cannot be read.",
    "blind/f is not in the diff, because it cannot be read.",
  ];
  expect(gz("read", "job").warnings).toEqual(expect.arrayContaining(expected));
  expect(gz("get", "job", "--delete").results).toMatchObject([
    { outcome: "integrated", deleted: false, warnings: expect.arrayContaining(expected) },
  ]);
  gz("prune");
  expect(repo.has(path)).toBe(true);
  gz("uninstall", "--force");
  expect(repo.sh("find . -name '*gz-ia*' -o -name .harness")).toBe("");
});

test("a file that cannot be read is named with its fix, and does not stop delete", async (t) => {
  const repo = scratchRepo({ files: FILES });
  const gz = unprivileged(t, repo);
  const { path } = repo.session("job", "echo x > x.txt");
  repo.at(path).sh("echo secret > private; chmod 000 private; chmod 500 .");

  const { error } = gz("read", "job");
  expect(error.files).toEqual([`${path}/private`]);
  expect(gz("delete", "job").error).toBeUndefined();
  await backgroundWorkEnds(repo);
  gz("restore", "job");

  repo.sh(error.hints[0].split("remove it: ")[1]);
  expect(paths(gz("read", "job"))).toEqual(["private", "x.txt"]);
});

test("restore gives back the modes of files and folders", async () => {
  const repo = scratchRepo({ files: FILES });
  const { path } = repo.session("job", "echo x > x.txt; chmod 600 a.txt x.txt; chmod 700 d");
  const modes = () => repo.at(path).sh("ls -ld a.txt b.txt x.txt d d/c.txt | cut -c1-10");
  const before = modes();

  repo.gz("delete", "job");
  await backgroundWorkEnds(repo);
  repo.gz("restore", "job");

  expect(modes()).toBe(before);
});

test("a CRLF file that was committed before its attribute is no change, until it is edited", () => {
  const repo = scratchRepo({ files: { "dos.txt": "one\r\n", "edited.txt": "one\r\n" } });
  repo.sh("echo '*.txt text' > .gitattributes; git add .gitattributes; git commit -qm attributes");

  expect(repo.session("idle", "touch *.txt").state).toBe("no-changes");
  repo.session("job", "touch dos.txt; echo two >> edited.txt");
  expect(paths(repo.json("read", "job"))).toEqual(["edited.txt"]);
  repo.sh("echo newer > dos.txt; git commit -qm newer dos.txt");
  repo.gz("sync", "job");
  expect(repo.gz("exec", "job", "--", "cat", "dos.txt")).toBe("newer");
});

test("with a sparse index, work inside and outside the cone is read, restored and integrated", async () => {
  const repo = scratchRepo({ files: { ...FILES, "far/kept.txt": "kept\n", "far/edited.txt": "old\n" } });
  repo.git("sparse-checkout", "set", "--cone", "--sparse-index", "d");
  const { path } = repo.session("job", "echo new > d/new.txt; git add d; mkdir far; echo new > far/edited.txt");
  expect(repo.at(path).git("config", "index.sparse")).toBe("true");
  expect(repo.git("ls-files", "--sparse")).toMatch(/^far\/$/m);

  repo.gz("delete", "job");
  await backgroundWorkEnds(repo);
  repo.gz("restore", "job");
  expect(repo.at(path).has("far/kept.txt")).toBe(false);
  expect(paths(repo.json("read", "job"))).toEqual(["d/new.txt", "far/edited.txt"]);
  repo.gz("get", "job");

  expect(repo.git("show", "HEAD:far/edited.txt", "HEAD:far/kept.txt")).toBe("new\nkept");
  expect(repo.has("far")).toBe(false);
});

test("a file system monitor that misses an edit hides it from git status, but not from a review", () => {
  const repo = scratchRepo({ files: FILES });
  repo.write("../monitor", "#!/bin/sh\nprintf 'token\\0'\n", 0o755);
  repo.git("config", "core.fsmonitor", repo.path("../monitor"));
  const script = "touch -d 2001-01-01 *.txt; git status; git status; echo edited > a.txt; git status";
  const { path } = repo.session("job", `(${script}) >&2`);
  expect(repo.at(path).git("status", "--porcelain")).toBe("");

  expect(paths(repo.json("read", "job"))).toEqual(["a.txt"]);
  repo.gz("get", "job");
  expect(repo.read("a.txt")).toBe("edited\n");
});
