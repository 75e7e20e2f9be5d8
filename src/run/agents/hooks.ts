import { despiteGc } from "../../base/git/connectivity.ts";
import { toHarnessError } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { headline } from "../../base/model/text.ts";
import type { Context } from "../../core/context/context.ts";
import { withSessionLock } from "../../core/context/locks.ts";
import type { ClientJson, HookReport, Protocol, Tool } from "../../core/providers/adapter.ts";
import { CONVERSATION_ID } from "../../core/providers/client.ts";
import { changeState } from "../../core/store/lifecycle.ts";
import { readRecord, updateRecord } from "../../core/store/records.ts";
import { takeCheckpoint } from "../../session/worktree/checkpoints.ts";
import { lookAt } from "../../session/worktree/inspect.ts";
import { notifyDeveloper } from "../supervisor/notify.ts";
import { ChatUsage } from "./chat-usage.ts";
import type { CallCheck } from "./tool-check.ts";
import type { Transcript } from "./transcript.ts";

export interface HookRules {
  protocol: Protocol;
  interactive: boolean;
  /** Gives the reason that the agent's definition rules a call out, or null. */
  checkLimits(tool: Tool): Promise<string | null>;
  guard: CallCheck;
  /** Tokens are counted before each tool call, and not only at the end. */
  countsTokens: boolean;
  /** Hears every report. Gives the reason that the agent may make no further call, or null. */
  onReport(report: HookReport): string | null;
  warn(message: string): void;
}

/** The supervisor's side of a client's hooks: it decides on tool calls, and keeps the session's state. */
export class HookListener {
  hasHeard = false;
  private state: "working" | "waiting" = "working";
  private conversationId: string | null;
  private writes: Promise<unknown> = Promise.resolve();
  private isClosed = false;
  private readonly usage: ChatUsage;

  constructor(
    private readonly context: Context,
    private readonly record: SessionRecord,
    private readonly transcript: Transcript,
    private readonly rules: HookRules,
  ) {
    this.conversationId = record.conversationId;
    this.usage = new ChatUsage(rules.protocol);
  }

  /** Throws on input that it cannot read, which makes the hook deny the call. */
  async answer(input: ClientJson): Promise<object | string | null> {
    this.hasHeard = true;
    const report = this.rules.protocol.readHook(input);
    this.follow(report);
    if (report.tool && this.rules.countsTokens) {
      this.enqueue(() => this.countTokens());
      await this.writes;
    }
    const refusal = this.rules.onReport(report);
    if (refusal !== null) return this.rules.protocol.denial(refusal);
    if (report.tool) return this.decide(report.tool);
    await this.writes;
    return null;
  }

  private async decide(tool: Tool): Promise<object | string | null> {
    const { protocol, checkLimits, guard } = this.rules;
    const name = headline(tool.name);
    this.transcript.called(name, tool.summary);
    const reason = (await checkLimits(tool)) ?? (await guard(tool.call));
    if (reason === null) return null;
    const what = `${name} ${tool.summary}`;
    if (!tool.unasked) this.transcript.refused(what, reason, tool.id);
    if (tool.unasked === "completed")
      this.rules.warn(`The agent did not ask before a call that the tool guard refuses: ${what}`);
    return protocol.denial(reason);
  }

  private follow({ conversationId, state, turnEnded, tool, asks, usage, subagentUsage, log }: HookReport): void {
    // A conversation in which nothing was said cannot be resumed.
    if (state === "working" || turnEnded || tool) this.noteConversation(conversationId);
    this.usage.noteLog(log);
    if (subagentUsage) this.transcript.record(subagentUsage);
    if (!this.rules.interactive) {
      if (asks !== undefined) this.transcript.wasDenied(headline(asks, 200));
      return;
    }
    if (usage) this.transcript.record(usage);
    if (turnEnded) {
      this.enqueue(() => this.countTokens());
      this.transcript.said(String(turnEnded.message ?? ""));
      const { finalMessage } = this.transcript;
      this.enqueue(() => updateRecord(this.context.layout, this.record.id, { finalMessage }));
      if (this.record.isWorktree) this.enqueue(() => this.checkpoint());
    }
    const next = turnEnded || asks !== undefined ? "waiting" : tool ? "working" : state;
    if (next) this.setState(next);
  }

  noteConversation(conversationId: unknown): void {
    if (typeof conversationId !== "string" || !CONVERSATION_ID.test(conversationId)) return;
    if (conversationId === this.conversationId) return;
    this.conversationId = conversationId;
    this.enqueue(() => updateRecord(this.context.layout, this.record.id, { conversationId }));
  }

  setState(state: "working" | "waiting"): void {
    if (state === this.state) return;
    this.state = state;
    this.enqueue(async () => {
      const activity = state === "waiting" ? "needs-input" : state;
      await changeState(this.context.layout, this.record.id, { type: "activity", activity });
      this.transcript.record({ type: "state", state });
      // Not awaited, since the client's next hook waits behind this one.
      if (state === "waiting") void notifyDeveloper(this.context, "needs-input", this.record.id);
    });
  }

  private async countTokens(): Promise<void> {
    if (this.transcript.hasUsage) return;
    const usage = await this.usage.takeNew();
    if (usage && !this.transcript.hasUsage) this.transcript.countEarly(usage);
  }

  private checkpoint(): Promise<unknown> {
    const { context, record } = this;
    return withSessionLock(context, record.id, async () =>
      despiteGc(context.repository, async () =>
        takeCheckpoint(context, await lookAt(context, readRecord(context.layout, record.id)), "end of turn"),
      ),
    );
  }

  /** In order, and never at the cost of the agent's run. */
  private enqueue(write: () => Promise<unknown>): void {
    if (this.isClosed) return;
    this.writes = this.writes.then(write).catch((error) => {
      const { message, hints } = toHarnessError(error);
      this.transcript.record({ type: "warning", message, hints });
    });
  }

  async close(): Promise<void> {
    // A chat may log its last answer only after the hook that ends the turn, and a run that is cut short prints no usage.
    this.enqueue(() => this.countTokens());
    this.isClosed = true;
    await this.writes;
  }
}
