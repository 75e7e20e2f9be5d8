import { resolve } from "node:path";
import type { Refusal, ToolCall } from "../../../base/model/tool-call.ts";
import { FactsMissing, type GuardScope, Refused, refuse } from "./scope.ts";
import { inspectScript } from "./shell/script.ts";
import { change, startShell } from "./shell/state.ts";

export type { GuardScope };

const MAX_COMMAND_LENGTH = 1_000_000;

/**
 * The tool guard's answer to one call, for every client: null to let it through. It looks at symlinks and at where
 * repositories are, and at nothing else outside its arguments. It never throws: a call that it cannot check is refused.
 */
export function decideToolCall(call: ToolCall, scope: GuardScope): Refusal | null {
  const fault = faultOf(call, scope);
  if (fault === null) return null;
  if (fault instanceof Refused) return { reason: fault.message };
  return { reason: `gz-ia could not check this call (${fault.message}). Try it in a simpler form.` };
}

/** Whether the answer depends on `scope.facts`. It does for a few git commands, such as `checkout` and `stash pop`. */
export function needsFacts(call: ToolCall, scope: GuardScope): boolean {
  return faultOf(call, { ...scope, facts: undefined }) instanceof FactsMissing;
}

function faultOf(call: ToolCall, scope: GuardScope): Error | null {
  try {
    if (call.kind === "write") inspectWrite(call.paths, call.cwd, scope);
    if (call.kind === "shell") inspectCommand(call.command, call.cwd, scope);
    return null;
  } catch (error) {
    return error as Error;
  }
}

function inspectWrite(paths: string[], cwd: string, scope: GuardScope): void {
  const shell = startShell(scope, cwd);
  // Clients differ on whether `~` is the home folder and on whether `link/..` is taken by name, so try each reading.
  const readings = paths.flatMap((path) => [
    path.replace(/^~(?=\/|$)/, () => scope.home),
    resolve(scope.worktree, cwd, path),
  ]);
  change(shell, readings, "write");
}

function inspectCommand(command: string, cwd: string, scope: GuardScope): void {
  if (command.length > MAX_COMMAND_LENGTH) {
    refuse("This command is over a million characters long, more than gz-ia checks. Write large files in parts.");
  }
  inspectScript(command, startShell(scope, cwd));
}
