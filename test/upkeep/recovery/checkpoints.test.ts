import { expect, test } from "vitest";
import { scratchRepo } from "../../support/scratch.ts";
import { EVERY_KIND_OF_WORK, PROJECT_FILES, stateOf } from "./work.ts";

test("each run leaves a checkpoint and disturbs nothing, and a rewind can itself be rewound", () => {
  const repo = scratchRepo({ files: PROJECT_FILES });
  const session = repo.session("job", EVERY_KIND_OF_WORK);
  const first = stateOf(repo, session.path);
  expect(repo.at(session.path).git("status", "--porcelain")).toBe("MM a.txt\nD  b.txt\n?? deep/\n?? link");
  repo.gz("exec", "job", "--", "sh", "-c", "git add -A; git commit -qm more; rm -r deep; echo x > x.txt");
  repo.gz("exec", "job", "--", "true");
  expect(repo.json("checkpoints", "job").checkpoints).toMatchObject([{ number: 1 }, { number: 2 }]);
  repo.at(session.path).write("by-hand.txt", "in no checkpoint yet\n");
  const latest = stateOf(repo, session.path);

  const { before } = repo.json("rewind", "job", "1");
  expect(stateOf(repo, session.path)).toBe(first);

  repo.sh("git reflog expire --expire=now --all; git gc --quiet --prune=now");
  repo.gz("rewind", "job", String(before.number));
  expect(stateOf(repo, session.path)).toBe(latest);
});

test("a rewind is refused for an unknown checkpoint, and where it would overwrite an ignored file", () => {
  const repo = scratchRepo();
  const session = repo.session("job", "echo old > notes.txt");
  repo.at(session.path).sh("echo notes.txt > .gitignore; echo precious > notes.txt");

  expect(repo.tryGz("rewind", "job", "7").stderr).toContain("gz-ia checkpoints job");
  expect(repo.json("rewind", "job", "1").error).toMatchObject({ files: ["notes.txt"] });
  expect(repo.at(session.path).read("notes.txt")).toBe("precious\n");
});
