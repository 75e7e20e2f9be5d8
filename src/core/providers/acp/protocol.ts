import type { ClientJson, HookReport, OutputReport, Protocol } from "../adapter.ts";
import { setbackOfAnyVendor } from "../setbacks.ts";
import { usageEvent } from "../usage.ts";
import { toolOf } from "./calls.ts";

// The supervisor's reading of what bin/acp.ts passes on.

const AUTH_REQUIRED = -32000;
/** A longer text is an answer, whatever errors it speaks of. */
const LONGEST_ERROR = 400;
const RECAPPED = "The agent cannot load its earlier conversation, so it was given a summary of it.";

function readHook({ conversationId, call, cwd, unasked, asks }: ClientJson): HookReport {
  if (call) return { tool: { ...toolOf(call, cwd), unasked } };
  return asks ? { asks: String(asks) } : { conversationId, state: "working" };
}

const failed = (error: string): OutputReport => ({ error, setback: setbackOfAnyVendor(error) });

function readFailure({ message, code, data, status }: ClientJson): OutputReport {
  // Of an agent that has exited, its own last lines say most.
  if (status !== undefined) return status === 0 ? { error: "It exited before the end of its turn." } : {};
  const error = String(data?.details ?? data?.message ?? message);
  if (code === undefined) return { error };
  return code === AUTH_REQUIRED ? { error, setback: setbackOfAnyVendor(error) ?? { kind: "login" } } : failed(error);
}

/** The protocol has no word for a limit or an outage, and some agents report one as their message and end the turn. */
function outputReader(isKnown: boolean): (line: ClientJson) => OutputReport {
  let chunks: string[] = [];
  let hasCalled = false;
  const judgeEnd = (stopReason: string, said: string): OutputReport => {
    if (chunks.at(-1)?.startsWith("Error: ")) return failed(chunks.at(-1) ?? "");
    if (stopReason !== "end_turn") return { error: `It stopped before the end of its turn: ${stopReason}.` };
    if (hasCalled) return {};
    if (said === "") return { error: "It ended its turn without a word or a tool call. Check its login." };
    if (isKnown) return {};
    return said.length <= LONGEST_ERROR && failed(said).setback ? failed(said) : { isOnlyTalk: true };
  };
  return ({ text, isCalling, isRecapped, answer, failure, usage = answer?.usage }) => {
    if (isRecapped) return { warning: RECAPPED };
    const events: OutputReport["events"] = usage ? [usageEvent([usage.inputTokens], [usage.outputTokens])] : [];
    // Copilot sends its notices as if the model had said them.
    if (text && !(isKnown && text.startsWith("Info: "))) chunks.push(text);
    if (text !== undefined) return { events };
    hasCalled ||= isCalling;
    const said = chunks.join("").trim();
    const report = failure ? readFailure(failure) : answer ? judgeEnd(answer.stopReason, said) : {};
    chunks = [];
    return { ...report, events: said && !report.setback ? [{ type: "message", text: said }, ...events] : events };
  };
}

/** `isKnown` says that the agent's errors have been seen, so none has to be guessed from an answer's words. */
export const acpProtocol = (isKnown: boolean): Protocol => ({
  readHook,
  denial: (reason) => reason,
  outputReader: () => outputReader(isKnown),
  forgetsUnanswered: true,
});
