import { HarnessError, packError, type SentError } from "../../base/model/error.ts";
import type { Notice } from "../../base/model/event.ts";

const GOOD_NEWS_MS = 10_000;
const OUTPUT_LINES = 40;

/** How a job ended, in words. */
export interface Outcome {
  text: string;
  /** It ran to its end, but what it found is bad news. */
  isBad?: boolean;
  /** The session that it was about needs nothing more. */
  settles?: boolean;
  link?: string;
  /** The id of the session that it made. */
  made?: string;
  /** It did nothing, and goes ahead if it is asked again with these additions to its input. */
  consent?: { label: string; input: object };
}

/** Work that the page has asked for. The server keeps it, so that it outlives a reload. */
export interface Job {
  id: number;
  name: string;
  input: object;
  session: string | null;
  /** As in "Integrating fix". */
  doing: string;
  progress: string | null;
  warnings: string[];
  /** The last lines that its check, hook or app printed. */
  output: string[];
  isRunning: boolean;
  outcome?: Outcome;
  error?: SentError;
  /** The operation that takes it back. */
  undo?: string;
}

/** It is closed when its job is dismissed. */
export interface Lasting {
  ended: Promise<unknown>;
  close(): Promise<void>;
}

export type Ending = Outcome & { lasting?: Lasting };

export class Jobs {
  private readonly entries = new Map<number, { job: Job; until: number; lasting?: Lasting }>();
  private count = 0;

  /** Those that run, and those whose end is still news. */
  list(): Job[] {
    for (const [id, { until }] of this.entries) if (until < Date.now()) this.entries.delete(id);
    return [...this.entries.values()].map(({ job }) => job);
  }

  begin(about: Pick<Job, "name" | "input" | "session" | "doing">): Job {
    const job = { ...about, id: ++this.count, progress: null, warnings: [], output: [], isRunning: true };
    this.entries.set(job.id, { job, until: Number.POSITIVE_INFINITY });
    return job;
  }

  hear(job: Job, { level, message }: Notice): void {
    if (level === "output") job.output = [...job.output, message].slice(-OUTPUT_LINES);
    if (level !== "warning") job.progress = message;
    else if (!job.warnings.includes(message)) job.warnings.push(message);
  }

  end(job: Job, ending: { outcome: Outcome } | { error: unknown }, lasting?: Lasting): void {
    Object.assign(job, { isRunning: false }, "error" in ending ? { error: packError(ending.error) } : ending);
    const { error, outcome, warnings, undo } = job;
    // There is one Undo at a time, for the last thing done. The history has the others.
    if (undo || job.name === "undo")
      for (const { job: other } of this.entries.values())
        if (other !== job && other.undo && !other.error) this.entries.delete(other.id);
    const stays = error || undo || outcome?.isBad || outcome?.link || outcome?.consent || warnings.length > 0;
    this.entries.set(job.id, { job, lasting, until: stays ? Number.POSITIVE_INFINITY : Date.now() + GOOD_NEWS_MS });
    void lasting?.ended.then(() => {
      job.error = packError(new HarnessError("failed", "It has ended."));
      job.outcome = undefined;
    });
  }

  async dismiss(id: number): Promise<void> {
    const entry = this.entries.get(id);
    if (entry === undefined || entry.job.isRunning) return;
    this.entries.delete(id);
    await entry.lasting?.close();
  }
}
