import { expect, test } from "vitest";
import { CLIENTS } from "../../clients/offline.ts";
import { needs } from "../../support/programs.ts";
import { scratchRepo } from "../../support/scratch.ts";

const COMMITLINT = `${CLIENTS}/node_modules/.bin/commitlint`;
const LONG = `: ${"a long command line ".repeat(9)}`;

test("commitlint accepts every commit that get makes", (t) => {
  needs(t, COMMITLINT);
  const config = { extends: [`${CLIENTS}/node_modules/@commitlint/config-conventional/lib/index.js`] };
  const repo = scratchRepo({ files: { ".commitlintrc.json": JSON.stringify(config) } });
  repo.git("tag", "before");
  repo.session("merged", `echo a > a; git add a; git commit -qm 'feat: add a'; echo left > left; ${LONG}`);
  repo.session("worded", `echo b > b; git add b; git commit -qm 'fix: add b'; ${LONG}`);
  repo.session("Unworded", `echo c > c; ${LONG}`);
  repo.write(".git/hooks/commit-msg", `#!/bin/sh\nexec "${COMMITLINT}" --edit "$1"\n`, 0o755);

  repo.gz("get", "merged");
  repo.gz("get", "worded", "Unworded", "--squash");

  expect(repo.git("log", "--topo-order", "--format=%s", "before..").split("\n")).toEqual([
    "chore: add c",
    "fix: add b",
    expect.stringMatching(/^Merge branch 'harness\/\w+'$/),
    "chore: add left",
    "feat: add a",
  ]);
  expect(repo.run([COMMITLINT, "--from", "before"])).toMatchObject({ status: 0 });
});
