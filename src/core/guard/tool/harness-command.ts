import { readOptions, wordsOf } from "./options.ts";
import { type GuardScope, refuse, UNKNOWN } from "./scope.ts";
import type { CallState } from "./shell/state.ts";

const HUMANS_ONLY = wordsOf("get train preview publish undo redo trust prune uninstall web");
const CHANGE_ALL_NAMED = wordsOf("delete kill restore");
const CHANGE_FIRST_NAMED = wordsOf("exec resume send attach sync rewind drop");

/** gz-ia refuses these itself when a session calls it. Saying so here spares the agent a try at getting round that. */
export function inspectHarnessCommand(args: string[], { scope, newSessions }: CallState): void {
  const { operands, has, values } = readOptions(
    args,
    `d dir i prompt prompt-file m message p provider perm timeout network isolation name
    model check attempts protect jobs on-limit max-cost max-tokens max-memory idle-timeout`,
  );
  if (has("h help")) return;
  for (const name of values("name")) newSessions.add(name);
  const [command = "", ...targets] = operands.slice(operands[0] === "session" ? 1 : 0);
  if (HUMANS_ONLY.includes(command)) {
    refuse(`\`gz-ia ${command}\` is for humans only. Leave your work in your worktree: the developer will review it.`);
  }
  if (values("isolation").includes("none")) {
    refuse("You are isolated in your own git worktree, so you may not start a session with `--isolation none`.");
  }
  const changed = CHANGE_ALL_NAMED.includes(command)
    ? targets
    : targets.slice(0, +CHANGE_FIRST_NAMED.includes(command));
  const stranger = changed.find((handle) => !newSessions.has(handle) && !isFamily(handle, scope));
  if (stranger !== undefined) {
    refuse(`You may not ${command} the session ${stranger}: an agent manages only the sessions that it started.`);
  }
}

function isFamily(handle: string, { sessionId, sessionName, children }: GuardScope): boolean {
  const family = [{ id: sessionId, name: sessionName }, ...children];
  return handle.includes(UNKNOWN) || family.some(({ id, name }) => name === handle || id.startsWith(handle));
}
