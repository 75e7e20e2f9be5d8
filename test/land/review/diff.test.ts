import { expect, test } from "vitest";
import { scratchRepo } from "../../support/scratch.ts";

const paths = (review) => review.files.map(({ path }) => path);

test("the diff has committed, staged, unstaged and untracked work, and none of the developer's later commits", () => {
  const repo = scratchRepo({ files: { "a.txt": "one\n", "b.txt": "two\n", ".gitignore": "*.log\n" } });
  const script = "echo 1 > c.txt; git add .; git commit -qm 'By the agent'; echo 2 > s.txt; git add .";
  const session = repo.session("job", `${script}; echo 3 >> a.txt; echo 4 > u.txt; echo 5 > ignored.log`);
  repo.commit({ "b.txt": "later\n" });
  const status = repo.at(session.path).git("status", "--porcelain");

  const review = repo.json("read", "job");

  expect(review).toMatchObject({
    baseCommit: session.baseCommit,
    commits: [{ subject: "By the agent" }],
    truncated: false,
  });
  expect(paths(review)).toEqual(["a.txt", "c.txt", "s.txt", "u.txt"]);
  expect(repo.gz("diff", "job")).toBe(repo.git("diff", review.baseCommit, review.snapshot));
  expect(repo.gz("diff", "job", "--stat", "--", "u.txt")).toMatch(/^ u\.txt \| 1 \+\n 1 file changed/);
  expect(repo.json("show", "job").change).toMatchObject({ files: 4, commits: 1, behind: 1, merge: "clean" });
  expect(repo.at(session.path).git("status", "--porcelain")).toBe(status);
});

test("binary files, modes, symlinks and renames go through git apply and through get", () => {
  const repo = scratchRepo({ files: { "a.txt": "one\n", "long.txt": "a line\n".repeat(30), "b.txt": "two\r\n" } });
  const script = "printf '\\0\\1\\377' > data.bin; chmod +x a.txt; ln -s a.txt link; mv long.txt moved.txt";
  repo.session("job", `${script}; printf 'caf\\351\\r\\n' > b.txt`);
  const { files, snapshot } = repo.json("read", "job");

  repo.sh("git clone -q . ../copy; gz-ia diff job | git -C ../copy apply --index --whitespace=nowarn");
  repo.gz("get", "job", "--squash");

  expect(files).toContainEqual(expect.objectContaining({ path: "moved.txt", oldPath: "long.txt", status: "renamed" }));
  expect(files).toContainEqual(expect.objectContaining({ path: "data.bin", binary: true }));
  expect(repo.at("../copy").git("write-tree")).toBe(snapshot);
  expect(repo.sh("git status --porcelain; git rev-parse HEAD^{tree}; test -x a.txt -a -L link")).toBe(snapshot);
});

test("a session on another branch or a detached HEAD is reviewed as it is, with a warning", () => {
  const repo = scratchRepo();
  repo.session("job", "git switch -qd; echo x > x.txt; git add .; git commit -qm detached");

  expect(repo.json("read", "job")).toMatchObject({
    commits: [{ subject: "detached" }],
    warnings: [expect.stringContaining("detached HEAD")],
  });
});

test("an edit that git was told not to look for is still seen", () => {
  const repo = scratchRepo();
  const flags = "git update-index --assume-unchanged a.txt; git update-index --skip-worktree b.txt";
  repo.session("job", `${flags}; echo x > a.txt; echo y > b.txt`);

  expect(paths(repo.json("read", "job"))).toEqual(["a.txt", "b.txt"]);
  repo.gz("get", "job");
  expect(repo.sh("cat a.txt b.txt")).toBe("x\ny");
});
