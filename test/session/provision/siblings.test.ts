import { expect, test } from "vitest";
import { findSiblings } from "../../../src/session/provision/siblings.ts";
import { sandboxRepo } from "../../runners/sandbox/support.ts";
import { at, backgroundWorkEnds, scratchFolder } from "../../support/scratch.ts";
import { newSession } from "./support.ts";

test("siblings are what build files, sources and links name outside the base, and what those name in turn", () => {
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
  const found = findSiblings(base.dir, { files: Object.keys(texts), links: ["assets"] });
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
