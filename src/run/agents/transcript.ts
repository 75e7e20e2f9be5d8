import { stripVTControlCharacters } from "node:util";
import type { EventBody } from "../../base/model/event.ts";
import { headline, printable, printableLine } from "../../base/model/text.ts";
import type { OutputReport, UsageCount, UsageEvent } from "../../core/providers/adapter.ts";
import { usageEvent } from "../../core/providers/usage.ts";
import { appendEvent, readEvents } from "../../core/store/events.ts";
import type { Layout } from "../../core/store/layout.ts";

const MESSAGE_LIMIT = 20_000;
const OUTPUT_LIMIT = 8000;
const LAST_LINES = 10;
const EXPLANATION_LIMIT = 1500;
const COUNTS: UsageCount[] = ["inputTokens", "outputTokens", "costUsd"];

/** What happens in one run of an agent. It becomes events and, for a headless run, lines of progress. */
export class Transcript {
  /** The latest thing that the agent said. */
  finalMessage: string | null = null;
  error: string | null = null;
  /** The client has said what the run used. */
  hasUsage = false;
  /** What was counted from its log before it said so. */
  private counted = usageEvent([], []);
  /** Calls that the client would have asked a person about. */
  readonly denied: string[] = [];
  /** Calls that we refused ourselves, which a client may list among its own denials. */
  private readonly refusedIds = new Set<string>();
  private unshown: string | null = null;
  private output = "";
  private log: (text: string) => void = () => {};

  constructor(
    private readonly layout: Layout,
    private readonly id: string,
    private readonly show: ((line: string) => void) | null,
  ) {}

  record(event: EventBody): void {
    appendEvent(this.layout, this.id, event);
  }

  /** A message is shown as progress only once something follows it, because the last one is the run's result. */
  private progress(line: string | null): void {
    const lines = [this.unshown && printable(this.unshown), line && printableLine(line)];
    this.unshown = null;
    for (const text of lines) {
      if (!text) continue;
      this.show?.(text);
      this.log(`${text}\n`);
    }
  }

  logTo(log: (text: string) => void): void {
    this.log = log;
  }

  logFinalMessage(): void {
    if (this.unshown !== null) this.log(`${printable(this.unshown)}\n`);
  }

  /** The clients chatter on stderr, so a person is shown it only when the run fails. */
  printedError(text: string): void {
    const plain = stripVTControlCharacters(text);
    this.log(printable(plain));
    this.noteOutput(plain);
  }

  noteOutput(text: string): void {
    this.output = (this.output + text).slice(-OUTPUT_LIMIT);
  }

  /** What best explains a failure: the client's own error, or else the last lines that it printed. */
  explanation(): string {
    const lines = stripVTControlCharacters(this.output).split(/\r?\n/);
    // The frames of a stack trace would crowd out the message above them.
    const telling = lines.filter((line) => line.trim() !== "" && !/^\s+at /.test(line));
    return (this.error ?? telling.slice(-LAST_LINES).join("\n")).slice(-EXPLANATION_LIMIT);
  }

  said(text: string): void {
    if (text.trim() === "") return;
    this.progress(null);
    this.finalMessage = this.unshown = text.trim();
    this.record({ type: "message", text: this.finalMessage.slice(0, MESSAGE_LIMIT) });
  }

  called(tool: string, summary: string): void {
    this.progress(`  ${tool} ${summary}`);
    this.record({ type: "tool", tool, summary });
  }

  refused(what: string, reason: string, callId?: string): void {
    if (callId) this.refusedIds.add(callId);
    this.progress(`    refused: ${headline(reason, 200)}`);
    this.record({ type: "refused", layer: "tool", what, reason });
  }

  private refusedByClient(what: string, reason: string): void {
    const [tool = "", ...summary] = what.split(" ");
    this.called(tool, summary.join(" "));
    this.refused(what, reason);
  }

  wasDenied(what: string): void {
    this.denied.push(what.trim());
    this.record({ type: "refused", layer: "permission", what: what.trim(), reason: "Nobody was there to approve it." });
  }

  take({ events = [], denied = [], error, subagentUsage }: OutputReport, runningTotals: UsageCount[]): void {
    if (subagentUsage) this.record(subagentUsage);
    for (const event of events) {
      if (event.type === "message") this.said(event.text);
      else if (event.type === "refused") this.refusedByClient(event.what, event.reason);
      else this.record(event.type === "usage" ? this.newPartOf(event, runningTotals) : event);
    }
    for (const { what, id } of denied) if (!id || !this.refusedIds.has(id)) this.wasDenied(what);
    this.error = error ?? this.error;
  }

  /** The run's total so far, which the client's output will tell of again if the run gets that far. */
  countEarly(total: UsageEvent): void {
    const input = total.inputTokens - this.counted.inputTokens;
    const output = total.outputTokens - this.counted.outputTokens;
    if (this.hasUsage || input + output <= 0) return;
    this.counted = total;
    this.record(usageEvent([input], [output]));
  }

  private newPartOf(usage: UsageEvent, runningTotals: UsageCount[]): UsageEvent {
    this.hasUsage = true;
    const events = runningTotals.length > 0 ? readEvents(this.layout, this.id).events : [];
    const earlier = events.filter((event) => event.type === "usage");
    const part = { ...usage };
    for (const count of COUNTS) {
      const known = runningTotals.includes(count)
        ? earlier.reduce((sum, event) => sum + event[count], 0)
        : this.counted[count];
      part[count] = Math.max(0, usage[count] - known);
      this.counted[count] = 0;
    }
    return part;
  }
}
