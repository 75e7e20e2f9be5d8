import { setTimeout as sleep } from "node:timers/promises";
import { SessionWatcher } from "../../api/watcher.ts";
import type { Harness } from "../../base/model/harness.ts";
import type { Review } from "../../base/model/review.ts";
import type { Session } from "../../base/model/session.ts";
import { type Job, Jobs } from "./jobs.ts";

/** Watching stops when no page has asked for this long. */
const LINGER_MS = 10_000;
/** Reading a session again this soon would only compete with loading its diff. */
const FRESH_MS = 1000;
/** How long after reading a session the page is taken to be loading its diff. */
const DIFF_MS = 300;

export interface Overview {
  root: string;
  jobs: Job[];
  sessions: Session[];
  problem: string | null;
  /** What the session in view holds now, as of its last inspection. */
  latest: { id: string; snapshot: string; baseCommit: string } | null;
}

/** Keeps the overview current while a page is looking, so that a poll runs hardly any git. */
export class Live {
  readonly jobs = new Jobs();
  private watching: { watcher: SessionWatcher; ready: Promise<void>; timer: NodeJS.Timeout } | null = null;
  private focus: string | null = null;
  private latest: Overview["latest"] = null;
  private readAt = 0;
  private reads = 0;
  private readsUnderWay = 0;

  constructor(private readonly harness: Harness) {}

  sessions(): Session[] {
    return this.watching?.watcher.sessions ?? [];
  }

  async overview(focus: string | null): Promise<Overview> {
    this.focus = focus;
    this.watching ??= this.watch();
    const { watcher, ready, timer } = this.watching;
    timer.refresh();
    await ready;
    const { harness, jobs, latest } = this;
    return { root: harness.root, jobs: jobs.list(), sessions: this.sessions(), problem: watcher.problem, latest };
  }

  /** Notes what a read of the session in view finds, unless a later read has begun. */
  async noting(read: Promise<Review>): Promise<Review> {
    const number = ++this.reads;
    this.readsUnderWay++;
    const review = await read.finally(() => this.readsUnderWay--);
    this.readAt = Date.now();
    if (number === this.reads)
      this.latest = { id: review.id, snapshot: review.snapshot, baseCommit: review.baseCommit };
    return review;
  }

  async refresh(): Promise<void> {
    await this.watching?.watcher.refresh();
  }

  stop(): void {
    clearTimeout(this.watching?.timer);
    this.watching?.watcher.stop();
    this.watching = null;
  }

  private watch(): NonNullable<Live["watching"]> {
    let changed = (): void => {};
    const ready = new Promise<void>((resolve) => (changed = resolve));
    const watcher = new SessionWatcher(this.harness, {
      focus: () => this.focus,
      changed,
      needsInput: () => {},
      inspected: async (id) => {
        // The other sessions give way to a diff that someone is waiting for.
        if (this.readsUnderWay > 0 || Date.now() < this.readAt + DIFF_MS) await sleep(DIFF_MS);
        if (id !== this.focus || this.readsUnderWay > 0 || Date.now() < this.readAt + FRESH_MS) return;
        // The session's own `problem` tells of a failure.
        await this.noting(this.harness.read(id, { stat: true, markRead: false })).catch(() => {});
      },
    });
    void watcher.start();
    return { watcher, ready, timer: setTimeout(() => this.stop(), LINGER_MS) };
  }
}
