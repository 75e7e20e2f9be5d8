import { expect, test } from "vitest";
import { backgroundWorkEnds, scratchRepo } from "../../support/scratch.ts";
import { newSession, nodeProject } from "./support.ts";

async function deleteAndTidy(repo, session) {
  repo.gz("delete", session.id);
  await backgroundWorkEnds(repo);
}

test("emptying the trash follows no link that took the place of a folder with copies", async () => {
  const repo = scratchRepo({
    files: { "app/code": "", ".gitignore": ".env\n.venv\n", ".worktreeinclude": ".env\n" },
  });
  repo.write("app/.env", "mine\n");
  repo.write("app/.venv/pyvenv.cfg", "home = /usr/bin\n");
  const session = newSession(repo);
  session.sh('rm -r app; ln -s "$1" app', repo.path("app"));
  await deleteAndTidy(repo, session);
  expect([repo.has("app/.env"), repo.has("app/.venv")]).toEqual([true, true]);
});

test("a listed build is older than the session's sources, even those of a spare, and .env is not", () => {
  const ignored = "*.o\nout/\n.env\n";
  const repo = scratchRepo({ files: { "a.c": "", ".gitignore": ignored, ".worktreeinclude": ignored } });
  repo.gz("warm");
  for (const path of ["a.o", "out/deep/app", ".env"]) repo.write(path, "of other sources\n");
  expect(newSession(repo).sh("find a.o out .env -newer a.c")).toBe(".env");
});

test("tsc's record of the base's build does not come along in node_modules", () => {
  const repo = nodeProject();
  for (const name of [".tmp/app", ".cache/tsc/", "dep/own"]) repo.write(`node_modules/${name}.tsbuildinfo`, "{}");
  expect(newSession(repo).sh("find . -name '*.tsbuildinfo'")).toBe("./node_modules/dep/own.tsbuildinfo");
});

test("the trash keeps what a filter strips from a file", async () => {
  const repo = scratchRepo({ files: { "in/a.nb": "code\n", "in/plain": "", ".gitattributes": "*.nb filter=strip\n" } });
  repo.git("config", "filter.strip.clean", "sed /^result/d");
  const session = newSession(repo);
  session.sh("echo result >> in/a.nb; touch in/plain; git add -A");
  await deleteAndTidy(repo, session);
  expect(repo.sh("find .git/gz-ia/trash -name plain")).toBe("");
  repo.gz("restore", session.id);
  expect(session.read("in/a.nb")).toBe("code\nresult\n");
});

test("a listed file that the post-checkout hook changed is restored as the hook left it", async () => {
  const repo = scratchRepo({ files: { ".gitignore": ".env\n", ".worktreeinclude": ".env\n" } });
  repo.write(".env", "DATABASE=dev\n");
  repo.write(
    ".git/hooks/post-checkout",
    '#!/bin/sh\nname=$(git branch --show-current)\necho "DATABASE=$name" > .env\n',
    0o755,
  );
  const session = newSession(repo);
  await deleteAndTidy(repo, session);
  repo.gz("restore", session.id);
  expect(session.read(".env")).toBe(`DATABASE=harness/${session.id}\n`);
});
