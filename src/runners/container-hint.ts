import { type CommandHint, hint } from "../base/model/error.ts";
import { CONTAINER_RUNNER } from "../base/model/runner.ts";

/** A container stands in for the sandbox. */
export function inContainer(purpose: string, ...flags: string[]): CommandHint {
  return hint(`${purpose} in a container`, ["gz-ia", "run", ...flags, "--on", CONTAINER_RUNNER], "...");
}
