import * as fs from "node:fs";
import { expect, test } from "vitest";
import { needs } from "../../support/programs.ts";
import { eventually, scratchRepo } from "../../support/scratch.ts";
import { contentsOf, inodeOf, newSession, SPARE } from "./support.ts";

/** Makes one session with a fresh checkout and one from a spare. */
function bothWays(repo) {
  const fresh = newSession(repo);
  repo.gz("warm");
  const spare = inodeOf(repo.path(`${SPARE}/node_modules/tree`));
  const claimed = newSession(repo);
  expect(inodeOf(claimed.dir)).toBe(spare);
  return [fresh, claimed];
}

test("submodules are filled as in the base, from its objects alone", () => {
  const repo = scratchRepo();
  repo.sh(`for name in leaf lib unused; do
      git init -q ../$name; echo $name > ../$name/file; git -C ../$name add .; git -C ../$name commit -qm first
    done
    git -C ../lib submodule -q add "$PWD/../leaf" leaf; git -C ../lib commit -qm leaf
    git submodule -q add "$PWD/../lib" "vendor/my lib"; git submodule -q add "$PWD/../unused" unused
    git submodule -q update --init --recursive
    git -C "vendor/my lib" commit -q --allow-empty -m unpushed
    git commit -qam submodules; git submodule -q deinit unused; rm -rf ../leaf ../lib ../unused`);
  for (const session of bothWays(repo)) {
    expect(session.read("vendor/my lib/leaf/file")).toBe("leaf\n");
    expect(fs.readdirSync(session.path("unused"))).toEqual([]);
    expect(session.git("status", "--porcelain")).toBe("");
    const url = (place) => place.at("vendor/my lib").git("remote", "get-url", "origin");
    expect(url(session)).toBe(url(repo));
    expect(repo.gz("diff", session.id)).toBe("");
  }
  expect(repo.git("status", "--porcelain")).toBe("");
});

test("a sparse checkout stays sparse, and a partial clone fetches no more than it", () => {
  const origin = scratchRepo({ files: { "in/a": "a", "out/b": "b", top: "top" } });
  origin.sh('git config uploadpack.allowFilter true; git clone -q --sparse --filter=blob:none "file://$PWD" ../clone');
  const repo = origin.at("../clone");
  repo.sh("git sparse-checkout set in; mv ../repo ../unreachable");
  for (const session of bothWays(repo)) {
    expect(Object.keys(contentsOf(session.dir))).toEqual(["in", "in/a", "top"]);
    expect(session.git("status", "--porcelain")).toBe("");
  }
});

test("LFS files have their content", (context) => {
  needs(context, "git-lfs");
  const repo = scratchRepo();
  repo.sh("git lfs install; git lfs track '*.bin'");
  repo.commit({ "model.bin": "weights" });
  for (const session of bothWays(repo)) {
    expect(session.read("model.bin")).toBe("weights");
    expect(session.git("status", "--porcelain", "--ignored")).toBe("");
  }
});

test("a failing smudge filter gives git's reason and leaves nothing", () => {
  const repo = scratchRepo({ files: { ".gitattributes": "*.enc filter=crypt\n", "a.enc": "x" } });
  repo.sh("git config filter.crypt.smudge 'echo no key >&2; false'; git config filter.crypt.clean cat");
  repo.git("config", "filter.crypt.required", "true");
  for (const command of ["new", "warm"]) {
    expect(repo.tryGz(command)).toMatchObject({ status: 1, stderr: expect.stringMatching(/no key/) });
  }
  expect(repo.git("branch", "--list", "harness/*")).toBe("");
  expect([repo.has(SPARE), repo.has(`${SPARE}-draft`)]).toEqual([false, false]);
});

test("the post-checkout hook runs once in each session, as for git worktree add", () => {
  const repo = scratchRepo();
  repo.write(".git/hooks/post-checkout", '#!/bin/sh\necho "$* $(cat a.txt)" >> generated\nsleep 60 &\n', 0o755);
  repo.sh("git worktree add -q --detach ../plain >/dev/null 2>&1");
  for (const session of bothWays(repo)) expect(session.read("generated")).toBe(repo.read("../plain/generated"));
  expect(repo.session("idle", "true").state).toBe("no-changes");

  repo.write(".git/hooks/post-checkout", "#!/bin/sh\necho broken >&2; exit 3\n", 0o755);
  expect(repo.tryGz("new")).toMatchObject({ status: 1, stderr: expect.stringMatching(/post-checkout[\s\S]*broken/) });
});

const MANY_FILES = Object.fromEntries(Array.from({ length: 700 }, (_, index) => [`folder/file-${index}`, "same\n"]));
const second = (path) => Math.floor(fs.statSync(path).mtimeMs / 1000);

test("the index ends up younger than the files, so that git need not reread them", async () => {
  const repo = scratchRepo({ files: MANY_FILES });
  const session = newSession(repo);
  const index = repo.path(`.git/worktrees/${session.id}/index`);
  await eventually(() => !fs.existsSync(`${index}.settling`));
  expect(second(index)).toBeGreaterThan(Math.max(...Object.keys(MANY_FILES).map((path) => second(session.path(path)))));
});

test("an edit of the same size, made at once, is still seen after that", async () => {
  const repo = scratchRepo({ files: MANY_FILES });
  // A hook comes soonest after the checkout, so its edit is the likeliest to fall in the same second.
  repo.write(".git/hooks/post-checkout", "#!/bin/sh\necho edit > folder/file-99\n", 0o755);
  const session = newSession(repo);
  await eventually(() => !repo.has(`.git/worktrees/${session.id}/index.settling`));
  expect(session.git("status", "--porcelain")).toBe(" M folder/file-99");
});
