import { SessionWatcher } from "../../api/watcher.ts";
import type { Harness } from "../../base/model/harness.ts";
import type { Review } from "../../base/model/review.ts";
import type { Session } from "../../base/model/session.ts";

/** Watching stops when no page has asked for this long. */
const LINGER_MS = 10_000;
/** Reading a session again this soon would only compete with loading its diff. */
const FRESH_MS = 1000;

export interface Overview {
  root: string;
  sessions: Session[];
  problem: string | null;
  /** What the session in view holds now, as of its last inspection. */
  latest: { id: string; snapshot: string; baseCommit: string } | null;
}

/** Keeps the overview current while a page is looking, so that a poll runs no git. */
export class Live {
  private watching: { watcher: SessionWatcher; ready: Promise<void>; timer: NodeJS.Timeout } | null = null;
  private focus: string | null = null;
  private latest: Overview["latest"] = null;
  private readAt = 0;
  private reads = 0;
  private readsUnderWay = 0;

  constructor(private readonly harness: Harness) {}

  async overview(focus: string | null): Promise<Overview> {
    this.focus = focus;
    this.watching ??= this.watch();
    const { watcher, ready, timer } = this.watching;
    timer.refresh();
    await ready;
    return { root: this.harness.root, sessions: watcher.sessions ?? [], problem: watcher.problem, latest: this.latest };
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
        if (id !== this.focus || this.readsUnderWay > 0 || Date.now() < this.readAt + FRESH_MS) return;
        // The session's own `problem` tells of a failure.
        await this.noting(this.harness.read(id, { stat: true, markRead: false })).catch(() => {});
      },
    });
    void watcher.start();
    return { watcher, ready, timer: setTimeout(() => this.stop(), LINGER_MS) };
  }
}
