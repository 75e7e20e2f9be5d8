import { expect, test } from "vitest";
import { tryLock } from "../../../src/base/system/lock.ts";
import { backgroundWorkEnds, scratchRepo } from "../../support/scratch.ts";
import { EVERY_KIND_OF_WORK, PROJECT_FILES, stateOf } from "./work.ts";

test("until its snapshot is taken, a deleted session survives git gc, and its delete can be undone and redone", async () => {
  const repo = scratchRepo({ files: PROJECT_FILES });
  const { id, path } = repo.session("job", `${EVERY_KIND_OF_WORK}`);
  repo.at(path).sh("echo 'only in the index' > c.txt; git add c.txt; echo later > c.txt");
  const before = stateOf(repo, path);
  const background = tryLock(repo.path(".git/gz-ia/locks/snapshot"));

  repo.gz("delete", "job");
  expect(JSON.parse(repo.read(`.git/gz-ia/trash/${id}/manifest.json`)).removal).toMatchObject({
    snapshot: null,
    compacted: false,
  });
  expect(repo.tryGz("doctor").stdout).not.toMatch(/damaged|taking up space/);
  repo.sh("git reflog expire --expire=now --all; git gc -q --prune=now");
  repo.gz("undo");
  expect(stateOf(repo, path)).toBe(before);
  expect(repo.at(path).git("show", ":c.txt")).toBe("only in the index");

  repo.gz("redo");
  background.release();
  await backgroundWorkEnds(repo);
  expect(repo.sh(`git show refs/gz-ia/trash/${id}:c.txt refs/gz-ia/trash/${id}^:c.txt`)).toBe(
    "later\nonly in the index",
  );
  expect(repo.git("for-each-ref", `refs/gz-ia/sessions/${id}/held`)).toBe("");
});
