import { handleOf, type Session } from "../../../base/model/session.ts";

export type Suggestion = [command: string, purpose: string];

/** The commands worth typing next, the likeliest first. */
export function nextSteps(session: Session): Suggestion[] {
  const id = handleOf(session);
  const remove: Suggestion = [`gz-ia delete ${id}`, "remove it (restore brings it back)"];
  if (session.stopReason === "interrupted" && session.state !== "integrated")
    return [["gz-ia resume --all", "go on with it"], [`gz-ia logs ${id}`, "see what it did"], remove];
  if (session.state === "working" || session.state === "queued" || session.state === "paused")
    return [
      [`gz-ia logs ${id} -f`, "follow it"],
      [`gz-ia wait ${id}`, "wait for it"],
      [`gz-ia kill ${id}`, "stop it"],
    ];
  if (session.state === "waiting")
    return [
      [`gz-ia attach ${id}`, "answer it"],
      [`gz-ia read ${id}`, "review its work so far"],
    ];
  if (!session.isWorktree || session.state === "no-changes") return [[`gz-ia logs ${id}`, "see what it did"]];
  // Ports are given out with the checkout.
  if (session.port === null) return [[`gz-ia resume ${id} -b`, "queue it again"], remove];
  if (session.problem) return [[`gz-ia show ${id}`, "see what is wrong"], remove];
  if (session.change?.refusal) return [[`gz-ia get ${id} --dry-run`, "see what stops it, and the way on"], remove];
  if (session.state === "integrated") return [remove];
  if (session.change?.merge === "unchanged") return [[`gz-ia exec ${id} -- <command>`, "work in it"], remove];
  const land: Suggestion =
    session.change?.merge === "conflicts"
      ? [`gz-ia sync ${id}`, "resolve its conflicts"]
      : [`gz-ia get ${id}`, "integrate it"];
  const read: Suggestion = [`gz-ia read ${id}`, "review it"];
  return [...(session.change?.merge === "conflicts" ? [land, read] : [read, land]), remove];
}

export function stepLines(steps: Suggestion[]): string[] {
  const width = Math.max(...steps.map(([command]) => command.length));
  return steps.map(([command, purpose]) => `  ${command.padEnd(width)}  # ${purpose}`);
}
