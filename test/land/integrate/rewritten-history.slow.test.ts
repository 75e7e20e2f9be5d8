import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchRepo } from "../../support/scratch.ts";

// The session and the developer write to different lines of the same files, so each line has one right value.
const SESSION_LINES = ["f:5", "f:15", "g:5"];
const DEVELOPER_LINES = ["f:25", "f:35", "g:25", "g:35"];
const LINES = Array.from({ length: 40 }, (_, index) => `${index + 1}\n`).join("");

const GETS = {
  merge: "get",
  squash: "get --squash",
  "own message": 'get --squash --message "own $1"',
  "own commit": 'get --squash --no-commit; git diff --cached --quiet || git commit -qm "own $1"',
  "given up": "get --squash --no-commit; git reset -q --hard",
};
// Every command must succeed. Only git's own rebase may stop, where a later commit builds on the one that is dropped.
const DEVELOPER = {
  edit: 'sed -i "25s/.*/dev $1/" f g; git commit -qam "dev $1"',
  reword: 'after 1; git commit -q --amend --allow-empty -m "reworded $1"',
  combine: 'after 2; git reset -q --soft HEAD~2; git commit -q --allow-empty -m "combined $1"',
  rebase:
    'git switch -q up; sed -i "35s/.*/up $1/" f g; git commit -qam "up $1"; git rebase -q up main || git rebase --abort',
  "drop the last": "after 1; git reset -q --hard HEAD~",
  "drop the one before": "after 2; git rebase -q --onto HEAD~2 HEAD~ || git rebase --abort",
  undo: 'gz-ia undo 2> ../said || grep -E "no get or delete|has moved since|no longer has" ../said',
  // The developer's own lines conflict where they have rewritten a commit that the session had merged.
  sync: "gz-ia sync s || { test $? = 3; gz-ia exec s -- git merge --abort; }",
  gc: "git reflog expire --expire=now --all; git gc -q --prune=now",
};
const PRELUDE = `
  get() { gz-ia get s --only-session "$@"; }
  after() { test "$(git rev-list --count --first-parent up..)" -ge "$1" || exit 0; }`;

const operation = fc.oneof(
  fc.record({
    line: fc.constantFrom(...SESSION_LINES),
    takesBack: fc.boolean(),
    get: fc.constantFrom(...Object.keys(GETS)),
  }),
  fc.record({ developer: fc.constantFrom(...Object.keys(DEVELOPER)) }),
);

function play(operations) {
  const repo = scratchRepo({ files: { f: LINES, g: LINES } });
  const session = repo.at(repo.json("new", "--name", "s").path);
  const read = (place, lines) => lines.map((line) => place.read(line[0]).split("\n")[line.slice(2) - 1]);
  const attempt = (script, index) => repo.sh(`${PRELUDE}\n${script}`, index);
  const written = Object.fromEntries(SESSION_LINES.map((line) => [line, line.slice(2)]));
  repo.git("branch", "up");
  for (const [index, { line, takesBack, get, developer }] of operations.entries()) {
    if (developer) attempt(DEVELOPER[developer], index);
    if (!line) continue;
    written[line] = takesBack && written[line] !== line.slice(2) ? line.slice(2) : `agent ${index}`;
    session.sh('sed -i "$2s/.*/$3/" "$1"', ...line.split(":"), written[line]);
    attempt(GETS[get], index);
  }
  const developers = read(repo, DEVELOPER_LINES);

  repo.gz("get", "s", "--only-session");

  expect(read(session, SESSION_LINES)).toEqual(Object.values(written));
  expect(read(repo, SESSION_LINES)).toEqual(Object.values(written));
  expect(read(repo, DEVELOPER_LINES)).toEqual(developers);
}

const writes = (line, get) => ({ line, takesBack: true, get });
const does = (...steps) => steps.map((developer) => ({ developer }));

// Random sequences seldom reach these.
const HARD_CASES = [
  [
    writes("f:5", "merge"),
    writes("f:5", "squash"),
    writes("f:5", "squash"),
    ...does("combine"),
    writes("f:15", "merge"),
  ],
  [
    writes("f:15", "given up"),
    writes("g:5", "merge"),
    ...does("rebase"),
    writes("f:15", "given up"),
    ...does("sync", "gc", "drop the last"),
  ],
  [
    writes("g:5", "squash"),
    writes("f:5", "own message"),
    writes("f:15", "merge"),
    ...does("rebase", "combine"),
    writes("f:15", "merge"),
    ...does("combine"),
    writes("g:5", "squash"),
  ],
];

test("however the developer rewrites their branch, a get brings the session's lines and keeps theirs", {
  timeout: 1_800_000,
}, () => {
  const { GZ_IA_SEED = 2, GZ_IA_RUNS = 10 } = process.env;
  const settings = { seed: Number(GZ_IA_SEED), numRuns: Number(GZ_IA_RUNS), endOnFailure: true };
  const sequences = fc.array(operation, { minLength: 4, maxLength: 12 });
  fc.assert(fc.property(sequences, play), { ...settings, examples: HARD_CASES.map((operations) => [operations]) });
});
