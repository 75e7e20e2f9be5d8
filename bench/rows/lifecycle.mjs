import * as fs from "node:fs";
import { basename, join } from "node:path";
import { configure, freshFixture } from "../fixtures.mjs";
import { busyMs, cargo, git, gz, gzArgv, median, npm, run, settle, timed } from "../machine.mjs";
import { adds, faster, figure, megabytes, takes } from "../report.mjs";

/** Collects timings by name. Each starts on a quiet machine, with nothing waiting to be written. */
function stopwatch() {
  const samples = {};
  const note = (name, value) => {
    samples[name] = [...(samples[name] ?? []), value];
  };
  return {
    note,
    async time(name, work) {
      await settle();
      note(name, timed(work));
    },
    of: (name) => median(samples[name]),
  };
}

const plainPath = (repo, round) => `${repo}-plain/${round}`;
const addWorktree = (repo, round) => git(repo, "worktree", "add", "-q", "-b", `plain/${round}`, plainPath(repo, round));

function sparesOf(repo) {
  const names = fs.readdirSync(join(repo, ".git/gz-ia")).filter((name) => /^spare(-\d+)?$/.test(name));
  return names.map((name) => join(repo, ".git/gz-ia", name));
}

function diskOf(repo, folders = sparesOf(repo)) {
  const total =
    folders.length === 0
      ? "0"
      : run(repo, ["du", "-skc", ...folders])
          .split("\n")
          .at(-1);
  return `${megabytes(Number.parseInt(total, 10))} on disk`;
}

/** Times `start`, which gives the paths of sessions that must each have taken a spare, and the refill that follows. */
async function timeClaims(watch, name, repo, start) {
  // While it is open, a spare's inode cannot be given to a fresh checkout.
  const spares = sparesOf(repo).map((spare) => fs.openSync(join(spare, "node_modules/tree"), "r"));
  let paths;
  await watch.time(name, () => {
    paths = start();
  });
  watch.note("refill", await settle());
  const inodes = spares.map((spare) => fs.fstatSync(spare).ino);
  for (const spare of spares) fs.closeSync(spare);
  if (paths.length === 0 || !paths.every((path) => inodes.includes(fs.statSync(path).ino)))
    throw new Error("A session was not made from a spare.");
}

const newSession = (repo) => JSON.parse(gz(repo, "new", "--json"));
const timeClaim = (watch, name, repo) => timeClaims(watch, name, repo, () => [newSession(repo).path]);

const TITLES = { linux: "Linux", medium: "medium" };
const BURST = 5;
const EDITED_FILES = 10;

/** Runs a burst of one command, and gives what they print. */
function atOnce(repo, argv) {
  const numbers = Array.from({ length: BURST }, (_, number) => `${number}\n`);
  return run(repo, ["xargs", "-P", String(BURST), "-I", "{}", ...argv], { input: numbers.join("") });
}

const sourcesOf = (repo) => git(repo, "ls-files", "*.c").split("\n");

/** Appends to files that are spread evenly over the tree. */
function edit(folder, sources, files) {
  for (let index = 0; index < files; index++) {
    fs.appendFileSync(join(folder, sources[Math.floor((index * sources.length) / files)]), "/* changed */\n");
  }
}

/** What the file system has in use. Unlike `du`, it counts a block that clones share only once. */
function kilobytesInUse(repo) {
  const { blocks, bfree, bsize } = fs.statfsSync(repo);
  return ((blocks - bfree) * bsize) / 1024;
}

export async function creation(rounds = 3, { fixture = "linux" }) {
  const repo = freshFixture(fixture);
  const watch = stopwatch();
  for (let round = 0; round < rounds; round++) {
    const sides = { add: () => addWorktree(repo, round), cold: () => newSession(repo) };
    for (const name of round % 2 ? ["cold", "add"] : ["add", "cold"]) {
      await settle();
      const before = kilobytesInUse(repo);
      await watch.time(name, sides[name]);
      await settle();
      watch.note(`${name} disk`, kilobytesInUse(repo) - before);
    }
  }
  configure(repo, "spare = true");
  gz(repo, "warm");
  const disk = diskOf(repo);
  for (let round = 0; round < rounds; round++) {
    await timeClaim(watch, "same", repo);
    edit(repo, sourcesOf(repo), 50);
    git(repo, "commit", "-qam", "Move on");
    await timeClaim(watch, "moved", repo);
  }
  const add = ["`git worktree add`", watch.of("add")];
  const title = TITLES[fixture];
  return [
    faster(`\`new\` from a spare, ${title}`, watch.of("same"), add, 40),
    faster("The same, after the base moved on by 50 files", watch.of("moved"), add, 12),
    faster("The same with no spare", watch.of("cold"), add, 1.2),
    figure(
      "The disk that one session takes",
      megabytes(watch.of("cold disk")),
      `${add[0]}: ${megabytes(watch.of("add disk"))}`,
      "",
    ),
    takes(`Refilling the spare, in the background, ${title}`, watch.of("refill"), disk),
  ];
}

export async function burst(rounds = 1, { fixture = "linux" }) {
  const watch = stopwatch();
  const newAtOnce = (repo) =>
    [...atOnce(repo, gzArgv("new", "--json")).matchAll(/"path": (".*")/g)].map(([, path]) => JSON.parse(path));
  let disk;
  for (let round = 0; round < rounds; round++) {
    const repo = freshFixture(fixture);
    await watch.time("add", () =>
      atOnce(repo, ["git", "worktree", "add", "-q", "-b", "plain/{}", plainPath(repo, "{}")]),
    );
    await watch.time("cold", () => newAtOnce(repo));
    configure(repo, `spare = ${BURST}`);
    gz(repo, "warm", "--count", String(BURST));
    disk = diskOf(repo);
    await timeClaims(watch, "pool", repo, () => newAtOnce(repo));
  }
  const add = ["five `git worktree add` at once", watch.of("add")];
  return [
    faster(`Five \`new\` at once from the pool, ${TITLES[fixture]}`, watch.of("pool"), add, 35),
    takes("The same with no spares", watch.of("cold")),
    takes("Refilling the five, in the background", watch.of("refill"), disk),
  ];
}

export async function deletion(rounds = 3, { fixture = "linux" }) {
  const repo = freshFixture(fixture);
  const sources = sourcesOf(repo);
  const watch = stopwatch();
  let id;
  for (let round = 0; round < rounds; round++) {
    const sides = [
      async () => {
        addWorktree(repo, round);
        edit(plainPath(repo, round), sources, EDITED_FILES);
        await watch.time("remove", () => git(repo, "worktree", "remove", "--force", plainPath(repo, round)));
      },
      async () => {
        const session = newSession(repo);
        id = session.id;
        await settle();
        edit(session.path, sources, EDITED_FILES);
        await watch.time("delete", () => gz(repo, "delete", id));
        watch.note("reclaim", await settle());
      },
    ];
    for (const side of round % 2 ? sides.toReversed() : sides) await side();
  }
  const trash = diskOf(repo, [join(repo, ".git/gz-ia/trash", id)]);
  await watch.time("restore", () => gz(repo, "restore", id));
  return [
    faster(
      `\`delete\` returns, ${TITLES[fixture]}`,
      watch.of("delete"),
      ["`git worktree remove`", watch.of("remove")],
      80,
    ),
    takes("Its snapshot and the erasing, in the background, with no pool", watch.of("reclaim"), `leaves ${trash}`),
    takes("`restore` after that", watch.of("restore")),
  ];
}

/** Each step waits for the background work of the one before, as it would in a real session. */
export async function cycles(rounds = 10, { fixture = "linux" }) {
  // The medium tree is too quick for "auto" to keep a spare.
  const repo = freshFixture(fixture, fixture === "linux" ? 'spare = "auto"' : "spare = true");
  const sources = sourcesOf(repo);
  const measure = async (make, remove) => {
    await settle();
    const [began, busy] = [performance.now(), busyMs()];
    for (let round = 0; round < rounds; round++) {
      const path = make(round);
      await settle();
      edit(path, sources, EDITED_FILES);
      remove(path);
      await settle();
    }
    return { elapsed: performance.now() - began, busy: busyMs() - busy };
  };
  const ours = () =>
    measure(
      () => newSession(repo).path,
      (path) => gz(repo, "delete", basename(path)),
    );
  const cold = await ours();
  const warm = await ours();
  const plain = await measure(
    (round) => {
      addWorktree(repo, round);
      return plainPath(repo, round);
    },
    (path) => git(repo, "worktree", "remove", "--force", path),
  );
  const other = "`git worktree add` and `remove`";
  return [
    faster(
      `${rounds} rounds of new, edit and delete, background work included, ${TITLES[fixture]}`,
      warm.elapsed,
      [other, plain.elapsed],
      5,
    ),
    faster("The same in processor time", warm.busy, [other, plain.busy], 5),
    faster("The same rounds from an empty pool", cold.elapsed, [other, plain.elapsed], 5),
    takes("Those in processor time", cold.busy, `the pool has ${diskOf(repo)}`),
  ];
}

export async function dependencies(rounds = 3) {
  const repo = freshFixture("app");
  const watch = stopwatch();
  const install = (round) => {
    addWorktree(repo, round);
    npm(plainPath(repo, round), "ci");
  };
  install("to-fill-the-cache");
  for (let round = 0; round < rounds; round++) {
    await watch.time("plain", () => install(round));
    await watch.time("cold", () => gz(repo, "session", "new"));
  }
  configure(repo, "spare = true");
  gz(repo, "warm");
  for (let round = 0; round < rounds; round++) {
    await timeClaim(watch, "spare", repo);
  }
  const plain = ["`git worktree add` and `npm ci`", watch.of("plain")];
  return [
    faster("`session new` with dependencies, no spare", watch.of("cold"), plain, 10),
    faster("`session new` with dependencies, from a spare", watch.of("spare"), plain, 40),
    takes("Refilling the spare, in the background, app", watch.of("refill"), diskOf(repo)),
  ];
}

export async function builds(rounds = 3) {
  const repo = freshFixture("cargo");
  const watch = stopwatch();
  const testInSession = () => cargo(JSON.parse(gz(repo, "new", "--json")).path, "test");
  cargo(repo, "test");
  for (let round = 0; round < rounds; round++) {
    await watch.time("plain", () => {
      addWorktree(repo, round);
      cargo(plainPath(repo, round), "test");
    });
    await watch.time("cold", testInSession);
  }
  configure(repo, "spare = true");
  gz(repo, "warm");
  const disk = diskOf(repo);
  for (let round = 0; round < rounds; round++) {
    await watch.time("spare", testInSession);
    watch.note("refill", await settle());
  }
  const plain = ["`git worktree add` and `cargo test`", watch.of("plain")];
  return [
    faster("`new` and the first `cargo test`, no spare", watch.of("cold"), plain, 20),
    faster("`new` and the first `cargo test`, from a spare", watch.of("spare"), plain, 20),
    takes("Refilling the spare, in the background, Cargo", watch.of("refill"), disk),
  ];
}

export async function medium(rounds = 9) {
  const repo = freshFixture("medium");
  const watch = stopwatch();
  for (let round = 0; round < rounds; round++) {
    await watch.time("add", () => addWorktree(repo, round));
    await watch.time("new", () => gz(repo, "session", "new"));
  }
  return [adds("`session new` with no spare, medium", watch.of("new"), ["`git worktree add`", watch.of("add")], 150)];
}
