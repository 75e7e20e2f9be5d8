import { despiteGc } from "../../base/git/connectivity.ts";
import { toHarnessError } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { headline } from "../../base/model/text.ts";
import { type Context, warnInSession } from "../../core/context/context.ts";
import { withSessionLock } from "../../core/context/locks.ts";
import type { AgentRun, ClientJson, HookReport, Protocol, Tool } from "../../core/providers/adapter.ts";
import { CONVERSATION_ID, homeOf } from "../../core/providers/client.ts";
import { changeState } from "../../core/store/lifecycle.ts";
import { readRecord, updateRecord } from "../../core/store/records.ts";
import { takeCheckpoint } from "../../session/worktree/checkpoints.ts";
import { lookAt } from "../../session/worktree/inspect.ts";
import { notifyDeveloper } from "../supervisor/notify.ts";
import { ChatUsage } from "./chat-usage.ts";
import type { Role } from "./job.ts";
import { type CallCheck, toolGuardFor } from "./tool-check.ts";
import { limitRefusal } from "./tool-limits.ts";
import type { Transcript } from "./transcript.ts";
import type { Turn } from "./turns/turns.ts";
import type { VendorWatch } from "./turns/vendor-watch.ts";

/** One start of an agent's client. */
export interface Setting {
  context: Context;
  record: SessionRecord;
  /** The session whose guards apply: its own, or that of the parent whose worktree it shares. */
  host: SessionRecord;
  role: Role;
  transcript: Transcript;
  run: AgentRun;
  /** Null for a chat, which a person watches over. */
  turn: Turn | null;
}

/** The supervisor's side of a client's hooks: it decides on tool calls, and keeps the session's state. */
export class HookListener {
  hasHeard = false;
  private state: "working" | "waiting" = "working";
  private conversationId: string | null;
  private writes: Promise<unknown> = Promise.resolve();
  private isClosed = false;
  private readonly usage: ChatUsage;
  private readonly guard: CallCheck;

  constructor(
    private readonly setting: Setting,
    private readonly protocol: Protocol,
    private readonly vendor: VendorWatch | null,
  ) {
    this.conversationId = setting.record.conversationId;
    this.usage = new ChatUsage(protocol);
    this.guard = toolGuardFor(setting.context, setting.host);
  }

  /** Throws on input that it cannot read, which makes the hook deny the call. */
  async answer(input: ClientJson): Promise<object | string | null> {
    this.hasHeard = true;
    const report = this.protocol.readHook(input);
    this.follow(report);
    // Under a budget, tokens are counted before each tool call, and not only at the end.
    if (report.tool && this.setting.turn?.budget.countsTokens) {
      this.countTokens();
      await this.writes;
    }
    const refusal = this.vendor?.hearHook(report);
    if (refusal) return this.protocol.denial(refusal);
    if (report.tool) return this.decide(report.tool);
    await this.writes;
    return null;
  }

  private async decide(tool: Tool): Promise<object | string | null> {
    const { context, record, role, transcript } = this.setting;
    const name = headline(tool.name);
    transcript.called(name, tool.summary);
    const places = { root: record.path, home: homeOf(context.env) };
    const reason = (await limitRefusal(tool, role.limits, places)) ?? (await this.guard(tool.call));
    if (reason === null) return null;
    const what = `${name} ${tool.summary}`;
    if (!tool.unasked) transcript.refused(what, reason, tool.id);
    const message = `The agent did not ask before a call that the tool guard refuses: ${what}`;
    if (tool.unasked === "completed") warnInSession(context, record.id, { message });
    return this.protocol.denial(reason);
  }

  private follow({ conversationId, state, turnEnded, tool, asks, usage, subagentUsage, log }: HookReport): void {
    const { context, record, transcript, run } = this.setting;
    // A conversation in which nothing was said cannot be resumed.
    if (state === "working" || turnEnded || tool) this.noteConversation(conversationId);
    this.usage.noteLog(log);
    if (subagentUsage) transcript.record(subagentUsage);
    if (!run.interactive) {
      if (asks !== undefined) transcript.wasDenied(headline(asks, 200));
      return;
    }
    if (usage) transcript.record(usage);
    if (turnEnded) {
      this.countTokens();
      transcript.said(String(turnEnded.message ?? ""));
      this.update({ finalMessage: transcript.finalMessage });
      if (record.isWorktree) this.enqueue(() => checkpointTurn(context, record.id));
    }
    const next = turnEnded || asks !== undefined ? "waiting" : tool ? "working" : state;
    if (next) this.setState(next);
  }

  noteConversation(conversationId: unknown): void {
    if (typeof conversationId !== "string" || !CONVERSATION_ID.test(conversationId)) return;
    if (conversationId === this.conversationId) return;
    this.conversationId = conversationId;
    this.update({ conversationId });
  }

  setState(state: "working" | "waiting"): void {
    if (state === this.state) return;
    this.state = state;
    const { context, record, transcript } = this.setting;
    this.enqueue(async () => {
      const activity = state === "waiting" ? "needs-input" : state;
      await changeState(context.layout, record.id, { type: "activity", activity });
      transcript.record({ type: "state", state });
      // Not awaited, since the client's next hook waits behind this one.
      if (state === "waiting") void notifyDeveloper(context, "needs-input", record.id);
    });
  }

  private countTokens(): void {
    const { transcript } = this.setting;
    this.enqueue(async () => transcript.hasUsage || transcript.countEarly(await this.usage.total()));
  }

  private update(change: Partial<SessionRecord>): void {
    this.enqueue(() => updateRecord(this.setting.context.layout, this.setting.record.id, change));
  }

  /** In order, and never at the cost of the agent's run. */
  private enqueue(write: () => Promise<unknown>): void {
    if (this.isClosed) return;
    this.writes = this.writes.then(write).catch((error) => {
      const { message, hints } = toHarnessError(error);
      this.setting.transcript.record({ type: "warning", message, hints });
    });
  }

  async close(): Promise<void> {
    // A chat may log its last answer only after the hook that ends the turn, and a run that is cut short prints no usage.
    this.countTokens();
    this.isClosed = true;
    await this.writes;
  }
}

function checkpointTurn(context: Context, id: string): Promise<unknown> {
  return withSessionLock(context, id, () =>
    despiteGc(context.repository, async () =>
      takeCheckpoint(context, await lookAt(context, readRecord(context.layout, id)), "end of turn"),
    ),
  );
}
