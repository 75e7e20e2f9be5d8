import { timestamp } from "../../base/model/clock.ts";
import { toHarnessError } from "../../base/model/error.ts";
import type { SessionEvent } from "../../base/model/event.ts";
import type { Harness } from "../../base/model/harness.ts";
import { type DiffDocument, diffDocument } from "./diff-document.ts";

const MAX_DIFF_BYTES = 4_000_000;
const MAX_EVENTS = 500;

/** What the panes show of the selected session, and how far they are scrolled. */
export class SelectedSession {
  diff: DiffDocument | null = null;
  problem: string | null = null;
  events: SessionEvent[] | null = null;
  /** The diff's first row in view, and the columns hidden to its left. */
  top = 0;
  shift = 0;
  /** How many rows of activity lie below the view. */
  back = 0;
  private loadingDiff = false;

  constructor(
    private readonly harness: Harness,
    readonly id: string,
  ) {}

  async loadDiff(): Promise<void> {
    if (this.loadingDiff) return;
    this.loadingDiff = true;
    try {
      // A glance in passing is no review, so it does not move the mark that `read --since-read` starts from.
      const review = await this.harness.read(this.id, { stat: true, markRead: false });
      const { baseCommit: from, snapshot: to, comments } = review;
      const hasNewComments = JSON.stringify(comments) !== JSON.stringify(this.diff?.comments);
      if (hasNewComments || to !== this.diff?.snapshot || from !== this.diff.baseCommit) {
        const files = await this.harness.fileDiffs(this.id, { from, to, maxTotalBytes: MAX_DIFF_BYTES });
        this.diff = diffDocument(review, files);
        this.top = Math.min(this.top, Math.max(0, this.diff.rows.length - 1));
      }
      this.problem = null;
    } catch (error) {
      this.diff = null;
      this.problem = toHarnessError(error).message;
    }
    this.loadingDiff = false;
  }

  async loadEvents(): Promise<void> {
    const events: SessionEvent[] = [];
    try {
      for await (const event of this.harness.events(this.id)) events.push(event);
    } catch (error) {
      const { message, hints } = toHarnessError(error);
      events.push({ time: timestamp(), type: "warning", message, hints });
    }
    this.events = events.slice(-MAX_EVENTS);
  }
}
