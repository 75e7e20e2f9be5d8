import { holdingConcerns } from "./evidence.ts";
import { handleOf, hasPassedSince, isActive, type Need, type Session, STOP_WORDS } from "./session.ts";
import { listOf, plural } from "./text.ts";

type Facts = Omit<Session, "needs">;

/** What a session needs of the developer, or null. Every front end goes by this. The first that applies counts. */
export function needs(session: Facts): Need | null {
  if (session.problem) return { kind: "failure", text: session.problem };
  if (session.state === "integrated") return null;
  if (session.state === "waiting") return { kind: "answer", text: session.question ?? "Its agent waits for input." };
  if (session.stopReason === "interrupted") return afterInterruption(session);
  if (isActive(session)) return inQueue(session);
  return afterFailure(session) ?? ofWork(session);
}

export const withNeeds = (session: Facts): Session => ({ ...session, needs: needs(session) });

function afterInterruption(session: Facts): Need {
  const command = session.isChat ? `gz-ia resume ${handleOf(session)}` : "gz-ia resume --all";
  return { kind: "resume", text: `It was interrupted. Go on: ${command}` };
}

function inQueue({ heldBy, waitingFor }: Facts): Need | null {
  if (heldBy === undefined) return null;
  return { kind: heldBy === "login" ? "login" : "resume", text: `It waits for ${waitingFor}` };
}

function afterFailure({ state, stopReason, heldBy, failure, exitCode, check }: Facts): Need | null {
  if (heldBy === "login") return { kind: "login", text: failure ?? "Its client is not logged in." };
  if (state === "failed" && hasPassedSince(exitCode, check)) return null;
  const said = (headline: string): Need => ({ kind: "failure", text: [headline, failure].filter(Boolean).join("\n") });
  if (state === "stopped" && stopReason === "killed") return { kind: "resume", text: "It was stopped before its end." };
  if (state !== "no-changes" && stopReason) return said(`It did not finish: ${STOP_WORDS[stopReason]}.`);
  if ((state === "failed" || state === "stopped") && failure) return { kind: "failure", text: failure };
  if (check?.status === "failed") return said(`Its check failed: ${check.command || "the protected paths"}`);
  if (check?.hadFailed) return said(`Its check failed, and has not run since its files changed: ${check.command}`);
  if (state === "failed") return said(`It failed with exit status ${exitCode}.`);
  return state === "stopped" ? { kind: "resume", text: "It was stopped before its end." } : null;
}

/** Without `change`, as in the quick list, a session that has run is taken to hold work. */
function ofWork({ pushed, state, isWorktree, change, check, train }: Facts): Need | null {
  if (!isWorktree || state === "no-changes" || change?.merge === "unchanged") return null;
  const held = holdingConcerns(check).map(({ text }) => `${text}.`);
  if (held.length > 0) return { kind: "concern", text: held.join("\n") };
  // Whether it conflicts with the branch itself is known afresh, below.
  if (train?.why && (train.with.length > 0 || train.status === "breaks"))
    return { kind: "conflict", text: `The train left it out: ${train.why}` };
  if (!change) return state !== "ready" ? { kind: "review", text: "It has ended." } : null;
  if (change.conflicts.length > 0 && train?.status !== "repaired")
    return { kind: "conflict", text: `It conflicts in ${listOf(change.conflicts)}.` };
  if (pushed?.isCurrent) return null;
  const passed = check?.status === "passed" ? " Its check passed." : "";
  return { kind: "review", text: `It changed ${plural(change.files, "file")}.${passed}` };
}
