import { expect, test } from "vitest";
import { sandboxRepo } from "../runners/sandbox/support.ts";
import { PROJECT, scratchRepo } from "../support/scratch.ts";

/** test/fixtures/README.md says what the archive holds. */
function unpack(scratch) {
  scratch.sh('tar -xzf "$1" --no-same-owner -C ..', `${PROJECT}/test/fixtures/format-1.tar.gz`);
  return scratch.at("../project");
}

test("sessions stored in format 1 open whole", () => {
  const repo = unpack(scratchRepo());

  expect(repo.json("list").sessions).toMatchObject([
    { name: "live", state: "done", change: { files: 3, commits: 1, merge: "clean" } },
    { name: "sandboxed", sandboxed: true, change: { commits: 1 } },
    { name: "integrated", state: "integrated" },
  ]);
  expect(repo.json("list", "--deleted").sessions).toMatchObject([{ name: "deleted", reason: "deleted" }]);
  expect(repo.json("read", "live", "--since-read").files).toMatchObject([{ path: "untracked.txt" }]);
  expect(repo.json("checkpoints", "live").checkpoints).toHaveLength(2);
  expect(repo.events("live")).toContainEqual(expect.objectContaining({ type: "refused", layer: "git" }));
  expect(repo.gz("exec", "live", "--", "git", "status", "--porcelain")).toBe("M  a.txt\n?? untracked.txt");

  repo.gz("restore", "deleted");
  expect(repo.gz("exec", "deleted", "--", "cat", "a.txt", "b.txt", ".env")).toBe("one\ndeleted\nsecret");
  expect(repo.json("undo").undone).toBe("get");
  repo.gz("get", "live", "integrated", "deleted");
  expect(repo.sh("cat a.txt b.txt committed.txt untracked.txt squashed.txt")).toBe("staged\ndeleted\n1\n2\n3");
});

test("so does a sandbox's private git directory", (t) => {
  const repo = unpack(sandboxRepo(t));

  expect(repo.gz("exec", "sandboxed", "--", "sh", "-c", "git stash pop -q; cat inside.txt")).toBe("stashed");
});
