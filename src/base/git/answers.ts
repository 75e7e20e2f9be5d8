// Starting git costs more than most of its answers, and much is asked twice. An object's id names its content, so an
// answer about ids alone stays true.

import type { Captured } from "../system/spawn.ts";

/** A fetch that deepens a shallow clone changes ancestry, and a process may run for days. */
const KEPT_MS = 60_000;
const MOST_BYTES = 8 * 1024 * 1024;

export interface Answer extends Captured {
  /** The object that git wrote for it, which no ref may hold. */
  written?: string;
}

export const isObjectId = (revision: string): boolean => /^([0-9a-f]{40}|[0-9a-f]{64})$/.test(revision);

export class Answers {
  readonly known = new Map<string, Answer>();
  /** Whoever made these has seen to it that git's settings stay the same. Merges and commits are then kept too. */
  readonly hasFixedSettings: boolean;
  private bytes = 0;
  private since = Date.now();

  constructor({ hasFixedSettings = false } = {}) {
    this.hasFixedSettings = hasFixedSettings;
  }

  recall(question: string): Answer | undefined {
    if (!this.hasFixedSettings && Date.now() - this.since > KEPT_MS) this.forget();
    return this.known.get(question);
  }

  note(question: string, answer: Answer): void {
    this.bytes += question.length + answer.stdout.length;
    if (this.bytes > MOST_BYTES) this.forget();
    else this.known.set(question, answer);
  }

  forget(): void {
    this.known.clear();
    [this.bytes, this.since] = [0, Date.now()];
  }
}
