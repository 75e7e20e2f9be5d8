import { commitTree } from "../../base/git/commits.ts";
import { pathChangesBetween } from "../../base/git/diff.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import { LOCAL_RUNNER } from "../../base/model/runner.ts";
import { handleOf } from "../../base/model/session.ts";
import type { AgentOptions } from "../../base/model/start.ts";
import type { Context } from "../../core/context/context.ts";
import { findSession } from "../../core/context/lookup.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { offerOf } from "../../session/changes/offer.ts";
import { requireTarget } from "../../session/changes/target.ts";
import { lookAt } from "../../session/worktree/inspect.ts";
import { requireIdle } from "../../session/worktree/save-work.ts";

function refuseOptions(options: AgentOptions): void {
  const { permission = "readonly", base, withChanges, isolation, interactive } = options;
  const used = {
    "--perm": permission !== "readonly",
    "--base": base !== undefined,
    "--with-changes": withChanges,
    "--isolation": isolation === "none",
    "--on": options.on !== undefined && options.on !== LOCAL_RUNNER,
    chat: interactive,
  };
  const [flag] = Object.entries(used).find(([, isUsed]) => isUsed) ?? [];
  if (flag)
    throw new HarnessError("usage", "A reviewer runs here, headless and read-only, on a copy of the session's files.", [
      `Leave out ${flag}.`,
    ]);
}

/** A review is an ordinary run: a read-only agent, in a session made from the other's snapshot. */
export async function asReviewer(context: Context, handle: string, options: AgentOptions): Promise<AgentOptions> {
  refuseOptions(options);
  const record = findSession(context, handle);
  requireIdle(context, record);
  const inspection = await lookAt(context, record);
  const { checkout, snapshot, head } = inspection;
  const { from } = await offerOf(context, inspection, await requireTarget(context));
  if ((await pathChangesBetween(checkout, from, snapshot.tree)).length === 0) {
    throw new HarnessError("failed", `Session ${handleOf(record)} has nothing new to review.`, [
      hint("See the sessions", ["gz-ia", "list"]),
    ]);
  }
  const prompt = [
    `Review the work of session ${record.id}. Your worktree is a copy of its files; change nothing.`,
    record.task && `Its task was: ${JSON.stringify(record.task)}`,
    `Read its diff with the tool worktree_read, and the code around it in your worktree. For each real problem call comment_add, with session_id "${record.id}", the path and the lines. Look at comment_list first, and repeat nothing. End with a short verdict.`,
    options.prompt,
  ];
  // `setup` may run the reviewed code, so that stays in the sandbox if it was written there.
  const confinement = runnerOf(record).confines ? { sandbox: true, network: options.network ?? record.network } : {};
  return {
    ...options,
    ...confinement,
    on: LOCAL_RUNNER,
    permission: "readonly",
    isolation: "worktree",
    base: await commitTree(checkout, snapshot.tree, [head], `The work of session ${handleOf(record)}, to be reviewed`),
    description: options.description ?? `Review ${handleOf(record)}`,
    prompt: prompt.filter(Boolean).join("\n\n"),
  };
}
