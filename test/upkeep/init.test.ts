import { expect, test } from "vitest";
import { findChecks } from "../../src/upkeep/init/find-checks.ts";
import { at, scratchFolder, scratchRepo } from "../support/scratch.ts";

const PACKAGE = { "package.json": '{"scripts": {"test": "node --test"}}' };

test.each([
  [PACKAGE, "npm test"],
  [{ ...PACKAGE, "pnpm-lock.yaml": "" }, "pnpm test"],
  [{ ...PACKAGE, "yarn.lock": "" }, "yarn test"],
  [{ ...PACKAGE, "Cargo.toml": "" }, "cargo test && npm test"],
  [{ "package.json": '{"scripts": {"test": "echo Error: no test specified && exit 1"}}' }, undefined],
  [{ "pyproject.toml": "", "uv.lock": "", "tests/test_a.py": "" }, "uv run python -m pytest"],
  [{ "tests/test_a.py": "import unittest" }, "python3 -m unittest discover -s tests"],
  [{ "go.mod": "" }, "go test ./..."],
  [{ "pom.xml": "", mvnw: "" }, "./mvnw -B test"],
  [{ "build.gradle.kts": "" }, "gradle test"],
  [{ "CMakeLists.txt": "if(X_BUILD_TESTS)\nenable_testing()" }, expect.stringMatching(/-DX_BUILD_TESTS=ON && .*ctest/)],
  [{ Makefile: "all:\ncheck: all\n" }, "make check"],
])("the check of a project with %j", (files, check) => {
  const { root } = scratchFolder();
  for (const [name, text] of Object.entries(files)) at(root, {}).write(name, text);
  expect(findChecks(root, Object.keys(files))[0]).toEqual(check);
});

test("init writes only a check that works, and approves nothing else of the config", () => {
  const repo = scratchRepo({ files: { Makefile: "test:\n\ttest -e Makefile\n" } });
  repo.write(".gz-ia/config.toml", 'notify = "true"\n[sandbox]\nenabled = false\n');
  expect(repo.tryGz("init", "--check", "no-such-program").status).toBe(5);

  expect(repo.json("init")).toMatchObject({ check: "make test", status: "passed", written: true });

  expect(repo.read(".gz-ia/config.toml")).toMatch(/^check = "make test"\nnotify/m);
  expect(repo.json("init")).toMatchObject({ check: "make test", added: [] });
  expect(repo.json("run", "--", "true").error.message).toContain('"notify"');
});

test("init says so when it settles for less than the whole check", () => {
  const repo = scratchRepo({ files: { "go.mod": "not a module\n", Makefile: "test:\n\ttrue\n" } });

  expect(repo.tryGz("init").stderr).toContain("`go test ./...` fails, so the check is `make test`");
});
