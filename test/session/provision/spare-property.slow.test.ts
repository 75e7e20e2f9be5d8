import * as fs from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { contentsOf, inodeOf, newSession, nodeProject, SPARE } from "./support.ts";

const COMMIT = "git add -A; git commit -q --allow-empty -m step";

const HISTORY = [
  `echo more >> src/a.txt; ${COMMIT}`,
  `mkdir -p deep/er; echo new >> deep/er/é; ${COMMIT}`,
  `rm -rf docs; ${COMMIT}`,
  `chmod +x src/a.txt; ${COMMIT}`,
  `rm -rf docs; ln -s src docs; ${COMMIT}`,
  `rm -rf src/b.txt; mkdir src/b.txt; echo b > src/b.txt/c; ${COMMIT}`,
  `mkdir -p web/node_modules; echo web > web/index.js; echo dep > web/node_modules/dep.js; ${COMMIT}`,
  "git checkout -q -f other",
  `git checkout -q -f --detach first; echo aside > aside; ${COMMIT}`,
];

const DEPENDENCIES = [
  "echo 'module.exports = 3;' > node_modules/dep/index.js",
  "mkdir -p node_modules/added; echo x > node_modules/added/index.js",
  "chmod 600 node_modules/dep/index.js",
  "rm -rf packages/lib/node_modules",
  "ln -sfn ../src node_modules/lib",
];

const SETTINGS = [
  `echo '*.txt eol=crlf' > .gitattributes; ${COMMIT}`,
  "echo '*.js eol=crlf' > .git/info/attributes",
  "git config core.autocrlf true",
  "git config core.symlinks false",
  "git sparse-checkout set src packages web deep docs",
];

const DAMAGE = [
  "echo ONE > node_modules/tree/src/a.txt",
  "touch -r node_modules/tree/src/a.txt time; echo ONE > node_modules/tree/src/a.txt; touch -r time node_modules/tree/src/a.txt",
  "rm -f node_modules/tree/package-lock.json",
  "chmod 600 node_modules/tree/src/a.txt",
  "chmod 700 node_modules/tree/src",
  "echo stray > node_modules/tree/src/stray.log",
  "mkdir -p node_modules/tree/empty",
  "echo garbage > git/index",
  "echo '{' > state.json",
  "echo broken > dependencies/node_modules/dep/index.js",
  "rm -rf dependencies/packages",
].map((script) => `cd ${SPARE}; ${script}`);

const step = fc.oneof(
  { weight: 4, arbitrary: fc.constantFrom(...HISTORY) },
  { weight: 2, arbitrary: fc.constantFrom(...DEPENDENCIES) },
  { weight: 1, arbitrary: fc.constantFrom(...SETTINGS) },
  { weight: 1, arbitrary: fc.constantFrom(...DAMAGE) },
);

function observe(session) {
  return {
    contents: contentsOf(session.dir),
    index: session.sh("git ls-files --stage -v; git rev-parse HEAD; git status --porcelain"),
  };
}

/** Applies the steps after warming, and compares the next session with one made when no spare is left. */
function claimsSpare(steps) {
  const repo = nodeProject({ "src/a.txt": "one\n", "src/b.txt": "two\n", "docs/guide": "guide\n", "out/x": "x\n" });
  repo.sh(`ln -s a.txt src/link; ${COMMIT}; git tag first; git checkout -q -b other; git rm -qr out; ${COMMIT}`);
  repo.git("checkout", "-q", "main");
  repo.write(".git/hooks/post-checkout", '#!/bin/sh\necho "$@" >> hook.log\n', 0o755);
  repo.gz("warm");
  const spare = inodeOf(repo.path(`${SPARE}/node_modules/tree`));
  // Holding it open keeps a discarded spare's inode from being given to the fresh checkout.
  const held = fs.openSync(repo.path(`${SPARE}/node_modules/tree`), "r");
  for (const script of steps) repo.sh(script);
  const first = newSession(repo);
  const claimed = inodeOf(first.dir) === spare;
  fs.closeSync(held);
  repo.write(".gz-ia/config.toml", "spare = false");
  expect(observe(first)).toEqual(observe(newSession(repo)));
  return claimed;
}

test("a session made after any history equals a fresh one, and most come from the spare", () => {
  const claims = [];
  fc.assert(
    fc.property(fc.array(step, { minLength: 1, maxLength: 5 }), (steps) => void claims.push(claimsSpare(steps))),
    { seed: 6, numRuns: Number(process.env.GZ_IA_PROPERTY_RUNS ?? 8), endOnFailure: true },
  );
  expect(claims.filter(Boolean).length).toBeGreaterThan(claims.length / 3);
}, 1_800_000);

test.each([...SETTINGS, ...DAMAGE, DEPENDENCIES[0]])("and after: %s", (script) => {
  expect(claimsSpare([script])).toBe(script.includes("dependencies/") || script === DEPENDENCIES[0]);
});
