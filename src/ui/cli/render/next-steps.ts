import { handleOf, hasFailedCheck, isActive, type Session } from "../../../base/model/session.ts";

export type Suggestion = [command: string, purpose: string];

/** The commands worth typing next, the likeliest first. */
export function nextSteps(session: Session): Suggestion[] {
  const { state, needs, change, provider, heldBy, check } = session;
  const id = handleOf(session);
  const remove: Suggestion = [`gz-ia delete ${id}`, "remove it (restore brings it back)"];
  const logs: Suggestion = [`gz-ia logs ${id}`, "see what it did"];
  const read: Suggestion = [`gz-ia read ${id}`, "review it"];
  const stop: Suggestion = [`gz-ia kill ${id}`, "stop it"];
  const work = change?.files ? [read] : [];
  if (session.problem) return [[`gz-ia show ${id}`, "see what is wrong"], remove];
  if (needs?.kind === "answer")
    return [[session.question ? `gz-ia send ${id} <answer>` : `gz-ia attach ${id}`, "answer it"], ...work];
  if (needs && session.isChat && !isActive(session) && session.stopReason === "interrupted")
    return [[`gz-ia resume ${id}`, "open the chat again"], ...work, remove];
  if (needs && (session.stopReason === "interrupted" || heldBy === "login" || heldBy === "failures"))
    return [["gz-ia resume --all", heldBy ? "go on, once that is mended" : "go on with it"], logs, remove];
  if (heldBy === "after") return [[`gz-ia resume ${id} -b`, "start it all the same"], stop];
  if (isActive(session)) return [[`gz-ia logs ${id} -f`, "follow it"], [`gz-ia wait ${id}`, "wait for it"], stop];
  if (!session.isWorktree || state === "no-changes") return [logs];
  // Ports are given out with the checkout.
  if (session.port === null) return [[`gz-ia resume ${id} -b`, "queue it again"], remove];
  if (needs?.kind === "failure" || needs?.kind === "resume") {
    const why: Suggestion = hasFailedCheck(check) ? [`gz-ia read ${id}`, "see why its check fails"] : logs;
    const goOn: Suggestion[] = provider === null ? [] : [[`gz-ia send ${id} <text>`, "have its agent go on"]];
    return [why, ...goOn, ...(why === logs ? work : []), remove];
  }
  if (change?.refusal) return [[`gz-ia get ${id} --dry-run`, "see what stops it, and the way on"], remove];
  if (state === "integrated") return [remove];
  if (change?.merge === "unchanged") return [[`gz-ia exec ${id} -- <command>`, "work in it"], remove];
  if (needs?.kind === "conflict") return [[`gz-ia sync ${id}`, "resolve its conflicts"], read, remove];
  if (session.pushed?.isCurrent)
    return [[`gz-ia comments ${id} --fetch`, "fetch its review, if it has a pull request"], remove];
  const land: Suggestion = session.pushed
    ? [`gz-ia publish ${id}`, "push what is new"]
    : [`gz-ia get ${[...(session.landsAfter ?? []), id].join(" ")}`, "integrate it"];
  return [read, land, remove];
}

export function stepLines(steps: Suggestion[]): string[] {
  const width = Math.max(...steps.map(([command]) => command.length));
  return steps.map(([command, purpose]) => `  ${command.padEnd(width)}  # ${purpose}`);
}
