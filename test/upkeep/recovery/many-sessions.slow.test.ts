import { expect, test } from "vitest";
import { scratchRepo } from "../../support/scratch.ts";

test("32 sessions started at once in a new repository all succeed", async () => {
  const repo = scratchRepo();
  const script = "echo $GZ_IA_SESSION > a.txt; git commit -qam work";

  const results = await Promise.all(
    Array.from({ length: 32 }, () => repo.startGz(["run", "--", "sh", "-ec", script]).done),
  );

  expect(results.filter(({ status, stderr }) => status !== 0 || stderr.includes("warning"))).toEqual([]);
  const { sessions } = repo.json("list");
  expect(new Set(sessions.map(({ port }) => port)).size).toBe(32);
  for (const { id, branch } of sessions) expect(repo.git("show", `${branch}:a.txt`)).toBe(id);
  expect(repo.read(".git/info/exclude").match(/harness/g)).toHaveLength(1);
});
