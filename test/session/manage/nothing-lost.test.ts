import { expect, test } from "vitest";
import { backgroundWorkEnds, scratchRepo } from "../../support/scratch.ts";
import { configure } from "../provision/support.ts";

test("a run that writes only ignored files is kept, and one that writes only caches is not", () => {
  const repo = scratchRepo({ files: { ".gitignore": "out/\n*.log\n__pycache__/\n.gz-ia/\n" } });
  configure(repo, 'setup = "mkdir out; echo made > out/by-setup; echo made > setup.log"');
  repo.gz("trust");
  const report = repo.session("report", "echo found > out/report");
  expect(repo.session("idle", "mkdir -p pkg/__pycache__; touch pkg/__pycache__/a").state).toBe("no-changes");
  repo.gz("prune");
  expect(repo.at(report.path).read("out/report")).toBe("found\n");
  expect(repo.json("read", "report").warnings.join()).toContain("Git ignores out/,");
});

test("a large file that a headless agent leaves stays out of the object store, and the rest is committed", () => {
  const repo = scratchRepo({ files: { ".gitignore": ".gz-ia/\n" } });
  const script = "echo small > small; dd of=big bs=1 seek=60000000 count=0";
  configure(repo, `providers.maker.command = ["sh", "-c", "${script}", "{prompt}"]`);
  repo.gz("trust");
  const { path } = repo.json("run", "--name", "job", "-p", "maker", "-i", "make them");
  expect(repo.at(path).git("status", "--porcelain")).toBe("?? big");
  const sizes = repo.git("cat-file", "--batch-all-objects", "--batch-check=%(objectsize)").split("\n");
  expect(Math.max(...sizes.map(Number))).toBeLessThan(1000);
  repo.gz("get", "job");
  expect(repo.git("cat-file", "-s", "HEAD:big")).toBe("60000000");
});

test("restore gives back an edit that git's settings hide, and a folder that may not be entered", async () => {
  const repo = scratchRepo({ files: { "a.txt": "one\n", "closed/file": "kept\n", "other.txt": "other\n" } });
  repo.git("config", "core.trustctime", "false");
  const worktree = repo.at(repo.json("new", "--name", "job").path);
  // Git compares times in whole seconds.
  worktree.sh("touch -t 200101010000 a.txt; git update-index --refresh; sleep 1");
  worktree.sh("echo two > a.txt; touch -t 200101010000 a.txt; chmod 000 closed");
  repo.gz("delete", "job");
  await backgroundWorkEnds(repo);
  repo.gz("restore", "job");
  expect(worktree.sh("stat -c %a closed; chmod 755 closed; cat a.txt closed/file other.txt")).toBe(
    "0\ntwo\nkept\nother",
  );
});
