import { expect, test } from "vitest";
import { openContext } from "../../../src/api/open.ts";
import { findSiblings } from "../../../src/session/provision/siblings.ts";
import { surveyBase } from "../../../src/session/provision/survey.ts";
import { sandboxRepo } from "../../runners/sandbox/support.ts";
import { at, backgroundWorkEnds, scratchFolder, scratchRepo } from "../../support/scratch.ts";
import { newSession } from "./support.ts";

test("siblings are what build files, sources and links name outside the base, and what those name in turn", async () => {
  const { root, env } = scratchFolder();
  const base = at(`${root}/team/repo`, env);
  const texts = {
    "crates/app/Cargo.toml":
      'a = { path = "../../../lib" }\nb = { path = "../inside" }\nc = { path = "../../../gone" }',
    "go.mod": "replace x => ../../far/x\nreplace y => ../repo/y",
    "src/main.js": 'require("../../helpers/a.js"); read("../../../etc/passwd")',
    "README.md": "See ../notes",
  };
  for (const [path, text] of Object.entries(texts)) base.write(path, text);
  base.write("../lib/Cargo.toml", 'path = "../deeper"');
  base.write("../deeper/Cargo.toml", 'path = "../lib"');
  base.sh("mkdir -p ../helpers ../notes ../assets ../../far/x ../../etc; ln -s ../assets assets");
  base.sh("git init -q; git add -A");
  const found = findSiblings(base.dir, (await surveyBase(await openContext(base.dir, env, () => {}))).outward);
  expect(found.sort()).toEqual(["../../far", "../assets", "../deeper", "../helpers", "../lib"]);
});

test("a session reaches them, a sandbox cannot change them, and the links go with the last session", async (t) => {
  const repo = sandboxRepo(t, { files: { Makefile: "include ../shared/rules ../../far/rules" } });
  repo.sh("mkdir ../team; mv ../repo ../team");
  const base = repo.at("../team/repo");
  for (const path of ["../shared/rules", "../../far/rules", "../unnamed/file"]) base.write(path, "theirs\n");
  const script = "cat ../shared/rules ../../far/rules; test ! -e ../unnamed";
  const [plain, sandboxed] = [newSession(base), newSession(base, "--sandbox")];
  expect(plain.sh(script)).toBe("theirs\ntheirs");
  expect(base.gz("exec", sandboxed.id, "--", "sh", "-ec", script)).toBe("theirs\ntheirs");
  base.tryGz("exec", sandboxed.id, "--", "sh", "-c", "echo ours > ../shared/rules; rm -rf ../../far/ ../shared");

  base.gz("delete", plain.id, sandboxed.id);
  await backgroundWorkEnds(repo);
  expect([base.has(".harness/worktrees"), base.has(".harness/far")]).toEqual([false, false]);
  expect(base.sh("cat ../shared/rules ../../far/rules")).toBe("theirs\ntheirs");
});

test("a verdict is not reused once a sibling has changed", () => {
  const repo = scratchRepo({ files: { "test.sh": "grep good ../shared/file" } });
  repo.write("../shared/file", "good\n");
  repo.session("job", "touch new", "--check", "sh test.sh");
  repo.write("../shared/file", "bad\n");
  expect(repo.tryGz("get", "job").status).toBe(5);
});

test("an ignored go.work comes along, and a target folder that only the session has is ignored", () => {
  const repo = scratchRepo({ files: { ".gitignore": "go.work\n", "Cargo.toml": "" } });
  repo.write("go.work", "use ../shared\n");
  repo.write("../shared/go.mod", "module shared\n");
  repo.env.CARGO_TARGET_DIR = repo.path("../all-builds");
  const script = 'cat go.work ../shared/go.mod; mkdir -p "$CARGO_TARGET_DIR"; touch "$CARGO_TARGET_DIR/built"';
  expect(repo.session("job", script).state).toBe("no-changes");
});
