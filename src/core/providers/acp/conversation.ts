import { isUtf8 } from "node:buffer";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import * as acp from "@agentclientprotocol/sdk";
import { readBytes, readText } from "../../../base/system/files.ts";
import type { AgentRun, ClientJson } from "../adapter.ts";
import { isAccepted, toolOf } from "./calls.ts";

export interface AcpJob extends Pick<AgentRun, "permission" | "sandboxed" | "cwd" | "conversationId" | "model"> {
  briefing: string;
  /** The project's, which a conversation needs only once. */
  instructions: string[];
  prompt: string;
  /** The prompt for an agent that cannot load its conversation. */
  recap: string;
  copies: [path: string, content: string][];
  /** How long the agent may be silent while none of its tools is at work. */
  patienceMs: number;
}

export interface Supervisor {
  /** Gives the reason to refuse, or null. */
  ask(hook: object): Promise<string | null>;
  tell(line: object): void;
  tools: acp.McpServer;
}

const { agent: AGENT, client: CLIENT } = acp.methods;
const MOST_REFUSALS = 20;
const NOT_APPROVED = "It needs approval, and nobody is there to give it.";

/** Our side of one run of an agent. It lives where the agent does, so a file call reaches no more than the agent could. */
export class Conversation {
  /** The calls that have not ended, each with all that has been said of it. */
  readonly calls = new Map<string, ClientJson>();
  private readonly endedCalls = new Set<string>();
  private readonly acceptedPaths = new Set<string>();
  private reported: Promise<unknown> = Promise.resolve();
  /** The last refusal, until the agent says or calls anything after it. */
  private refusal: string | null = null;
  /** Null until the prompt is sent, since an agent replays a conversation as it loads it. */
  private sessionId: string | null = null;
  private readonly agent: acp.ClientContext;

  constructor(
    stream: acp.Stream,
    private readonly job: AcpJob,
    private readonly supervisor: Supervisor,
  ) {
    this.agent = acp
      .client({ name: "gz-ia" })
      .onNotification(CLIENT.session.update, ({ params }) => this.follow(params.update))
      .onRequest(CLIENT.session.requestPermission, ({ params }) => this.permit(params))
      .onRequest(CLIENT.fs.writeTextFile, ({ params }) => this.write(params))
      .onRequest(CLIENT.fs.readTextFile, ({ params: { path, line, limit } }) => {
        const lines = readText(path)?.split(/(?<=\n)/);
        if (!lines) throw acp.RequestError.resourceNotFound(path);
        const rest = lines.slice((line || 1) - 1);
        return { content: rest.slice(0, limit ?? undefined).join("") };
      })
      .connect(stream).agent;
  }

  /** Gives the agent's last answer. Some agents end their turn at a refusal, and the protocol carries no reason for one. */
  async run(): Promise<acp.PromptResponse> {
    const { sessionId, texts: opening } = await this.open();
    let texts = opening;
    await this.supervisor.ask({ conversationId: sessionId });
    this.sessionId = sessionId;
    for (const told = new Set<string>(); ; ) {
      const prompt: acp.ContentBlock[] = [{ type: "text", text: texts.join("\n\n") }];
      const answer = await this.agent.request(AGENT.session.prompt, { sessionId, prompt }).finally(() => this.reported);
      const { refusal } = this;
      if (refusal === null) return answer;
      if (told.has(refusal) || told.size >= MOST_REFUSALS) throw new Error("It got no further than a refused call.");
      told.add(refusal);
      this.refusal = null;
      texts = [refusal, "Go on with the task in another way. If there is none, say what you need."];
    }
  }

  async cancel(): Promise<void> {
    if (this.sessionId !== null) await this.agent.notify(AGENT.session.cancel, { sessionId: this.sessionId });
  }

  private async open(): Promise<{ sessionId: string; texts: string[] }> {
    const { conversationId, model, briefing, instructions, prompt, recap } = this.job;
    const { protocolVersion, agentCapabilities: can } = await this.agent.request(AGENT.initialize, {
      protocolVersion: acp.PROTOCOL_VERSION,
      // Reads are answered but not offered: the guard has no say in them, and with them Gemini CLI cannot create a file.
      clientCapabilities: { fs: { writeTextFile: true } },
    });
    if (protocolVersion !== acp.PROTOCOL_VERSION)
      throw new Error(`It speaks version ${protocolVersion} of the protocol, and gz-ia ${acp.PROTOCOL_VERSION}.`);
    const place = { cwd: process.cwd(), mcpServers: [this.supervisor.tools] };
    const load = can?.loadSession ? AGENT.session.load : can?.sessionCapabilities?.resume && AGENT.session.resume;
    let loaded: acp.NewSessionResponse | null = null;
    if (conversationId && load) {
      const loading = this.agent.request<acp.LoadSessionResponse>(load, { ...place, sessionId: conversationId });
      loaded = await loading.then((answer) => ({ ...answer, sessionId: conversationId })).catch(() => null);
    }
    const { sessionId, configOptions } =
      loaded ?? (await this.agent.request<acp.NewSessionResponse>(AGENT.session.new, place));
    if (model !== null) {
      const configId = configOptions?.find(({ id, category }) => id === "model" || category === "model")?.id;
      if (!configId) throw new Error("It offers no choice of model. Name the model in the provider's command.");
      await this.agent.request(AGENT.session.setConfigOption, { sessionId, configId, value: model });
    }
    if (loaded) return { sessionId, texts: [briefing, prompt] };
    if (conversationId) this.supervisor.tell({ isRecapped: true });
    return { sessionId, texts: [briefing, ...instructions, conversationId ? recap : prompt] };
  }

  private follow(update: acp.SessionUpdate): void {
    if (this.sessionId === null) return;
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
      const { text } = update.content;
      if (text.trim() && !text.startsWith("Info: ")) this.refusal = null;
      this.supervisor.tell({ text, usage: update._meta?.usage });
    }
    if (update.sessionUpdate !== "tool_call" && update.sessionUpdate !== "tool_call_update") return;
    // Cline announces a refused call again after it has ended.
    if (this.endedCalls.has(update.toolCallId)) return;
    const call = this.merged(update);
    if (update.status !== "completed" && update.status !== "failed") return;
    this.end(update.toolCallId);
    if (call.wasAsked) return;
    const hook = { call, cwd: process.cwd(), unasked: update.status };
    this.reported = this.reported.then(() => this.supervisor.ask(hook)).catch(() => {});
  }

  private end(callId: string): void {
    this.calls.delete(callId);
    this.endedCalls.add(callId);
  }

  /** The first title is kept, since only that names the MCP server. */
  private merged(update: acp.ToolCallUpdate): ClientJson {
    const known = this.calls.get(update.toolCallId);
    if (!known) {
      this.refusal = null;
      this.supervisor.tell({ isCalling: true });
    }
    const given = Object.entries(update).filter(([key, value]) => value !== null && key !== "rawOutput");
    const call = { ...known, ...Object.fromEntries(given), name: update.name ?? known?.name ?? update.title };
    this.calls.set(update.toolCallId, call);
    return call;
  }

  /** Gives the reason to refuse a call, or null. */
  private async judge(call: ClientJson): Promise<string | null> {
    const tool = toolOf(call, process.cwd());
    await this.reported;
    let reason = await this.supervisor.ask({ call, cwd: process.cwd() });
    if (reason === null && !isAccepted(tool, this.job))
      reason = (await this.supervisor.ask({ asks: `${tool.name} ${tool.summary}` })) ?? NOT_APPROVED;
    if (reason !== null) return `gz-ia refused this call: ${tool.name} ${tool.summary}\n${reason}`;
    for (const path of tool.call.kind === "write" ? tool.call.paths : []) this.acceptedPaths.add(resolve(path));
    return null;
  }

  /** "Always" is never chosen: the agent would stop asking, and would save that in its settings. */
  private async permit({ toolCall, options }: acp.RequestPermissionRequest): Promise<acp.RequestPermissionResponse> {
    const call = Object.assign(this.merged(toolCall), { wasAsked: true });
    const refusal = await this.judge(call).catch((error) => `gz-ia could not check this call: ${error.message}`);
    const option = options.find(({ kind }) => kind === (refusal === null ? "allow_once" : "reject_once"));
    if (refusal !== null) {
      this.end(toolCall.toolCallId);
      this.refusal = refusal;
    }
    return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
  }

  private async write({ path, content }: acp.WriteTextFileRequest): Promise<void> {
    const refusal = this.acceptedPaths.delete(path) ? null : await this.judge({ kind: "edit", locations: [{ path }] });
    for (const call of this.calls.values()) if (call.kind === "edit") call.wasAsked = true;
    if (refusal !== null) throw acp.RequestError.invalidParams(undefined, refusal);
    if (!isUtf8(readBytes(path) ?? Buffer.alloc(0)))
      throw acp.RequestError.invalidParams(undefined, `${path} is not UTF-8, so only a shell command can edit it.`);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
}
