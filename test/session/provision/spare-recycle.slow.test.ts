import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { needs } from "../../support/programs.ts";
import { backgroundWorkEnds } from "../../support/scratch.ts";
import { stateOf } from "../../upkeep/recovery/work.ts";
import { configure, contentsOf, newSession, nodeProject, sparesOf } from "./support.ts";

const FILES = ["top.txt", "src/a.txt", "src/deep/c.txt", "docs/guide", "docs/café"];
const FOLDERS = [".", "src", "src/deep", "docs"];

const quietly = (path, text) => `touch -r ${path} "$HOME/time"; echo ${text} > ${path}; touch -r "$HOME/time" ${path}`;

const TO_A_FILE = [
  (path) => `echo more >> ${path}`,
  (path) => quietly(path, "BAD"),
  (path) => `git update-index --assume-unchanged ${path}; ${quietly(path, "BAD")}`,
  (path) => `git update-index --skip-worktree ${path}; rm ${path}`,
  (path) => `echo BAD > ${path}; git commit -qam bad`,
  (path) => `chmod 600 ${path}`,
  (path) => `chmod u+s,a+x ${path}`,
  (path) => `touch -d 2100-01-01 ${path}`,
  (path) => `setfattr -n user.note -v BAD ${path}`,
  (path) => `ln ${path} "$(mktemp -u "$HOME/outside-XXXXXX")"`,
  (path) =>
    `out=$(mktemp "$HOME/outside-XXXXXX"); cp -p ${path} "$out"; ln -f "$out" ${path}; git update-index --refresh`,
  (path) => `rm ${path}; ln -s "$HOME/.gitconfig" ${path}`,
  (path) => `rm ${path}; mkdir ${path}; echo BAD > ${path}/inner`,
];

const TO_A_FOLDER = [
  (path) => `echo BAD > ${path}/ignored.log`,
  (path) => `echo BAD > ${path}/untracked; mkdir ${path}/empty`,
  (path) => `echo '* eol=crlf' > ${path}/.gitattributes; rm -f ${path}/*.txt; git checkout -q .`,
  (path) => `git init -q ${path}/nested; echo BAD > ${path}/nested/file`,
  (path) => `chmod 700 ${path}`,
  (path) => `chmod g+s,+t ${path}`,
  (path) => `setfattr -n user.note -v BAD ${path}`,
  (path) => `mkfifo ${path}/pipe.log`,
];

const ELSEWHERE = [
  quietly("node_modules/dep/index.js", "'module.exports = 2;'"),
  // The files keep their sizes and all their times.
  "mv left swap; mv right left; mv swap right",
  'mv docs "$HOME/docs"; ln -s "$HOME/docs" docs',
  "git sparse-checkout set kept",
  "git config --worktree core.trustctime false; git config --worktree core.checkStat minimal",
];

const abuse = fc.oneof(
  {
    weight: 3,
    arbitrary: fc.tuple(fc.constantFrom(...TO_A_FILE), fc.constantFrom(...FILES)).map(([act, path]) => act(path)),
  },
  {
    weight: 2,
    arbitrary: fc.tuple(fc.constantFrom(...TO_A_FOLDER), fc.constantFrom(...FOLDERS)).map(([act, path]) => act(path)),
  },
  { weight: 1, arbitrary: fc.constantFrom(...ELSEWHERE) },
);

/** A session in a pool that has room for it and is not refilled, so that the next spare can only be a recycled one. */
function usedSession() {
  const files = Object.fromEntries(FILES.map((path) => [path, "one\n"]));
  const repo = nodeProject({ ...files, "left/in/side": "L\n", "right/in/side": "R\n", "kept/file": "kept\n" });
  repo.sh("ln -s a.txt src/link; chmod +x docs/guide; git add -A; git commit -qm more; gz-ia warm");
  const session = newSession(repo, "--name", "job");
  configure(repo, "spare = true");
  // Its birth time tells a file from a later one that was given the same inode.
  const identity = (folder) => `${fs.statSync(`${folder}/kept/file`, { bigint: true }).birthtimeNs}`;
  const original = identity(session.dir);
  return { repo, session, wasRecycled: (next) => identity(next.dir) === original };
}

function observe(session) {
  return {
    contents: contentsOf(session.dir),
    index: session.sh("git ls-files --stage -v; git rev-parse HEAD; git status --porcelain --ignored"),
    oddities: session.sh(
      "getfattr -RhPd .; find . -type f -links +1; find . -newermt tomorrow; find . -mindepth 2 -name .git",
    ),
  };
}

/** Gives the next session, having compared it with one that was checked out. */
function nextSession(repo, meanwhile = () => {}) {
  configure(repo, 'spare = "auto"');
  const next = newSession(repo);
  meanwhile();
  configure(repo, "spare = false");
  expect(observe(next)).toEqual(observe(newSession(repo)));
  return next;
}

async function isRecycledAfter(scripts) {
  const { repo, session, wasRecycled } = usedSession();
  for (const script of scripts) session.run(["sh", "-c", script]);
  const left = stateOf(repo, session.dir);
  repo.gz("delete", "job");
  await backgroundWorkEnds(repo);

  const next = nextSession(repo, () =>
    repo.sh('find "$HOME" -name "outside-*" -type f -exec sh -c \'echo BAD >> "$0"\' {} ";"'),
  );
  // An edit to a dependency is dropped from the trash, and a link to a file outside has just been written through.
  if (!scripts.some((script) => /node_modules|outside/.test(script))) {
    repo.gz("restore", "job");
    expect(stateOf(repo, session.dir)).toBe(left);
  }
  return wasRecycled(next);
}

test("after random abuse, a recycled spare equals a fresh checkout and the session can be restored", async (t) => {
  needs(t, "setfattr");
  const outcomes = [];
  await fc.assert(
    fc.asyncProperty(fc.array(abuse, { minLength: 3, maxLength: 8 }), async (scripts) => {
      outcomes.push(await isRecycledAfter(scripts));
    }),
    { seed: Number(process.env.GZ_IA_SEED ?? 14), numRuns: Number(process.env.GZ_IA_RUNS ?? 8), endOnFailure: true },
  );
  expect(outcomes.filter(Boolean).length).toBeGreaterThan(outcomes.length / 2);
}, 1_800_000);

test("and after the abuses that git status does not show, all at once", async (t) => {
  needs(t, "setfattr");
  const hidden = [
    TO_A_FILE[1]("src/a.txt"),
    TO_A_FILE[8]("docs/guide"),
    TO_A_FILE[9]("top.txt"),
    TO_A_FOLDER[6]("src/deep"),
  ];
  expect(await isRecycledAfter([ELSEWHERE[4], ...hidden, ELSEWHERE[0], ELSEWHERE[1]])).toBe(true);
});

const MAP_AND_CLOSE = `import ctypes, os, sys
libc = ctypes.CDLL(None); libc.mmap.restype = ctypes.c_void_p
fd = os.open("src/a.txt", os.O_RDWR); memory = libc.mmap(None, ctypes.c_size_t(4), 3, 1, fd, ctypes.c_long(0)); os.close(fd); os.chdir("/")
print(flush=True); sys.stdin.readline(); ctypes.memmove(memory, b"BAD", 3)`;

test.for([
  ["has a file open", ["sh", "-c", "exec 3>> src/a.txt; cd /; echo; read go; echo BAD >&3"], false],
  ["has a folder open", ["sh", "-c", "exec 3< src/deep; cd /; echo; read go; echo BAD > /dev/fd/3/late"], false],
  ["stands in a folder", ["sh", "-c", "cd src/deep; echo; read go; echo BAD > late"], false],
  ["has a file mapped", ["python3", "-c", MAP_AND_CLOSE], false],
  [
    "stands at the top, which is never reused",
    ["sh", "-c", "echo; read go; echo BAD > late; echo BAD > src/a.txt"],
    true,
  ],
])("a surviving process that %s cannot reach the next session", async ([, [program, ...args], isRecycled], t) => {
  needs(t, "setfattr", program);
  const { repo, session, wasRecycled } = usedSession();
  // Nothing marks it as the session's, so a delete does not stop it.
  const survivor = spawn(program, args, { cwd: session.dir, env: { PATH: repo.env.PATH } });
  onTestFinished(() => survivor.kill());
  await once(survivor.stdout, "data");
  repo.gz("delete", "job");
  await backgroundWorkEnds(repo);
  expect(sparesOf(repo)).toHaveLength(isRecycled ? 1 : 0);

  configure(repo, 'spare = "auto"');
  const next = newSession(repo);
  survivor.stdin.end("go\n");
  await once(survivor, "exit");
  expect(observe(next)).toEqual(observe(newSession(repo)));
  expect(wasRecycled(next)).toBe(isRecycled);
});

test("killed at any step, the snapshot and the recycling lose nothing and leave no bad spare", async (t) => {
  needs(t, "setfattr");
  for (let step = 1, wasKilled = true; wasKilled; step++) {
    const { repo, session } = usedSession();
    session.sh("echo edit > src/a.txt; git add .; echo secret > docs/.env");
    const left = stateOf(repo, session.dir);
    // Only the worker that the delete starts is killed.
    const preload = `--require ${import.meta.dirname}/../../upkeep/recovery/kill-worker-at-step.cjs`;
    repo.run(["gz-ia", "delete", "job"], { env: { NODE_OPTIONS: preload, KILL_AT_STEP: String(step) } });
    await backgroundWorkEnds(repo);
    wasKilled = !repo.has(`${repo.home}/worker-ended`);
    // The next worker goes on from there, or a restore comes first.
    if (step % 2 === 0) repo.tryGz("doctor", "--fix");
    repo.git("gc", "-q", "--prune=now");
    repo.gz("restore", "job");
    expect(stateOf(repo, session.dir), `step ${step}`).toBe(left);
    if (sparesOf(repo).length > 0) nextSession(repo);
    if (!wasKilled) expect(step).toBeGreaterThan(10);
  }
}, 600_000);
