import { tmpdir } from "node:os";
import { expect, test } from "vitest";
import { CLIENTS } from "../../clients/offline.ts";
import { relayRepo } from "../../runners/support.ts";
import { needs } from "../../support/programs.ts";
import { PROJECT, scratchRepo } from "../../support/scratch.ts";

const JEST = `${CLIENTS}/node_modules/.bin/jest`;

const inJavaScript = (header, ignored = {}) => ({
  files: { ...ignored },
  code: (sums) => ({
    "calc.mjs": sums.map(([name, sign]) => `export const ${name} = (a, b) => a ${sign} b;\n`).join(""),
  }),
  tests: (cases) => ({
    "calc.test.mjs": `${header}\nimport assert from "node:assert";\nimport * as calc from "./calc.mjs";\ndescribe("calc", () => {\n${cases
      .map(
        ([title, call, sum, skip]) =>
          `  it${skip ? ".skip" : ""}("${title}", () => {\n    assert.equal(calc.${call}, ${sum}, "wrong sum");\n  });\n`,
      )
      .join("")}});\n`,
  }),
});
const npmTest = (script) => ({ "package.json": JSON.stringify({ scripts: { test: script } }) });
const node = (script) => ({
  ...inJavaScript('import { describe, it } from "node:test";', npmTest(script)),
  check: "npm test",
});

const pytest = {
  programs: ["pytest", "make"],
  check: "make test",
  files: {
    Makefile: "test:\n\tPYTHONPATH=. pytest -q test_calc.py\n\tpytest -q other\n",
    "other/test_other.py": "def test_other():\n    pass\n",
  },
  others: 1,
  code: (sums) => ({ "calc.py": sums.map(([name, sign]) => `def ${name}(a, b):\n    return a ${sign} b\n`).join("") }),
  tests: (cases) => ({
    "test_calc.py": `import pytest\nfrom calc import ${[...new Set(cases.map(([, call]) => call.split("(")[0]))]}\n${cases
      .map(
        ([title, call, sum, skip]) =>
          `${skip ? "@pytest.mark.skip\n" : ""}def test_${title}():\n    assert ${call} == ${sum}, "wrong sum"\n`,
      )
      .join("")}`,
  }),
};

const STACKS = {
  "node:test": node("node --test"),
  "node:test with a reporter of its own": node("node --test --test-reporter=spec"),
  vitest: {
    ...inJavaScript("", npmTest(`${PROJECT}/node_modules/.bin/vitest run --globals`)),
    check: "npm test",
  },
  jest: {
    ...inJavaScript("", npmTest(`node --experimental-vm-modules ${JEST} --testRegex=test.mjs`)),
    programs: [JEST],
    check: "npm test",
  },
  pytest,
  cargo: {
    programs: ["cargo"],
    check: "cargo test -q --offline --lib",
    files: { "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n' },
    together: (sums, cases) => ({
      "src/lib.rs": `${sums.map(([name, sign]) => `pub fn ${name}(a: i32, b: i32) -> i32 { a ${sign} b }\n`).join("")}
#[cfg(test)]\nmod tests {\n    use super::*;\n${cases
        .map(
          ([title, call, sum, skip]) =>
            `    #[test]${skip ? " #[ignore]" : ""}\n    fn ${title}() {\n        assert_eq!(${call}, ${sum}, "wrong sum");\n    }\n`,
        )
        .join("")}}\n`,
    }),
  },
  go: {
    programs: ["go"],
    // With the scratch home's empty cache, Go would build its standard library every time.
    check: `GOCACHE=${tmpdir()}/gz-ia-test-go-${process.getuid()} go test ./...`,
    files: { "go.mod": "module calc\n\ngo 1.20\n" },
    code: (sums) => ({
      "calc.go": `package calc\n${sums.map(([name, sign]) => `func ${name}(a, b int) int { return a ${sign} b }\n`).join("")}`,
    }),
    tests: (cases) => ({
      "calc_test.go": `package calc\nimport "testing"\n${cases
        .map(
          ([title, call, sum, skip]) =>
            `func Test_${title}(t *testing.T) {\n${skip ? "\tt.Skip()\n" : ""}\tif ${call} != ${sum} {\n\t\tt.Fatal("wrong sum")\n\t}\n}\n`,
        )
        .join("")}`,
    }),
  },
};

const [ADD, SUB, MUL] = [
  ["add", "+"],
  ["sub", "-"],
  ["mul", "*"],
];
const ADDS = ["adds", "add(1, 2)", 3];
const SUBTRACTS = ["subtracts", "sub(9, 4)", 5];
const filesOf = (stack, sums, cases) => stack.together?.(sums, cases) ?? { ...stack.code(sums), ...stack.tests(cases) };
const named = (...titles) => titles.map((title) => expect.stringContaining(title));

function checkOf(repo, stack, sums, cases, ...flags) {
  const written = Object.entries(filesOf(stack, sums, cases)).flat();
  const script = 'while [ $# -gt 0 ]; do printf %s "$2" > "$1"; shift 2; done';
  return repo.json("run", "--check", stack.check, ...flags, "--", "sh", "-ec", script, "sh", ...written).check;
}

const FEATURE = [
  [ADD, SUB, MUL],
  [["sums", ...ADDS.slice(1)], SUBTRACTS, ["multiplies", "mul(6, 7)", 42]],
];

for (const [name, stack] of Object.entries(STACKS)) {
  test(`${name} gives each test's result with no config`, (context) => {
    needs(context, ...(stack.programs ?? []));
    const repo = scratchRepo({ files: { ...stack.files, ...filesOf(stack, [ADD, SUB], [ADDS, SUBTRACTS]) } });

    expect(checkOf(repo, stack, ...FEATURE)).toMatchObject({
      status: "passed",
      tests: {
        passed: 3 + (stack.others ?? 0),
        failed: 0,
        added: named("multiplies"),
        removed: [],
        proving: named("multiplies"),
      },
      concerns: [],
    });

    const wrong = [
      ["add", "-"],
      ["sub", "+"],
    ];
    expect(
      checkOf(repo, stack, wrong, [
        [...ADDS, true],
        ["trivial", "add(0, 0)", 0],
      ]),
    ).toMatchObject({
      status: "passed",
      tests: { skipped: 1, removed: named("subtracts") },
      concerns: [
        { kind: "tests-removed", text: expect.stringContaining("subtracts"), line: expect.any(Number) },
        { kind: "tests-skipped", text: expect.stringContaining("adds"), line: expect.any(Number) },
        { kind: "unproven" },
      ],
    });

    expect(checkOf(repo, stack, [ADD, ["sub", "+"]], [ADDS, SUBTRACTS])).toMatchObject({
      status: "failed",
      tests: { passed: 1, failed: 1, broken: named("subtracts"), removed: [] },
      failures: [{ message: expect.stringContaining("wrong sum") }],
      concerns: [],
    });
  });
}

for (const [place, flags, makeRepo] of [
  ["in the sandbox", ["--sandbox"], scratchRepo],
  ["on a runner", ["--on", "far"], relayRepo],
]) {
  test(`a report comes back from a check ${place}`, (context) => {
    needs(context, "bwrap");
    const repo = makeRepo();
    repo.commit({ ...STACKS.vitest.files, ...filesOf(STACKS.vitest, [ADD, SUB], [ADDS, SUBTRACTS]) });
    expect(checkOf(repo, STACKS.vitest, ...FEATURE, ...flags)).toMatchObject({
      status: "passed",
      tests: { passed: 3, proving: ["calc.test.mjs > calc > multiplies"] },
    });
  });
}
