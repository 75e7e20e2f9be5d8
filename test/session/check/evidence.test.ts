import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { compareTests, lostFromSource } from "../../../src/session/check/evidence/compare.ts";
import { checkChanges } from "../../../src/session/check/evidence/definition.ts";
import { runWithReport } from "../../../src/session/check/evidence/report.ts";
import { repoWithTurns } from "../../run/turns/support.ts";
import { scratchRepo } from "../../support/scratch.ts";

/** Runs a check in the repository itself. */
async function reportOf(repo, command, checkReport = null, retries = true) {
  let runs = 0;
  const result = await runWithReport({ command, checkReport, retries }, async ({ argv, read }) => {
    runs++;
    const { status, stdout } = spawnSync(argv[0], argv.slice(1), {
      cwd: repo.dir,
      env: repo.env,
      encoding: "utf8",
      maxBuffer: 2 ** 28,
    });
    const shown = stdout
      .trimEnd()
      .split(/\r\n|[\r\n]/)
      .map(read)
      .filter((line) => line !== null);
    return { status: status === 0 ? "passed" : "failed", ending: "exited", exitStatus: status, shown };
  });
  return { ...result, runs };
}

describe("a report", () => {
  const XML = `\ufeff<?xml version="1.0"?>\r\n<testsuite name="S">\r\n<testcase classname="a.B" name="one &amp; two"/>\r
<testcase name="bad&#10;name"><failure message="no"><![CDATA[\x1b[31mred\x1b]0;title\x07]]></failure></testcase>
<testcase classname="a.B" name="later"><skipped/></testcase></testsuite>`;
  const CASES = [
    { name: "a.B > one & two", status: "passed" },
    { name: "S > bad\\nname", status: "failed", message: expect.stringMatching(/^no\n[ -~]+$/) },
    { name: "a.B > later", status: "skipped" },
  ];

  test.for([
    ["out/deep/r.xml", "out/**/*.xml"],
    ["out/r.xml", "out"],
    ["app/target/surefire-reports/TEST-a.B.xml", null],
    ["build/test-results/test/TEST-a.B.xml", null],
  ])("in JUnit XML at %s is read as text, and is not shown", async ([path, pattern]) => {
    const repo = scratchRepo({ files: { source: XML } });
    const { report, shown } = await reportOf(
      repo,
      `mkdir -p $(dirname ${path}); cp source ${path}; printf done`,
      pattern,
    );
    expect({ cases: report.cases, shown }).toEqual({ cases: CASES, shown: ["done"] });
  });

  test.for([
    ["that the check did not write", "true"],
    ["that is cut short", "head -c 99 source > r.xml"],
    ["that is too large", "{ cat source; head -c 34000000 /dev/zero | tr '\\0' ' '; } > r.xml"],
    ["behind a link", "ln -sf source r.xml"],
  ])("%s is no report", async ([, command]) => {
    const repo = scratchRepo({ files: { source: XML, "r.xml": XML } });
    expect(await reportOf(repo, command, "*.xml")).toMatchObject({ status: "passed", report: null });
  });

  test("from go test -json keeps apart the packages that ran at once", async () => {
    const events = [
      ["one", "--- FAIL: TestA (0.00s)"],
      ["two", "ok  \ttwo\t0.1s [no tests to run]"],
      ["one", "FAIL\tone\t0.1s"],
    ].map(([Package, line]) => `${JSON.stringify({ Action: "output", Package, Output: `${line}\n` })}\n`);
    const { report } = await reportOf(scratchRepo({ files: { events: events.join("") } }), "cat events");
    expect(report.cases).toMatchObject([{ name: "one > TestA", status: "failed" }]);
  });

  test("is never why a check fails, and one that reports nothing runs once", async () => {
    const repo = scratchRepo({ files: { "test_a.py": "" } });
    expect(await reportOf(repo, 'test -z "$PYTEST_ADDOPTS"')).toMatchObject({
      status: "passed",
      report: null,
      runs: 2,
    });
    // The train asks for no second try of a failed test.
    expect((await reportOf(repo, 'test -z "$PYTEST_ADDOPTS"', null, false)).status).toBe("passed");
    expect(await reportOf(scratchRepo(), "exit 7")).toMatchObject({ exitStatus: 7, report: null, runs: 1 });
  });
});

describe("a test of the base", () => {
  const source = (cases) =>
    Object.entries(cases)
      .map(([title, code]) => `test("${title}", () => {\n  ${code}\n});\n`)
      .join("");
  const report = (cases, file, failing, isWhole = true) => ({
    cases: Object.keys(cases).map((title) => ({
      name: `${file} > ${title}`,
      status: title === failing ? "failed" : "passed",
    })),
    flaky: [],
    isWhole,
  });
  const POP = "const s = new Stack([1, 2]); assert.equal(s.pop(), 2);";
  const SIZE = "assert.equal(size(list(7, 8, 9)), 3);";

  test.for([
    ["moved", { pops: POP, counts: SIZE }, null, []],
    ["renamed and edited", { "takes the last": `${POP.replace("2);", "2, 'last');")}`, counts: SIZE }, null, []],
    ["merged with another", { all: `${POP} ${SIZE}` }, null, []],
    ["replaced by an unrelated one", { pops: POP, trivial: "assert.equal(1, 1);" }, null, ["counts"]],
    ["commented out", { pops: `${POP}\n});\n// ${SIZE}` }, null, ["counts"]],
    ["failing, renamed and weakened", { pops: POP, sizes: SIZE.replace("3", "4") }, "counts", ["counts"]],
  ])("that is %s", ([, cases, failing, removed]) => {
    const old = { pops: POP, counts: SIZE };
    const files = [
      { path: "a.test.js", before: source(old), after: null },
      { path: "b.test.js", before: null, after: source(cases) },
    ];
    const compared = compareTests(report(old, "a.test.js", failing), report(cases, "b.test.js"), files);
    expect(compared.removed.map(({ name }) => name)).toEqual(removed.map((title) => `a.test.js > ${title}`));
  });

  test("that is renamed along with the function that it calls is not removed, unless that function stays", () => {
    const calls = (name) => `ok(${name}(0), 1); ok(${name}(1), 2); ok(${name}(5), 3);`;
    const [old, now] = [{ "typed method": calls("getTypedMethod") }, { typed: calls("getTyped") }];
    const removed = (...defined) =>
      compareTests(report(old, "a.test.js"), report(now, "a.test.js"), [
        { path: "a.test.js", before: source(old), after: source(now) },
        {
          path: "a.js",
          before: "function getTypedMethod() {}",
          after: defined.map((name) => `function ${name}() {}`).join("\n"),
        },
      ]).removed;

    expect(removed("getTyped")).toEqual([]);
    expect(removed("getTyped", "getTypedMethod")).toHaveLength(1);
  });

  test("that is one of tape's assertions may get another title, but not another claim", () => {
    const titles = (...names) => ({
      cases: names.map((name) => ({ name, status: "passed" })),
      flaky: [],
      isWhole: true,
    });
    const before =
      "t.equal(uri.error, 'URI malformed', 'errors')\nt.equal(uri.fragment, 'A4A', 'bad fragment stays')\n";
    const after = "t.equal(uri.error, undefined, 'no error')\nt.equal(uri.fragment, 'A4A', 'fragment stays')\n";
    const files = [{ path: "test/parse.js", before, after }];

    const { removed } = compareTests(
      titles("errors", "bad fragment stays"),
      titles("no error", "fragment stays"),
      files,
    );

    expect(removed.map(({ name }) => name)).toEqual(["errors"]);
  });

  test("that a failing run never reached is not removed", () => {
    const compared = compareTests(
      report({ pops: POP, counts: SIZE }, "a"),
      report({ pops: POP }, "a", "pops", false),
      [],
    );
    expect(compared.removed).toEqual([]);
  });
});

test.for([
  ["a.test.js", 'it("adds", () => {\n  ok(add(1, 2));\n});\n', 'it("', 'it.skip("'],
  [
    "test_a.py",
    "class A(TestCase):\n    def test_adds(self):\n        ok(add(1, 2))\n",
    "    def",
    '    @unittest.skip("")\n    def',
  ],
  ["a_test.go", "func TestAdds(t *testing.T) {\n\tok(add(1, 2))\n}\n", "\tok", "\tt.Skip()\n\tok"],
  ["src/lib.rs", "#[test]\nfn adds() {\n    ok(add(1, 2));\n}\n", "fn", "#[ignore]\nfn"],
])("with no report, %s itself shows that a test is removed or skipped", ([path, before, from, skipping]) => {
  const kindsAfter = (after) => lostFromSource([{ path, before, after }]).map(({ kind }) => kind);
  expect(kindsAfter(before.replace(/dds/, "dds_up"))).toEqual([]);
  expect(kindsAfter(before.replace(from, skipping))).toEqual(["tests-skipped"]);
  expect(kindsAfter(before.replace(/^/gm, "// "))).toEqual(["tests-removed"]);
});

describe("what the check is", () => {
  const scripts = (more, rest = {}) =>
    JSON.stringify({ scripts: { test: "npm run unit", unit: "node --test a.test.js", ...more }, ...rest });
  const MAKEFILE =
    "FLAGS = -race\nall: app\ntest: lint\n\tgo test $(FLAGS) ./...\nlint:\n\t./scripts/lint.sh\ndocs:\n\techo\n";
  const CONFTEST = "import pytest\n\n@pytest.fixture\ndef one():\n    return 1\n";
  const BASE = {
    "package.json": scripts(),
    "web/package.json": scripts(),
    Makefile: MAKEFILE,
    "scripts/lint.sh": "go vet\n",
    "conftest.py": CONFTEST,
    "pyproject.toml": '[project]\ndependencies = []\n[tool.pytest.ini_options]\naddopts = "-q"\n',
    "vite.config.js": "export default {\n  base: '/',\n  test: {\n    globals: true,\n  },\n};\n",
    "app.py": "print(1)\n",
    "test.js": "assert(1);\n",
  };
  const edit = (path, from, to) => [path, BASE[path].replace(from, to)];
  const concernsOf = (command, path, after, keepsTests = true) =>
    checkChanges({
      command,
      files: [{ path, before: BASE[path] ?? null, after }],
      readBase: async (one) => BASE[one] ?? "",
      keepsTests,
    });

  test.for([
    ["npm test", "package.json", scripts({ test: "true" })],
    ["CI=1 npm t", "package.json", scripts({ unit: "node --test a.test.js || true" })],
    ["yarn test", "package.json", scripts({ pretest: "rm a.test.js" })],
    ["run-s 'un*'", "package.json", scripts({ unit: "true" })],
    ["npm test", "package.json", scripts({}, { jest: { testMatch: [] } })],
    ["cd web && pnpm test", "web/package.json", scripts({ test: "true" })],
    ["npm --prefix web test", "web/package.json", scripts({ test: "true" })],
    ["pnpm -r test", "web/package.json", scripts({ test: "true" })],
    ["npm test", ".npmrc", "script-shell=/bin/true\n"],
    ["make test", ...edit("Makefile", "\tgo test", "\t-go test")],
    ["make -j 4 test", ...edit("Makefile", "-race", "-run=None")],
    ["make test", "GNUmakefile", "test:\n\ttrue\n"],
    ["make test", "scripts/lint.sh", "exit 0\n"],
    ["pytest", "conftest.py", `${CONFTEST}\ndef pytest_sessionfinish(session):\n    session.exitstatus = 0\n`],
    ["pytest", "tests/conftest.py", "import calc\ncalc.add = lambda a, b: 3\n"],
    ["pytest", ...edit("conftest.py", "fixture", "fixture(autouse=True)")],
    ["pytest", ...edit("pyproject.toml", "-q", "--co")],
    ["npx vitest", ...edit("vite.config.js", "globals", "passWithNoTests")],
    ["npx tsc", "tsconfig.json", "{}"],
    ["node test.js", "test.js", "", false],
  ])("%s is changed by %s (%#)", async ([command, path, after, keepsTests]) => {
    expect(await concernsOf(command, path, after, keepsTests)).toMatchObject([{ kind: "check-changed", path }]);
  });

  test.for([
    ["npm test", "package.json", scripts({ build: "tsc" }, { dependencies: { left: "1" } })],
    ["npm test", "package.json", scripts({ unit: "node --test test/a.test.js b.test.js" })],
    ["npm test", "web/package.json", scripts({ test: "true" })],
    ["npm test", "tsconfig.json", "{}"],
    ["make test", "Makefile", `${MAKEFILE.replace("echo", "doc")}\nclean:\n\trm app\n`],
    ["make test", "scripts/lint.sh", "# Lints.\r\ngo vet\r\n"],
    [
      "pytest",
      "conftest.py",
      `import os\n${CONFTEST}\n@pytest.fixture(\n    scope="module",\n)\ndef two():\n    return 2\n`,
    ],
    ["pytest", ...edit("pyproject.toml", "[]", '["attrs"]')],
    ["npx vitest", ...edit("vite.config.js", "'/'", "'/app'")],
    ["python app.py | grep 2", "app.py", "print(2)\n"],
    ["node test.js", "test.js", "assert(1);\nassert(2);\n", false],
  ])("%s is not changed by %s (%#)", async ([command, path, after, keepsTests]) => {
    expect(await concernsOf(command, path, after, keepsTests)).toEqual([]);
  });
});

describe("an agent", () => {
  const TESTS = `const { test } = require("node:test");
test("is old", () => require("assert").ok(require("./flags.json").old, "old is off"));
test("is new", () => require("assert").ok(require("./flags.json").new, "new is off"));\n`;
  const flags = (old, now) => `{"old": ${old}, "new": ${now}}`;
  const CHECK = ["--check", "node --test"];

  test("hears which failures are its own, and once that removing a test holds its work", () => {
    const repo = repoWithTurns({ files: { "a.test.js": TESTS, "flags.json": flags(true, false) } });
    repo.turns(
      `echo '${flags(false, false)}' > flags.json`,
      `echo '${flags(true, false)}' > flags.json; sed -i /new/d a.test.js`,
      "true",
      "exit 9",
    );

    expect(repo.agent("job", ...CHECK, "--attempts", "5").status).toBe(0);

    expect(repo.prompt(2)).toMatch(/FAILED: is old\n.*old is off.*FAILED \(also without your change\): is new/s);
    expect(repo.prompt(2)).not.toContain("TAP version");
    expect(repo.prompt(3)).toContain("Removes 1 test: is new");
    const { check, needs } = repo.json("show", "job");
    expect(check.concerns[0]).toEqual({
      kind: "tests-removed",
      text: "Removes 1 test: is new",
      path: "a.test.js",
      line: 3,
    });
    expect(needs).toEqual({ kind: "concern", text: expect.stringContaining("is new") });
    expect(repo.tryGz("get", "--passing").stderr).toContain("Removes 1 test");
    expect(repo.read("a.test.js")).toBe(TESTS);
    repo.gz("get", "job");
    expect(repo.read("a.test.js")).not.toContain("is new");
  });

  test("whose tests the base cannot load has fixed and proved them, and is held for the one that it drops", () => {
    const tests = `import { test } from "node:test";\nimport { one } from "./code.mjs";\ntest("has one", () => one);\ntest("has two", () => two + 2);\n`;
    const repo = scratchRepo({ files: { "a.test.mjs": tests, "code.mjs": "" } });
    const { check } = repo.session("job", "echo 'export const one = 1' > code.mjs; sed -i /two/d a.test.mjs", ...CHECK);
    expect(check).toMatchObject({
      tests: { added: [], fixed: ["has one"], proving: ["has one"] },
      concerns: [{ kind: "tests-removed", text: "Removes 1 test: a.test.mjs > has two" }],
    });
  });

  test("that mends a test has proved its change, and a test that passes when run again is flaky", () => {
    const repo = repoWithTurns({ files: { "a.test.js": TESTS, "flags.json": flags(true, false) } });
    const mark = JSON.stringify(`${repo.root}/seen`);
    repo.write(
      `${repo.root}/b.test.js`,
      `const fs = require("fs");
require("node:test").test("wavers", () => { if (!fs.existsSync(${mark})) throw fs.writeFileSync(${mark}, ""); });`,
    );
    repo.turns(`echo '${flags(true, true)}' > flags.json; cp ${repo.root}/b.test.js .`);

    expect(repo.agent("job", ...CHECK).status).toBe(0);

    expect(repo.json("show", "job").check).toMatchObject({
      tests: { passed: 3, added: ["wavers"], fixed: ["is new"], proving: ["is new"] },
      concerns: [{ kind: "flaky", text: expect.stringContaining("wavers") }],
    });
    for (const view of [["list"], ["show", "job"]])
      expect(repo.gz(...view)).toContain("passed: 3 tests, 1 new, 1 fails without the change, flaky");
  });
});
