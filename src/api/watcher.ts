import { toHarnessError } from "../base/model/error.ts";
import type { Harness } from "../base/model/harness.ts";
import { withNeeds } from "../base/model/needs.ts";
import type { Session } from "../base/model/session.ts";
import { ticks } from "../base/system/poll.ts";

const POLL_MS = 1000;
const ROUND_MS = { active: 1000, idle: 5000 };
/** In a large repository the pause between inspections grows to this many times what one takes. */
const REST_FACTOR = 5;

export interface WatcherListener {
  /** The session to inspect first and most often. */
  focus(): string | null;
  changed(): void;
  inspected(id: string): Promise<void>;
  needsInput(): void;
}

/**
 * Keeps the list of sessions current. Their records are cheap, and are polled. Their changes cost git calls, so they
 * are inspected one at a time: at once when a record changes, and otherwise in a slow round.
 */
export class SessionWatcher {
  /** Null until the first answer. */
  sessions: Session[] | null = null;
  problem: string | null = null;
  private records: Session[] = [];
  private readonly details = new Map<string, { session: Session; stamp: string; time: number }>();
  private readonly stale = new Set<string>();
  private readonly stopper = new AbortController();
  private inspecting = false;
  private nextRound = 0;
  private polls = 0;

  constructor(
    private readonly harness: Harness,
    private readonly listener: WatcherListener,
  ) {}

  async start(): Promise<void> {
    for await (const _ of ticks({ everyMs: POLL_MS, signal: this.stopper.signal })) await this.poll();
  }

  stop(): void {
    this.stopper.abort();
  }

  refresh(): Promise<void> {
    for (const { id } of this.records) this.stale.add(id);
    return this.poll();
  }

  private async poll(): Promise<void> {
    const poll = ++this.polls;
    try {
      const records = await this.harness.list({ changes: false });
      if (poll !== this.polls) return;
      const waiting = new Set(this.records.filter(({ state }) => state === "waiting").map(({ id }) => id));
      if (records.some(({ id, state }) => state === "waiting" && !waiting.has(id))) this.listener.needsInput();
      for (const record of records)
        if (this.details.get(record.id)?.stamp !== stampOf(record)) this.stale.add(record.id);
      this.records = records;
      this.problem = null;
    } catch (error) {
      this.problem = toHarnessError(error).message;
    }
    this.publish();
    void this.inspectDue();
  }

  private publish(): void {
    this.sessions = this.records.map((record) => {
      const known = this.details.get(record.id);
      // Only an inspection can tell that a session is integrated, so its state holds while the record is the same.
      if (known?.stamp === stampOf(record)) return known.session;
      const { change, usage, problem } = known?.session ?? {};
      return withNeeds({ change, usage, problem, ...record });
    });
    this.listener.changed();
  }

  private async inspectDue(): Promise<void> {
    if (this.inspecting) return;
    this.inspecting = true;
    for (let record = this.nextDue(); record && !this.stopper.signal.aborted; record = this.nextDue()) {
      const started = Date.now();
      await this.inspect(record);
      const pause = ROUND_MS[this.records.some(({ state }) => state === "working") ? "active" : "idle"];
      this.nextRound = Date.now() + Math.max(pause, REST_FACTOR * (Date.now() - started));
    }
    this.inspecting = false;
  }

  private nextDue(): Session | undefined {
    const focus = this.listener.focus();
    const stale = this.records.filter(({ id }) => this.stale.has(id));
    if (stale.length > 0) return stale.find(({ id }) => id === focus) ?? stale[0];
    if (Date.now() < this.nextRound) return undefined;
    const urgency = ({ id, state }: Session): number =>
      (Date.now() - (this.details.get(id)?.time ?? 0)) *
      (id === focus ? this.records.length : 1) *
      (state === "working" ? 10 : 1);
    return this.records.toSorted((a, b) => urgency(b) - urgency(a))[0];
  }

  private async inspect(record: Session): Promise<void> {
    const { id } = record;
    const wasStale = this.stale.delete(id);
    const before = this.details.get(id)?.session.change?.behind;
    const session = await this.harness
      .show(id)
      .catch((error) => ({ ...record, problem: toHarnessError(error).message }));
    this.details.set(id, { session, stamp: stampOf(record), time: Date.now() });
    // The developer's branch has moved, which bears on every session.
    if (!wasStale && session.change?.behind !== before) for (const other of this.records) this.stale.add(other.id);
    this.publish();
    await this.listener.inspected(id);
  }
}

function stampOf({ state, updatedAt, stopReason, waitingFor, check, runnerProblem, train }: Session): string {
  return `${state} ${updatedAt} ${stopReason} ${waitingFor} ${check?.status} ${runnerProblem} ${train?.why}`;
}
