import type { Setback } from "../../../base/model/setback.ts";
import type { HookReport, OutputReport, Retry } from "../../../core/providers/adapter.ts";
import type { Turn } from "./turns.ts";

/** A wait up to this long at a usage limit is left to the client. */
const PATIENCE_MS = 30_000;
const MOST_RETRIES = 4;
/** Most outages last seconds, and the client's own retries get over those. */
const OUTAGE_PATIENCE_MS = 60_000;
/** Codex does not say how long it will wait. Had its next try worked, it would have shown some sign by then. */
const SILENCE_MS = 60_000;

/**
 * A client that waits for its vendor holds a slot and looks busy, some for ever. Says whether to stop it, so that the
 * run can pause. `since` is when the first of these retries came.
 */
export function isHopeless({ setback, attempt, nextAt }: Retry, since: number, now: number): boolean {
  if (setback.kind === "outage") return (nextAt ?? now) - since > OUTAGE_PATIENCE_MS;
  if (setback.kind === "login" && setback.noCredit) return true;
  return attempt >= MOST_RETRIES || (nextAt ?? now) - now > PATIENCE_MS;
}

/** Follows what one turn spends at its vendor, and whether the vendor turns it away. */
export class VendorWatch {
  /** The model has answered at least once. */
  wasAnswered = false;
  private setback: Setback | undefined;
  /** What the client has been retrying since the model last answered. */
  private retrying: { setback: Setback; since: number } | undefined;
  private lastRetry: string | undefined;
  private silence: NodeJS.Timeout | undefined;
  private hasSeenUsage = false;

  constructor(
    private readonly turn: Turn,
    private readonly stopClient: () => void,
    private readonly warn: (message: string) => void,
  ) {}

  /** Gives the reason to refuse a tool call, or null. A call is the one sign that the agent means to spend more. */
  hearHook({ tool, retry }: HookReport): string | null {
    const { watchdog, budget } = this.turn;
    watchdog.noteActivity();
    if (retry) this.noteRetry(retry);
    if (!tool) return null;
    clearTimeout(this.silence);
    this.wasAnswered = true;
    this.retrying = undefined;
    this.turn.progress.pauses = 0;
    const spent = budget.usedUp();
    if (spent) watchdog.stop(spent);
    return spent && `This session has used up its budget of ${spent}.`;
  }

  hearOutput(report: OutputReport): void {
    const { watchdog, budget } = this.turn;
    clearTimeout(this.silence);
    if (!report.error && report.events?.some(({ type }) => type === "message")) this.retrying = undefined;
    this.hearTrouble(report);
    if (report.isOutOfMoney) watchdog.stop("cost");
    const usage = report.events?.find((event) => event.type === "usage");
    if (this.hasSeenUsage || !usage?.outputTokens) return;
    this.hasSeenUsage = true;
    if (usage.costUsd === 0 && budget.left().cost < Infinity)
      this.warn("The client has no price for this model, so --max-cost will not stop it. --max-tokens would.");
  }

  hearTrouble({ setback, retry }: OutputReport): void {
    if (this.lastRetry === undefined) this.setback = setback ?? this.setback;
    if (retry) this.noteRetry(retry);
  }

  /** `lastRetry` is the client's message, if it was stopped while it waited. */
  close(): { setback?: Setback; lastRetry?: string } {
    clearTimeout(this.silence);
    // A client's last message may lack the status that its retries gave.
    return { setback: this.setback ?? this.retrying?.setback, lastRetry: this.lastRetry };
  }

  private noteRetry(retry: Retry): void {
    clearTimeout(this.silence);
    const { nextAt, message } = retry;
    const now = Date.now();
    // A short wait is the client's own backoff, and says nothing of when a limit ends.
    const isBackoff = retry.setback.kind === "limit" && nextAt !== null && nextAt - now <= PATIENCE_MS;
    const setback: Setback = isBackoff ? { kind: "limit", resetsAt: null } : retry.setback;
    this.retrying = { setback, since: this.retrying?.since ?? now };
    const giveUp = (): void => {
      this.setback = setback;
      this.lastRetry = message;
      this.stopClient();
    };
    if (isHopeless(retry, this.retrying.since, now)) giveUp();
    // After an outage, silence more likely means that the model is thinking.
    else if (nextAt === null && setback.kind !== "outage") this.silence = setTimeout(giveUp, SILENCE_MS).unref();
  }
}
