import { describe, expect, test } from "vitest";
import { BUILT_IN } from "../../../src/core/providers/providers.ts";
import { isHopeless } from "../../../src/run/agents/turns/vendor-watch.ts";

// What the pinned clients printed when the scripted server failed, cut to the fields that are read.

const OUTAGE = { kind: "outage" };
const NO_CREDIT = { kind: "login", noCredit: true };
const LIMIT = expect.objectContaining({ kind: "limit" });

const protocolOf = (client) => BUILT_IN.find(({ name }) => name === client).protocol;
const read = (client, line) => protocolOf(client).outputReader()(line);

describe("Claude Code", () => {
  test.for([
    ["server_error", "API Error: 529 Overloaded. This is a server-side issue", OUTAGE],
    ["server_error", "API Error: Connection to the API was lost (ECONNRESET).", OUTAGE],
    ["billing_error", "Credit balance is too low", NO_CREDIT],
    ["invalid_request", "Prompt is too long", undefined],
    [undefined, "The server is overloaded, so I added a retry for status 529.", undefined],
  ])("ends with %s: %s", ([error, text, setback]) => {
    const line = { type: "assistant", error, message: { content: [{ type: "text", text }] } };
    expect(read("claude", line).setback).toEqual(setback);
  });

  test.for([
    ["overloaded", 529],
    ["server_error", 500],
    ["unknown", null],
  ])("retries after %s", ([error, error_status]) => {
    const line = { type: "system", subtype: "api_retry", attempt: 1, retry_delay_ms: 531, error_status, error };
    expect(read("claude", line).retry).toMatchObject({ setback: OUTAGE, nextAt: expect.any(Number) });
  });
});

describe("Codex", () => {
  test.for([
    ["unexpected status 529 <unknown status code>: Overloaded, url: http://127.0.0.1:39195/v1/responses", OUTAGE],
    ["We’re currently experiencing high demand, which may cause temporary errors.", OUTAGE],
    ["Selected model is at capacity. Please try a different model.", OUTAGE],
    ["stream disconnected before completion: Transport error: network error: error decoding response body", OUTAGE],
    ["stream disconnected before completion: error sending request", OUTAGE],
    ["Quota exceeded. Check your plan and billing details.", NO_CREDIT],
    // These three are not from a recording.
    ["Your workspace is out of credits. Add credits to continue.", NO_CREDIT],
    ["You've hit your usage limit. Visit the settings to purchase more credits or try again at 9:15 PM.", LIMIT],
    ["unexpected status 400 Bad Request: at most 512 tools, url: http://127.0.0.1:503/v1/responses", undefined],
  ])("ends with: %s", ([message, setback]) => {
    expect(read("codex", { type: "turn.failed", error: { message } }).setback).toEqual(setback);
  });

  test.for([
    "Reconnecting... 1/1 (stream disconnected before completion: error sending request)",
    "Reconnecting... waiting for network (Connection failed: error sending request)",
  ])("retries with: %s", (message) => {
    expect(read("codex", { type: "error", message }).retry.setback).toEqual(OUTAGE);
  });
});

describe("Gemini CLI", () => {
  test.for([
    ["[API Error: The model is overloaded. Please try again later.]", OUTAGE],
    ["[API Error: An internal error has occurred.]", OUTAGE],
    ["[API Error: exception TypeError: fetch failed sending request]", OUTAGE],
    ["[API Error: terminated]", OUTAGE],
    [
      "[API Error: Your prepayment credits are depleted.]\nPlease wait and try again later. To increase your limits, request a quota increase",
      NO_CREDIT,
    ],
    // These two are not from a recording.
    ["[API Error: You exceeded your current quota, please check your plan and billing details.]", LIMIT],
    ["[API Error: The input token count exceeds the maximum.]", undefined],
  ])("ends with: %s", ([message, setback]) => {
    expect(read("gemini", { type: "result", status: "error", error: { message } }).setback).toEqual(setback);
  });

  test.for([
    'Attempt 1 failed with status 500. Retrying with backoff... _ApiError: {"error":{"code":500,"status":"INTERNAL"}}',
    "Attempt 1 failed. Retrying with backoff... Error: exception TypeError: fetch failed sending request",
  ])("retries with: %s", (line) => {
    expect(protocolOf("gemini").readErrorLine(line).retry.setback).toEqual(OUTAGE);
  });
});

test.for([
  ["Provider is overloaded", OUTAGE],
  ["The server had an error while processing your request.", OUTAGE],
  ["Connection reset by server", OUTAGE],
  ["Cannot connect to API: ECONNREFUSED: Unable to connect. Is the computer able to access the url?", OUTAGE],
  ["You exceeded your current quota, please check your plan and billing details.", NO_CREDIT],
  // This one is not from a recording.
  [
    "You exceeded your current quota, please check your plan and billing details. Head to: https://ai.google.dev",
    LIMIT,
  ],
])("opencode retries with: %s", ([message, setback]) => {
  const status = { attempt: 1, message, next: Date.now() + 2000 };
  expect(protocolOf("opencode").readHook({ event: "retry", status }).retry.setback).toEqual(setback);
});

const copilotSays = (text) => [{ text }, { answer: { stopReason: "end_turn" } }];
const RETRIED =
  "Error: Failed to get response from the AI model; retried 5 times (total retry wait time: 5.00 seconds)";
const rpcError = (data) => [{ failure: { code: -32603, message: "Internal error", data } }];

test.for([
  ["copilot", copilotSays(`${RETRIED} Last error: 529 Overloaded`), OUTAGE],
  ["copilot", copilotSays(`${RETRIED} Last error: error reading a body from connection: unexpected EOF`), OUTAGE],
  ["copilot", copilotSays(`${RETRIED} Last error: 429 Rate limit reached for tokens per min.`), LIMIT],
  ["copilot", copilotSays(`${RETRIED} Last error: 429 Please check your plan and billing details.`), NO_CREDIT],
  ["copilot", copilotSays("HTTP 429 is a rate limit."), undefined],
  ["qwen", rpcError({ details: "terminated" }), OUTAGE],
  ["qwen", rpcError({ details: "Connection error." }), OUTAGE],
  ["cline", rpcError({ message: "The usage limit has been reached" }), LIMIT],
  ["cline", rpcError({ message: "Cannot connect to API: The socket connection was closed unexpectedly." }), OUTAGE],
  ["cline", [{ failure: { code: -32000, message: "Authentication required" } }], { kind: "login" }],
])("%s ends with %j", ([client, lines, setback]) => {
  expect(lines.map(protocolOf(client).outputReader()).at(-1).setback).toEqual(setback);
});

test("a client is left to retry for a minute of an outage, and not at all without credit", () => {
  expect(isHopeless({ setback: OUTAGE, attempt: 6, nextAt: 32_000 }, 0, 16_000)).toBe(false);
  expect(isHopeless({ setback: OUTAGE, attempt: 7, nextAt: 64_000 }, 0, 32_000)).toBe(true);
  expect(isHopeless({ setback: OUTAGE, attempt: 1, nextAt: null }, 0, 75_000)).toBe(true);
  expect(isHopeless({ setback: NO_CREDIT, attempt: 1, nextAt: 2000 }, 0, 0)).toBe(true);
});
