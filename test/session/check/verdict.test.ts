import fc from "fast-check";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { openContext } from "../../../src/api/open.ts";
import { inputsOf } from "../../../src/session/check/inputs.ts";
import { strictestPlace } from "../../../src/session/check/place.ts";
import { verdictOf } from "../../../src/session/check/verdict.ts";
import { later } from "../../support/clock.ts";
import { scratchRepo } from "../../support/scratch.ts";
import { counted } from "./support.ts";

// The build defines it.
beforeAll(() => void vi.stubGlobal("GZ_IA_OWNS_PROCESS", false));
afterAll(() => void vi.unstubAllGlobals());

const HERE = { runner: undefined, sandboxed: false, network: "open" };

function project() {
  const repo = scratchRepo({
    files: {
      "a.txt": "one\n",
      Makefile: "include ../shared/rules.mk\n",
      ".gitignore": "node_modules/\n.env*\n*.log\n",
    },
  });
  repo.write("node_modules/dep/lib/index.js", "");
  repo.write(".env", "");
  repo.write("../shared/rules.mk", "");
  repo.write(`${repo.root}/outside.sh`, "");
  repo.write(`${repo.root}/install.sh`, "");
  const counter = counted(repo);
  const state = { command: counter.check(`sh ${repo.root}/outside.sh`), env: { ...repo.env }, settings: {} };
  const question = () => {
    const install = `sh ${repo.root}/install.sh`;
    const settings = Object.entries({ copy: [".env*"], spare: 0, install, ...state.settings });
    const lines = settings.map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
    repo.write(`${repo.home}/.config/gz-ia/config.toml`, lines.join(""));
    const [commit, tree] = repo.git("rev-parse", "HEAD", "HEAD^{tree}").split("\n");
    return { command: state.command, commit, tree, place: HERE };
  };
  const context = () => openContext(repo.dir, state.env, () => {});
  const ask = async (asking = {}) => verdictOf(await context(), question(), { output: "never", ...asking });
  return { repo, state, question, context, ask, runs: counter.runs };
}

const INPUTS = {
  "a file": ({ repo }, n) => repo.commit({ "a.txt": `${n}\n` }),
  "a file's mode": ({ repo }) => repo.sh("chmod +x a.txt; git commit -qam mode"),
  "the command": ({ state }, n) => (state.command += ` ${n}`),
  setup: ({ state }, n) => (state.settings.setup = `: ${n}`),
  "the time limit": ({ state }, n) => (state.settings.check_timeout = `${n}m`),
  "a variable": ({ state }, n) => (state.env.FEATURE = `${n}`),
  "a dependency": ({ repo }, n) => repo.write("node_modules/dep/lib/index.js", `${n}`),
  "a sibling": ({ repo }, n) => repo.write("../shared/rules.mk", `# ${n}`),
  "a copied file": ({ repo }, n) => repo.write(".env", `${n}`),
  "one more copied file": ({ repo }, n) => repo.write(`.env.${n}`, ""),
  "a program on the PATH": ({ repo }, n) => repo.write(`${repo.root}/bin/tool${n}`, "", 0o755),
  "a script that install names": ({ repo }, n) => repo.write(`${repo.root}/install.sh`, `: ${n}`),
  "a script that the command names": ({ repo }, n) => repo.write(`${repo.root}/outside.sh`, `: ${n}`),
};
const NO_INPUTS = {
  history: ({ repo }) => repo.git("commit", "-q", "--allow-empty", "-m", "empty"),
  "the terminal": ({ state }, n) => Object.assign(state.env, { SHLVL: `${n}`, TMUX_PANE: `%${n}` }),
  "a file that is not copied": ({ repo }, n) => repo.write("debug.log", `${n}`),
  "a setting of the queue": ({ state }, n) => (state.settings.jobs = n),
};

test("a change to any input gives a new run, and nothing else does", async () => {
  const changes = { ...INPUTS, ...NO_INPUTS };
  const names = Object.keys(changes);
  const orders = fc.tuple(fc.shuffledSubarray(names, { minLength: names.length }), fc.integer({ min: 1, max: 99 }));
  const property = fc.asyncProperty(orders, async ([order, value]) => {
    const world = project();
    await world.ask();
    for (const name of order) {
      const before = world.runs();
      changes[name](world, value);
      const { status, isKnown } = await world.ask();
      const isInput = name in INPUTS;
      expect([name, status, isKnown, world.runs() - before]).toEqual([name, "passed", !isInput, isInput ? 1 : 0]);
    }
  });
  const { GZ_IA_SEED = 1, GZ_IA_RUNS = 1 } = process.env;
  await fc.assert(property, { seed: Number(GZ_IA_SEED), numRuns: Number(GZ_IA_RUNS), endOnFailure: true });
});

test("each place has verdicts of its own", async () => {
  const { context, question } = project();
  const runner = (ssh) => ({ name: "far", settings: { ssh } });
  const places = [
    HERE,
    { ...HERE, sandboxed: true },
    { ...HERE, sandboxed: true, network: "none" },
    { ...HERE, sandboxed: true, network: ["example.com"] },
    { ...HERE, runner: runner("one") },
    { ...HERE, runner: runner("other") },
  ];
  const keys = new Set();
  for (const place of places) keys.add((await inputsOf(await context(), { ...question(), place })).key);
  expect(keys.size).toBe(places.length);
});

test("work that is checked together gets no more than any of it had", () => {
  const boxed = (network) => ({ runner: undefined, sandboxed: true, network });
  expect(strictestPlace([])).toEqual(HERE);
  expect(strictestPlace([HERE, boxed(["a.org", "b.org"]), boxed("open"), boxed(["b.org", "c.org"])])).toEqual(
    boxed(["b.org"]),
  );
  expect(strictestPlace([boxed("open"), boxed("none")])).toEqual(boxed("none"));
  const runner = { name: "far", settings: { ssh: "far" } };
  expect(strictestPlace([boxed("none"), { ...HERE, runner }])).toEqual({ ...boxed("none"), runner });
});

test("a question that is asked twice at once runs once, and a run that did not end by itself is not kept", async () => {
  const { repo, ask, runs } = project();
  const answers = await Promise.all([ask(), ask()]);
  expect([answers.filter(({ isKnown }) => isKnown).length, runs()]).toEqual([1, 1]);

  const halt = new AbortController();
  expect((await ask({ recheck: true, halt: halt.signal, onReady: () => halt.abort() })).ending).toBe("stopped");
  expect((await ask()).isKnown).toBe(false);

  repo.write(`${repo.root}/outside.sh`, "no-such-program");
  expect([await ask(), await ask()]).toMatchObject(Array(2).fill({ ending: "unrunnable", isKnown: false }));
});

test("get takes the verdict of the run for a day, unless told to recheck, and check always runs", () => {
  const repo = scratchRepo();
  const { check, runs } = counted(repo);
  repo.session("s", "touch new", "--check", check(`case $PWD in ${repo.dir}/*) exit 1; esac`));
  const runsOf = (place, ...args) => {
    const before = runs();
    place.gz(...args);
    return runs() - before;
  };

  expect([
    runsOf(repo, "get", "s", "--into", "one"),
    runsOf(repo, "check", "s"),
    runsOf(repo, "get", "s", "--into", "two", "--recheck"),
    runsOf(later(repo, { hours: 25 }), "get", "s"),
  ]).toEqual([0, 1, 1, 1]);
});
