import { expect, test } from "vitest";
import { diffDisplay } from "../../../src/base/git/config.ts";
import { scratchRepo } from "../../support/scratch.ts";

test("pager.diff is a command only if it is none of git's words for true and false", async () => {
  const repo = scratchRepo();
  const env = { ...repo.env, GIT_PAGER: undefined };
  repo.git("config", "core.pager", "usual");

  for (const [value, pager] of Object.entries({ yes: "usual", 1: "usual", off: null, No: null, delta: "delta" })) {
    repo.git("config", "pager.diff", value);
    expect(await diffDisplay({ gitDir: repo.path(".git"), workTree: repo.dir, env }), value).toMatchObject({ pager });
  }
});
