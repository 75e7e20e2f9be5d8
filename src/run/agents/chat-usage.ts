import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { openPlainFile } from "../../base/system/untrusted-files.ts";
import type { Protocol, UsageEvent } from "../../core/providers/adapter.ts";
import { usageEvent } from "../../core/providers/usage.ts";

/** The agent can name any file as its log, and a line has to fit in memory. */
const LOG_BYTE_LIMIT = 256 * 1024 * 1024;

/** Counts a run's tokens, while it has printed none, from the client's own log, which also holds the conversation's earlier runs. */
export class ChatUsage {
  private readonly began = Date.now();
  private readonly logs = new Set<string>();
  private readonly calls = new Map<string, UsageEvent>();

  constructor(private readonly protocol: Protocol) {}

  noteLog(path: unknown): void {
    if (typeof path === "string") this.logs.add(path);
  }

  async total(): Promise<UsageEvent> {
    for (const path of this.logs) await this.readLog(path);
    const calls = [...this.calls.values()];
    return usageEvent(
      calls.map(({ inputTokens }) => inputTokens),
      calls.map(({ outputTokens }) => outputTokens),
    );
  }

  private async readLog(path: string): Promise<void> {
    const fd = openPlainFile(path);
    if (fd === null) return;
    for await (const text of createInterface({ input: createReadStream(path, { fd, end: LOG_BYTE_LIMIT }) })) {
      try {
        const line = JSON.parse(text);
        const call = Date.parse(line.timestamp) >= this.began && this.protocol.readLogLine?.(line);
        if (call) this.calls.set(`${path} ${call.callId}`, call.usage);
      } catch {
        // The client may be half-way through writing this line. The next reading has all of it.
      }
    }
  }
}
