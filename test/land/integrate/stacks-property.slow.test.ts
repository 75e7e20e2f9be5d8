import fc from "fast-check";
import { expect, test } from "vitest";
import { repoWithRemote } from "../publish/support.ts";

// Session `b` starts from `a`, which then goes on. They stay off each other's files from then on, so nothing conflicts.
// Each step runs in a worktree, with the session as $1, a file as $2, and a line that no other step writes as $3.
const COMMIT = "git add -A; git commit -q --allow-empty";
const STEPS = {
  write: 'echo "$3" >> $2',
  commit: `echo "$3" >> $2; ${COMMIT} -m "Write"`,
  amend: `echo "$3" > $2; ${COMMIT} $(git merge-base --is-ancestor HEAD main || test $1 = b || echo --amend) -m "Amend"`,
  binary: `printf '\\0%s' "$3" > $2.bin; ${COMMIT} -m "Binary"`,
  rename: `test ! -e $2 || mv $2 $2.moved; ${COMMIT} -m "Rename"`,
  "take back": `test ! -e $2 || sed -i '$d' $2; ${COMMIT} -m "Take back"`,
  "reviewer edits": "test ! -e $2 || sed -i 1d $2",
  "reviewer drops": 'cd "$BASE"; gz-ia drop $1 -- $2 || test $? = 2',
  "merge the base": `advance "$3"; ${COMMIT} -m "Before a merge"; git merge -q --no-edit main`,
  sync: 'advance "$3"; cd "$BASE"; gz-ia sync $1',
};
const ADVANCE = 'advance() { (cd "$BASE"; echo "$1" >> base; git commit -qam Base; git push -q origin main); }';

const FORGE = `git clone -q ../remote.git ../forge
  forge() { (cd ../forge; git fetch -q; eval "$2"; git push -q origin main :$1); git pull -q origin main; }
  squash() { forge $1 "git merge -q --squash origin/$1; git commit -qm Squashed"; }`;
const WAYS = {
  merges: "gz-ia get a b",
  "squashes and a sync": "gz-ia get a --squash; gz-ia sync b; gz-ia get b --squash",
  "stacked pull requests, squashed": `${FORGE}; gz-ia publish a; gz-ia publish b --base a --with-ancestors
    squash a; gz-ia publish b; squash b`,
  "a rebase on the forge": `${FORGE}; gz-ia publish a --squash; forge a "git cherry-pick origin/a"; gz-ia get b`,
};

const stepsOn = (...files) =>
  fc.array(fc.tuple(fc.constantFrom(...Object.keys(STEPS)), fc.constantFrom(...files)), { minLength: 2, maxLength: 5 });
const histories = fc.record({ first: stepsOn("p", "q", "late"), child: stepsOn("p", "q"), later: stepsOn("late") });

function linesIn(repo, objects) {
  const lines = repo.sh(`${objects} | git cat-file --batch-check='%(objecttype) %(objectname)' |
    while read type id; do test $type != blob || { git cat-file blob $id; echo; }; done`);
  return new Set(lines.split("\n"));
}

/** Lands one history in one way, and gives the tree that results. */
function play({ first, child, later }, way) {
  const { repo, remote } = repoWithRemote({ files: { base: "base\n", p: "p\n" } });
  let count = 0;
  const work = (name, path, steps) => {
    for (const [step, file] of steps)
      repo.at(path).sh(`BASE="$4"; ${ADVANCE}; ${STEPS[step]}`, name, file, `line ${count++}`, repo.dir);
  };
  const a = repo.session("a", "echo a > a").path;
  work("a", a, first);
  work("b", repo.session("b", "echo b > b", "--after", "a").path, child);
  work("a", a, later);
  const parent = repo.json("read", "a").snapshot;
  const base = repo.git("rev-parse", "main");

  remote.git("config", "core.logAllRefUpdates", "always");
  repo.sh(WAYS[way]);

  // The child's tree is no excuse: what its parent dropped after it started is not in the child's diff.
  const reviewed = linesIn(repo, `git rev-list --objects --no-object-names ${base} ${parent} main^{tree}`);
  for (const place of [repo, remote]) {
    const reachable = `git rev-list --objects --no-object-names ${place === repo ? "main" : "--reflog --all"}`;
    expect(
      [...linesIn(place, reachable)].filter((line) => !reviewed.has(line)),
      way,
    ).toEqual([]);
  }
  expect(
    repo.json("list").sessions.map(({ state }) => state),
    way,
  ).toEqual(["integrated", "integrated"]);
  return repo.git("ls-tree", "-r", "main");
}

// Random histories seldom have the child undo its parent's work while the parent takes something else back.
const HARD_CASE = {
  first: [
    ["commit", "q"],
    ["commit", "late"],
    ["write", "p"],
  ],
  child: [
    ["reviewer edits", "q"],
    ["sync", "p"],
    ["rename", "p"],
  ],
  later: [
    ["amend", "late"],
    ["reviewer drops", "late"],
  ],
};

test("only reviewed lines reach a branch or a remote, and every way of landing a stack gives the same tree", {
  timeout: 1_800_000,
}, () => {
  const { GZ_IA_SEED = 1, GZ_IA_RUNS = 3 } = process.env;
  const property = fc.property(histories, (history) => {
    const [tree, ...others] = Object.keys(WAYS).map((way) => play(history, way));
    expect(others).toEqual(others.map(() => tree));
  });
  fc.assert(property, {
    seed: Number(GZ_IA_SEED),
    numRuns: Number(GZ_IA_RUNS),
    endOnFailure: true,
    examples: [[HARD_CASE]],
  });
});
