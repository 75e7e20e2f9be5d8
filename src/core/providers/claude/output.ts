import type { Setback } from "../../../base/model/setback.ts";
import type { ClientJson, OutputReport, UsageEvent } from "../adapter.ts";
import { OUT_OF_CREDIT, OUTAGE, secondsFromNow } from "../setbacks.ts";
import { summaryOf } from "../tool-calls.ts";
import { usageEvent } from "../usage.ts";

export function usageOf(tokens: ClientJson, cost?: unknown): UsageEvent {
  const { input_tokens, cache_read_input_tokens, cache_creation_input_tokens, output_tokens } = tokens ?? {};
  return usageEvent([input_tokens, cache_read_input_tokens, cache_creation_input_tokens], [output_tokens], cost);
}

function setbackOf(error: unknown, resetsAt: number | null): Setback | undefined {
  if (error === "authentication_failed") return { kind: "login" };
  if (error === "billing_error") return OUT_OF_CREDIT;
  if (error === "server_error" || error === "overloaded") return OUTAGE;
  return error === "rate_limit" ? { kind: "limit", resetsAt } : undefined;
}

function readRetry({ error, error_status: status, attempt, retry_delay_ms }: ClientJson): OutputReport {
  const nextAt = secondsFromNow(retry_delay_ms / 1000);
  if (status === null) return { retry: { setback: OUTAGE, attempt, nextAt, message: "the connection failed" } };
  const setback = setbackOf(error, nextAt);
  return setback ? { retry: { setback, attempt, nextAt, message: `${error} (HTTP ${status})` } } : {};
}

function readResult(line: ClientJson): OutputReport {
  return {
    events: [usageOf(line.usage, line.total_cost_usd)],
    denied: line.permission_denials?.map((call: ClientJson) => ({
      what: `${call.tool_name} ${summaryOf(call.tool_input)}`,
      id: call.tool_use_id,
    })),
    error: line.is_error ? String(line.result ?? line.errors ?? line.subtype) : undefined,
    isOutOfMoney: line.subtype === "error_max_budget_usd",
  };
}

export function outputReader(): (line: ClientJson) => OutputReport {
  let resetsAt: number | null = null;
  const subagentCalls = new Set<string>();
  return (line) => {
    const { type, subtype, message, rate_limit_info: limit } = line;
    if (type === "system" && subtype === "init") return { isPastFirstHook: true };
    if (type === "system" && subtype === "api_retry") return readRetry(line);
    if (type === "result") return readResult(line);
    // With overage on, a run goes on after "rejected", so this only notes the time.
    if (type === "rate_limit_event") resetsAt = (limit.status === "rejected" && limit.resetsAt * 1000) || null;
    if (type !== "assistant") return {};
    if (line.parent_tool_use_id) {
      // The result counts a subagent's cost, but not its tokens. Each block of one answer is a line.
      if (subagentCalls.has(message.id)) return {};
      subagentCalls.add(message.id);
      return { subagentUsage: usageOf(message.usage) };
    }
    const setback = setbackOf(line.error, resetsAt);
    if (setback) return { setback };
    const texts = message.content.filter((block: ClientJson) => block.type === "text");
    return { events: texts.map((block: ClientJson) => ({ type: "message", text: block.text })) };
  };
}
