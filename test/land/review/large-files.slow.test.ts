import { expect, test } from "vitest";
import { backgroundWorkEnds, scratchRepo } from "../../support/scratch.ts";

/** 50 MB of zeros, which take no disk space, after a word to know it by. */
const large = (word) => `printf ${word} > big.bin; dd of=big.bin bs=1 seek=50000000 count=0 2>/dev/null`;
const describe = (place) => place.sh("head -c3 big.bin; wc -c < big.bin").replace(/\s+/, "");
const largestObject = (repo) =>
  Math.max(...repo.git("cat-file", "--batch-all-objects", "--batch-check=%(objectsize)").split("\n").map(Number));

test("looking, checkpoints and the trash store no large file in git, yet rewind and restore give it back", async () => {
  const repo = scratchRepo();
  const { id, path } = repo.session("job", large("one"));
  const worktree = repo.at(path);
  const first = repo.json("read", "job");
  expect(first.warnings).toEqual([expect.stringContaining("big.bin is large: 50 MB")]);
  repo.gz("exec", "job", "--", "sh", "-ec", large("two"));
  expect(repo.json("read", "job").snapshot).not.toBe(first.snapshot);
  for (const args of [["list"], ["show", "job"], ["conflicts"], ["prune"]]) repo.gz(...args);

  repo.gz("rewind", "job", "1");
  expect(describe(worktree)).toBe("one50000000");
  expect(repo.json("read", "job").snapshot).toBe(first.snapshot);
  repo.gz("undo", repo.json("history").operations[0].id);
  expect(describe(worktree)).toBe("two50000000");
  repo.gz("redo");
  repo.gz("delete", "job");
  await backgroundWorkEnds(repo);
  repo.gz("restore", "job");
  expect(describe(worktree)).toBe("one50000000");
  await backgroundWorkEnds(repo);
  repo.sh("git clean -qxdff; git worktree prune");
  repo.gz("restore", "job");
  expect(describe(worktree)).toBe("two50000000");

  expect(largestObject(repo)).toBeLessThan(1000);
  repo.sh("git fsck --no-dangling; git gc -q --prune=now");
  repo.gz("delete", "job");
  await backgroundWorkEnds(repo);
  repo.sh(`sed -i.old 's/"time": "20../"time": "2001/' .git/gz-ia/trash/${id}/manifest.json`);
  repo.gz("prune");
  expect(repo.has(`.git/gz-ia/large/${id}`)).toBe(false);
});

test("diff and get give a large file's real content, under the snapshot id that read showed", () => {
  const repo = scratchRepo();
  repo.session("job", large("one"));
  const { snapshot } = repo.json("read", "job");

  repo.sh("gz-ia diff job | git apply");
  expect(describe(repo)).toBe("one50000000");
  repo.sh("rm big.bin");

  expect(repo.json("get", "job", "--expect", snapshot).results).toMatchObject([
    { outcome: "integrated", snapshot, warnings: [expect.stringContaining("big.bin is large: 50 MB")] },
  ]);
  expect(describe(repo)).toBe("one50000000");
  expect(repo.json("show", "job").change.merge).toBe("integrated");
});

test("a file too large to read or to copy is listed, stops a rewind, and does not stop delete", () => {
  const repo = scratchRepo();
  const { path } = repo.session("job", "echo x > x.txt");
  repo.at(path).sh("dd of=huge bs=1 seek=8000000000000 count=0 2>/dev/null");

  expect(repo.json("read", "job").warnings).toEqual([expect.stringContaining("huge is large: 8000.0 GB")]);
  expect(repo.json("rewind", "job", "1").error).toMatchObject({ files: ["huge"] });
  repo.gz("delete", "job");
});
