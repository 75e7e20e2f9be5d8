import { isAncestor, listCommits } from "../../base/git/commits.ts";
import { type HookedResult, signsCommits, tryMessage } from "../../base/git/developer-commit.ts";
import type { TreeChange } from "../../base/git/diff.ts";
import { shortBranch } from "../../base/git/refs.ts";
import type { Checkout } from "../../base/git/run.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { GetOptions } from "../../base/model/integration.ts";
import { handleOf } from "../../base/model/session.ts";
import { type Context, warnOf } from "../../core/context/context.ts";
import { SAVED_TRAILER } from "../../session/changes/commits.ts";
import { writeHistory } from "./copy-history.ts";
import { hookDefinitions } from "./hook-files.ts";
import type { Hooks } from "./hooks.ts";
import { mergeMessages, squashMessages, uncommittedMessages } from "./message.ts";
import type { GetPlan } from "./plan.ts";

/** How a planned merge is to be committed. */
export interface CommitPlan {
  squash: boolean;
  /** False when the result is left for the developer to commit. */
  commits: boolean;
  message: string;
  /** The message as the hooks left it, for a commit that runs none. */
  judgedMessage: string;
  /** The session's commit of the reviewed snapshot. */
  saved: string;
  /** The commit that the base is handed: `saved`, a part of it, or for a merge the last of the planned commits. */
  tip: string;
}

/**
 * The first message that the hooks accept, and what they made of it. If none, the first, and what they said of it. They
 * run in the developer's checkout, which has none of the session's files yet.
 */
export async function chooseMessage(
  base: Checkout,
  messages: string[],
  source: "message" | "merge",
): Promise<HookedResult & { message: string }> {
  let first: (HookedResult & { message: string }) | undefined;
  for (const message of new Set(messages)) {
    const verdict = { ...(await tryMessage(base, message, source)), message };
    if (verdict.ok) return verdict;
    first ??= verdict;
  }
  return first ?? { ok: false, output: "", message: "" };
}

export const judgesMessages = (hooks: Hooks): boolean => hooks.has("commit-msg") || hooks.has("prepare-commit-msg");

function rejection(handle: string, { output }: HookedResult): HarnessError {
  return new HarnessError(
    "failed",
    `One of your hooks rejected the commit message, so your checkout is as it was.\n${output}`.trim(),
    [
      hint("Write your own", ["gz-ia", "get", handle, "--message"], '"<message>"'),
      hint("Or stage the result and commit it yourself", ["gz-ia", "get", handle, "--squash", "--no-commit"]),
    ],
  );
}

/** Comes before the check, so that a message or a key that will not do is found out in a second. Moves no ref. */
export async function planCommit(
  context: Context,
  plan: GetPlan,
  saved: string,
  { options, hooks }: { options: GetOptions; hooks: Hooks },
): Promise<CommitPlan> {
  const { record, base, target, merged, changes, part } = plan;
  const commits = merged.clean && options.commit !== false;
  const own = part ? [] : await listCommits(base, [saved], plan.known);
  const isJudged = judgesMessages(hooks);
  const material = { record, commits: own, changes };

  const messageFor = async (last: TreeChange[]): Promise<string> => {
    const given = options.message ? [options.message.trimEnd()] : [];
    const messages = plan.history?.isOneCommit
      ? [...squashMessages(material, null), ...given]
      : [...uncommittedMessages({ ...material, changes: last }), ...given].map(
          (message) => `${message}\n\n${SAVED_TRAILER} ${record.id}`,
        );
    if (!isJudged) return messages[0] ?? "";
    const chosen = await chooseMessage(base, messages, "message");
    if (chosen.ok) return chosen.output;
    if (commits) throw rejection(handleOf(record), chosen);
    warnOf(context, { message: "Your hooks would reject the message of the session's last commit." });
    return chosen.message;
  };
  const history = plan.history && (await writeHistory(plan.history, saved, await signsCommits(base), messageFor));
  // Work that is offered again, or taken back, may come with no commit that the branch lacks.
  const squash = history === null || (!plan.followsHistory && (await isAncestor(base, history, target.commit)));
  const tip = squash ? (part ?? saved) : history;

  const defaults = squash ? squashMessages(material, tip) : mergeMessages(material, tip, shortBranch(target.ref));
  const messages = options.message === undefined ? defaults : [options.message];
  // A hook may let a merge through by looking for MERGE_HEAD, which is not there yet.
  const chosen = isJudged && commits ? await chooseMessage(base, messages, squash ? "message" : "merge") : null;
  if (chosen && !chosen.ok && (squash || !hookDefinitions(base, hooks.folder, ["commit-msg"]).includes("MERGE_HEAD")))
    throw rejection(handleOf(record), chosen);
  const message = chosen?.message ?? messages[0] ?? "";
  return { squash, commits, message, judgedMessage: chosen?.ok ? chosen.output : message, saved, tip };
}
