import type { Setback } from "../../../base/model/setback.ts";
import type { HookReport, OutputReport, Retry } from "../../../core/providers/adapter.ts";
import type { Turn } from "./turns.ts";

/** A wait up to this long is left to the client. */
const PATIENCE_MS = 30_000;
const MOST_RETRIES = 4;
/** Codex does not say how long it will wait. Had its next try worked, it would have shown some sign by then. */
const SILENCE_MS = 60_000;

/** Follows what one turn spends at its vendor, and whether the vendor turns it away. */
export class VendorWatch {
  /** The model has answered at least once. */
  wasAnswered = false;
  private setback: Setback | undefined;
  private lastRetry: string | undefined;
  private silence: NodeJS.Timeout | undefined;
  private hasSeenUsage = false;

  constructor(
    private readonly turn: Turn,
    private readonly stopClient: () => void,
    private readonly warn: (message: string) => void,
  ) {
    const { halt } = turn.watchdog;
    if (halt.aborted) stopClient();
    halt.addEventListener("abort", stopClient);
  }

  /** Gives the reason to refuse a tool call, or null. A call is the one sign that the agent means to spend more. */
  hearHook({ tool, retry }: HookReport): string | null {
    const { watchdog, budget } = this.turn;
    watchdog.noteActivity();
    if (retry) this.noteRetry(retry);
    if (!tool) return null;
    clearTimeout(this.silence);
    this.wasAnswered = true;
    this.turn.onProgress();
    const spent = budget.usedUp();
    if (spent) watchdog.stop(spent);
    return spent && `This session has used up its budget of ${spent}.`;
  }

  hearOutput(report: OutputReport): void {
    const { watchdog, budget } = this.turn;
    clearTimeout(this.silence);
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
    this.turn.watchdog.halt.removeEventListener("abort", this.stopClient);
    return { setback: this.setback, lastRetry: this.lastRetry };
  }

  /** A client that waits out a limit by itself holds a slot and looks busy. It is stopped, so that the run can pause. */
  private noteRetry({ setback, attempt, message }: Retry): void {
    clearTimeout(this.silence);
    const resetsAt = setback.kind === "limit" ? setback.resetsAt : null;
    const isLongWait = resetsAt !== null && resetsAt > Date.now() + PATIENCE_MS;
    const giveUp = (): void => {
      // A short wait is the client's own backoff, and says nothing of when the limit ends.
      this.setback = resetsAt === null || isLongWait ? setback : { kind: "limit", resetsAt: null };
      this.lastRetry = message;
      this.stopClient();
    };
    if (isLongWait || attempt >= MOST_RETRIES) giveUp();
    else if (resetsAt === null) this.silence = setTimeout(giveUp, SILENCE_MS).unref();
  }
}
