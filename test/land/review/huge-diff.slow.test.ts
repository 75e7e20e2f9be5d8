import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { needs } from "../../support/programs.ts";
import { scratchRepo } from "../../support/scratch.ts";

test("a 200 MB diff is streamed in under 150 MB of memory, and read says that it stops early", (t) => {
  needs(t, "/usr/bin/time");
  const repo = scratchRepo();
  repo.git("config", "core.compression", "0");
  const worktree = repo.at(repo.json("new", "--name", "job").path);
  const lines = randomBytes(2_500_000)
    .toString("hex")
    .replace(/.{200}/g, "$&\n");
  for (let index = 0; index < 40; index++) worktree.write(`data-${index}.txt`, `${index}\n${lines}`);

  const bytes = Number(repo.sh("/usr/bin/time -f %M -o ../peak gz-ia diff job | (sleep 1; wc -c)"));

  expect(bytes).toBeGreaterThan(200e6);
  expect(Number(repo.read("../peak")) * 1024).toBeLessThan(150e6);
  expect(repo.sh("gz-ia read job | tail -1")).toContain("gz-ia diff job");
});
