import { byUrgency, isStuck, queueHolds, reasonInWords, totalsInWords } from "../../../base/model/attention.ts";
import { now } from "../../../base/model/clock.ts";
import { dateAndTime } from "../../../base/model/duration.ts";
import { evidenceLine } from "../../../base/model/evidence.ts";
import { pullRequestInWords } from "../../../base/model/publish.ts";
import type { DeletedSession, Session } from "../../../base/model/session.ts";
import { PROVIDER, SESSION_COLUMNS, sizeOf } from "../../../base/model/session-columns.ts";
import type { Column } from "../../../base/model/table.ts";
import { headline, listOf, plural, printable, printableLine, shortId } from "../../../base/model/text.ts";
import { ageOf, mergeInWords } from "../../../base/model/wording.ts";
import { nextSteps, stepLines } from "./next-steps.ts";
import { table } from "./table.ts";

const ID: Column<Session> = { title: "ID", text: ({ id }) => id };
const NAME: Column<Session> = {
  title: "NAME OR TASK",
  text: ({ name, task }) => name ?? headline(task ?? "", 60),
  shrinksTo: 12,
};
const NEXT: Column<Session> = {
  title: "NEXT",
  text: (session) => nextSteps(session)[0]?.[0].split(" ")[1] ?? "",
  style: () => "dim",
  expendable: 1,
};

/** What holds sessions up until the developer acts. */
function holdUps(sessions: Session[]): string[] {
  const { length } = sessions.filter(({ stopReason, state }) => stopReason === "interrupted" && state !== "integrated");
  return [
    ...queueHolds(sessions).map(printableLine),
    ...(length > 0 ? [`${length} interrupted. Go on: gz-ia resume --all`] : []),
  ];
}

const MOST_NEEDS = 15;

/** Sessions that need the same thing share an entry. */
function needsYou(stuck: Session[]): string[] {
  const groups = new Map<string, Session[]>();
  for (const session of stuck) {
    const failing = listOf(session.check?.failures.map(({ name }) => name) ?? [], 3);
    const [first = "", ...rest] = (session.needs?.text ?? "").trim().split("\n");
    const why = [first, ...(failing ? [`Failing: ${failing}`] : rest.slice(-2))].join("\n");
    groups.set(why, [...(groups.get(why) ?? []), session]);
  }
  const entries = [...groups].slice(0, MOST_NEEDS).flatMap(([why, group]) => {
    const names = listOf(
      group.map(({ name, id }) => name ?? id),
      5,
    );
    const first = group[0] as Session;
    const [command, purpose] = nextSteps(first)[0] ?? [];
    const lines = [
      ...why.split("\n").map((line) => headline(line, 300)),
      ...(why.includes("gz-ia ") ? [] : [`${command}  # ${purpose}`]),
    ];
    return [`  ${printableLine(names)} (${first.needs?.kind})`, ...lines.map((line) => `      ${printableLine(line)}`)];
  });
  const more = groups.size > MOST_NEEDS ? [`  and ${groups.size - MOST_NEEDS} more, below`] : [];
  return stuck.length > 0 ? [`Needs you (${stuck.length}):`, ...entries, ...more, ""] : [];
}

function toLand(sessions: Session[]): string[] {
  const { length } = sessions.filter(({ needs, check }) => needs?.kind === "review" && check?.status === "passed");
  return length > 1 ? [`${length} are ready to land. Read them: gz-ia read. Land them: gz-ia get --passing`] : [];
}

/** What needs the developer comes first. The totals are left out while the table says as much at a glance. */
export async function sessionOverview(sessions: Session[]): Promise<string[]> {
  if (sessions.length === 0) return [];
  const hasTotals = sessions.some(
    ({ check, costUsd, state }) => check || costUsd || state === "queued" || state === "paused",
  );
  const below = [...(hasTotals ? [totalsInWords(sessions)] : []), ...holdUps(sessions), ...toLand(sessions)];
  const sorted = byUrgency(sessions);
  return [
    ...needsYou(sorted.filter(isStuck)),
    ...(await table(sorted, [ID, NAME, ...SESSION_COLUMNS, NEXT])),
    ...(below.length > 0 ? ["", ...below] : []),
  ];
}

export function queueSummary(sessions: Session[]): string[] {
  if (sessions.length === 0) return ["There is nothing to go on with."];
  return [
    totalsInWords(sessions),
    ...holdUps(sessions),
    ...stepLines([
      ["gz-ia list", "see how they stand"],
      ["gz-ia wait --all", "wait for them"],
    ]),
  ];
}

export function deletedTable(sessions: DeletedSession[]): Promise<string[]> {
  return table<DeletedSession>(sessions, [
    ID,
    NAME,
    PROVIDER,
    { title: "REMOVED", text: ({ deletedAt }) => ageOf(deletedAt, now()).replace(/^\d.*/, "$& ago") },
    { title: "WHY", text: ({ reason }) => reason },
    { title: "KEPT UNTIL", text: ({ expiresAt }) => expiresAt?.slice(0, 10) ?? "for good" },
  ]);
}

export function sessionDetails(session: Session): string[] {
  const { change, usage, exitCode, baseCommit, finalMessage } = session;
  const need = isStuck(session) ? session.needs : null;
  const facts = {
    Session: session.name === null ? session.id : `${session.name} (${session.id})`,
    State: exitCode === null ? session.state : `${session.state}, exit status ${exitCode}`,
    Why: need
      ? null
      : session.waitingFor && !session.resumeAt
        ? `waits for ${session.waitingFor}`
        : reasonInWords(session),
    Needs: need?.kind,
    Check:
      session.check &&
      `${session.check.status}, after ${plural(session.check.attempts, "attempt")}: ${session.check.command}`,
    Tests: session.check && session.check.status !== "outdated" && evidenceLine(session.check),
    Failing: listOf(session.check?.failures.map(({ name }) => name) ?? [], 5),
    Concerns: session.check?.concerns.map(({ text }) => `${text}.`).join(" "),
    Task: session.task,
    Agent: session.provider,
    Parent: session.parentId,
    Path: session.isWorktree ? session.path : `${session.path} (ran in place, with no worktree)`,
    Branch:
      baseCommit && `${session.branch}, from ${session.baseBranch ?? "a detached HEAD"} at ${shortId(baseCommit)}`,
    Runner: [session.runner, session.runnerProblem].filter(Boolean).join(". "),
    Sandbox: session.sandboxed ? "on" : "off",
    Created: dateAndTime(session.createdAt),
    Changes: change && `${sizeOf(session) || "no files"}, ${plural(change.commits, "commit")}, ${change.behind} behind`,
    Merge: [mergeInWords(session), change?.refusal ?? listOf(change?.conflicts ?? [])].filter(Boolean).join(": "),
    PR:
      session.pullRequest &&
      `${pullRequestInWords(session.pullRequest, session.state === "integrated")}: ${session.pullRequest.url}`,
    Activity:
      usage &&
      usage.toolCalls + usage.refusals > 0 &&
      `${plural(usage.toolCalls, "tool call")}, ${usage.refusals} refused`,
    Tokens:
      usage &&
      usage.inputTokens > 0 &&
      `${usage.inputTokens} in, ${usage.outputTokens} out${usage.costUsd > 0 ? `, $${usage.costUsd.toFixed(4)}` : ""}`,
    Problem: session.problem,
  };
  const lines = Object.entries(facts).flatMap(([label, value]) =>
    value ? `${label.padEnd(10)}${printableLine(value)}` : [],
  );
  return [
    ...lines,
    ...(need && !session.problem ? ["", printable(need.text)] : []),
    ...(finalMessage && !need?.text.includes(finalMessage) ? ["", printable(finalMessage)] : []),
    "",
    "Next:",
    ...stepLines(nextSteps(session).filter(([command]) => !command.startsWith("gz-ia show"))),
  ];
}
