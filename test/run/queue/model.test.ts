import * as v from "valibot";
import { expect, test } from "vitest";
import {
  isInQueue,
  isInterrupted,
  lifecycleSchema,
  NEW,
  newTask,
  ownerOf,
  takesNewJob,
  taskOf,
  transition,
} from "../../../src/base/model/lifecycle.ts";
import { holdAfter, isHolding, obstacleOf } from "../../../src/base/model/queue.ts";
import { nextMoves } from "../../../src/run/queue/next.ts";
import { eventOf, signOf } from "../../../src/run/supervisor/ending.ts";

const JOBS = 2;
const SEED = Number(process.env.GZ_IA_SEED ?? 1);
const RUNS = Number(process.env.GZ_IA_RUNS ?? 300);

/** A repository's queue, with the product's own decisions and with processes that can die between any two events. */
class World {
  now = 1e9;
  hold = null;
  sessions = new Map();
  owners = 0;
  log = [];

  constructor(seed) {
    this.seed = seed;
  }

  pick(choices) {
    this.seed = (Math.imul(this.seed, 1664525) + 1013904223) >>> 0;
    return choices[(this.seed >>> 8) % choices.length];
  }

  all = (test = () => true) => [...this.sessions.values()].filter(({ state }) => test(state));
  newOwner = () => (++this.owners).toString(16);

  apply(session, event) {
    const before = session.state;
    session.state = v.parse(lifecycleSchema, transition(before, event));
    this.log.push(`${session.id} ${before.kind} ${event.type} ${session.state.kind}`);
    if (session.state.kind === "running" && before.kind !== "running") {
      expect(session.process, "a second process was started").toBe(null);
      expect(session.wasKilled, "a killed task started again").toBe(false);
      session.process = { owner: session.state.owner, began: this.now };
    }
    if (session.state.kind !== "running") expect(session.process, "a live run was forgotten").toBe(null);
    if (taskOf(before)) expect(taskOf(session.state), "its task was lost").not.toBe(null);
  }

  standingOf = (id) => {
    const { state } = this.sessions.get(id);
    if (ownerOf(state)) return { kind: "pending", id, why: "" };
    if (state.kind === "waiting") return { kind: "asked", id, why: "" };
    return state.outcome === "done" || state.isLanded ? { kind: "good" } : { kind: "bad", id, why: "it failed" };
  };

  handIn() {
    const owner = this.newOwner();
    for (let count = this.pick([1, 3]); count > 0; count--) {
      const ids = [...this.sessions.keys()];
      const after = ids.length > 0 ? this.pick([[], [], [this.pick(ids)], [this.pick(ids), this.pick(ids)]]) : [];
      const session = { id: `s${ids.length}`, state: NEW, process: null, wasKilled: false, hasEndedTurn: false };
      this.sessions.set(session.id, session);
      this.apply(session, { type: "submitted", owner, task: newTask(this.now++, { jobs: JOBS, after }) });
    }
  }

  send(session) {
    if (takesNewJob(session.state)) Object.assign(session, { wasKilled: false, hasEndedTurn: false });
    this.apply(session, { type: "submitted", owner: this.newOwner(), task: newTask(this.now++, { jobs: JOBS }) });
  }

  /** Like the product, one owner judges the whole queue and moves only its own. */
  round(owner) {
    const { now, hold, standingOf } = this;
    const queue = this.all(ownerOf).map(({ id, state }) => ({
      id,
      state,
      isSubagent: false,
      obstacle: obstacleOf(state, { now, hold, isDiskLow: false, standingOf }),
      waking: hold && "until" in hold ? "provider" : null,
    }));
    for (const move of nextMoves(queue)) {
      const session = this.sessions.get(move.id);
      const { task } = session.state;
      if (session.state.owner !== owner) continue;
      if (move.do === "start" && task.progress.step === "unstarted")
        expect(task.after.map((id) => standingOf(id).kind)).toEqual(task.after.map(() => "good"));
      if (move.do === "start") expect(hold?.until ?? 0, "it started under a hold").toBeLessThanOrEqual(now);
      this.apply(session, move.do === "start" ? { type: "given-a-slot" } : { type: "gave-up", why: move.why });
    }
  }

  /** One step of a session's supervisor. `end` is how the agent's turn ends. */
  work(session, end) {
    const { activity, task, isStopping } = session.state;
    if (activity === "starting" && !isStopping) return this.apply(session, { type: "started" });
    if (task.progress.step === "turn") {
      expect(session.hasEndedTurn, "an agent that had finished ran again").toBe(false);
      if (end.status === 0 && !end.question && !isStopping) {
        session.hasEndedTurn = true;
        return this.apply(session, { type: "progressed", progress: { ...task.progress, step: "check" } });
      }
    }
    const last = { signal: null, timedOut: false, ...(task.progress.step === "check" ? { status: 0 } : end) };
    const event = eventOf(last, { isAgent: true, wasAskedToStop: isStopping, wasSignalled: false });
    if (event.ending) event.ending.changedNothing = true;
    const run = { id: session.id, task, began: session.process.began, now: this.now };
    this.hold = holdAfter(this.hold, signOf(event, last.turnedAway, run), this.now);
    session.process = null;
    this.apply(session, event);
  }

  die(owner) {
    for (const session of this.all()) {
      if (ownerOf(session.state) === owner) session.process = null;
      this.apply(session, { type: "owner-lost", owner });
    }
  }

  resumeAll() {
    const owner = this.newOwner();
    const held = this.hold?.sessions && isHolding(this.hold) ? this.hold.sessions : null;
    for (const session of this.all()) {
      const { state, id } = session;
      const isHeld = held && (isInQueue(state) || (state.outcome === "failed" && held.includes(id)));
      if (isInterrupted(state) || isHeld) this.apply(session, { type: "resumed", owner, change: {} });
    }
    if (held) this.hold = null;
  }

  step() {
    const [any, running, owned] = [undefined, ({ kind }) => kind === "running", ownerOf].map((t) =>
      this.pick(this.all(t)),
    );
    const turnedAway = (how) => ({ status: 1, turnedAway: how });
    const end = this.pick([
      { status: 0 },
      { status: 0 },
      { status: 0, question: "Which?" },
      { status: 1 },
      { status: 1 },
      turnedAway({ kind: "outage", waits: true, until: this.now + 15_000 }),
      turnedAway({ kind: "limit", waits: false, until: this.now + 60_000 }),
      turnedAway({ kind: "login", advice: "" }),
    ]);
    const kill = () => {
      any.wasKilled ||= isInQueue(any.state);
      this.apply(any, { type: "stop-requested" });
    };
    const handOver = () => this.apply(owned, { type: "handed-over", from: owned.state.owner, to: this.newOwner() });
    this.pick([
      () => this.sessions.size < 10 && this.handIn(),
      ...Array(5).fill(() => owned && this.round(owned.state.owner)),
      ...Array(8).fill(() => running && this.work(running, end)),
      () => owned && handOver(),
      () => owned && this.die(owned.state.owner),
      () => any && kill(),
      () => any && this.send(any),
      () => any && this.apply(any, { type: this.pick(["landed", "unlanded"]) }),
      () => this.resumeAll(),
      () => (this.now += this.pick([100, 20_000, 70_000])),
    ])();
    expect(this.all(({ kind }) => kind === "running").length, "--jobs was passed").toBeLessThanOrEqual(JOBS);
  }

  /** The provider is well again, and the developer does only what the sessions ask for. */
  finish() {
    for (let turn = 0; turn < 200; turn++) {
      this.now += 100_000;
      this.resumeAll();
      for (const session of this.all(({ kind }) => kind === "waiting")) this.send(session);
      for (const owner of new Set(this.all(ownerOf).map(({ state }) => state.owner))) this.round(owner);
      for (const session of this.all(({ kind }) => kind === "running")) this.work(session, { status: 0 });
      if (this.all((state) => state.kind !== "ended" || isInterrupted(state)).length === 0) return;
    }
    throw new Error(`No way on for ${JSON.stringify(this.all(({ kind }) => kind !== "ended"))}`);
  }
}

test("over any commands, endings and kills, a task starts once, --jobs holds, and every state has a way on", () => {
  const seen = new Set();
  for (let seed = SEED; seed < SEED + RUNS; seed++) {
    const world = new World(seed);
    try {
      for (let step = 0; step < 120; step++) world.step();
      world.finish();
    } catch (error) {
      error.message = `GZ_IA_SEED=${seed}: ${error.message}\n${world.log.slice(-15).join("\n")}`;
      throw error;
    }
    for (const line of world.log) seen.add(line.slice(line.indexOf(" ") + 1));
  }
  const rare = [
    "running paused paused",
    "paused owner-lost paused",
    "running owner-lost queued",
    "queued gave-up ended",
  ];
  expect([...seen]).toEqual(expect.arrayContaining([...rare, "waiting submitted queued", "ended resumed queued"]));
});
