import { commitTree } from "../../../base/git/commits.ts";
import { toHarnessError } from "../../../base/model/error.ts";
import type { Notice } from "../../../base/model/event.ts";
import type { SessionRecord } from "../../../base/model/record.ts";
import type { RunRules } from "../../../base/model/start.ts";
import { shortId } from "../../../base/model/text.ts";
import type { Context } from "../../../core/context/context.ts";
import { offerOf } from "../../../session/changes/offer.ts";
import { requireTarget } from "../../../session/changes/target.ts";
import { checkWork, failedCheck, protectedPatterns, recordCheck } from "../../../session/manage/check.ts";
import { installCommandFor, staleLockFiles } from "../../../session/provision/dependencies.ts";
import { changeWorktree } from "../../../session/worktree/change.ts";
import { inspect } from "../../../session/worktree/inspect.ts";
import type { Watchdog } from "./watchdog.ts";

export interface Failure {
  /** For the developer, in a sentence. */
  message: string;
  /** For the agent. */
  feedback: string;
}

interface TurnCheck {
  rules: RunRules;
  attempt: number;
  watchdog: Watchdog;
  /** A person is watching, and is shown the check's output. */
  shown: boolean;
}

/** Checks the session's files as they are, and records the result. Gives how it failed. A check that is cut short has no result. */
export async function checkTurn(
  context: Context,
  id: string,
  { rules, attempt, watchdog, shown }: TurnCheck,
): Promise<Failure | null> {
  const inspection = await changeWorktree(context, id, (record) => inspect(context, record));
  const { record, snapshot, head } = inspection;
  const offer = await offerOf(context, inspection, await requireTarget(context));
  const protect = await protectedPatterns(context, rules.protect);
  const commit =
    snapshot.tree === snapshot.head?.tree
      ? head
      : await commitTree(offer.base, snapshot.tree, [head], "Uncommitted work, to be checked");
  let stale: string[] = [];
  let hasRun = false;
  const onReady = (worktree: SessionRecord): void => {
    hasRun = true;
    watchdog.checkingIn = worktree.id;
    stale = staleLockFiles(context.layout.base, worktree.path, worktree.provisioned);
  };
  const notify = (notice: Notice): void => {
    if (shown || notice.level !== "output") context.notify(notice);
  };
  const request = { command: rules.check ?? "", commit, tree: snapshot.tree, halt: watchdog.halt, onReady };
  let wasUnready = false;
  const verdict = await checkWork({ ...context, notify }, { inspection, offer, protect }, request)
    .catch((error) => {
      // The agent's work can break `setup`, and is then the agent's to mend.
      const { code, message } = toHarnessError(error);
      if (!message.startsWith("The setup command") || code === "interrupted") throw error;
      wasUnready = true;
      return failedCheck(request, message);
    })
    .finally(() => {
      watchdog.checkingIn = null;
    });
  if (watchdog.reason) return null;
  recordCheck(context, inspection, verdict, protect, attempt);
  if (verdict.failure === null) return null;

  const install = installCommandFor(stale[0] ?? "");
  const advice =
    hasRun || wasUnready
      ? [
          verdict.digest && `Its output:\n\n${verdict.digest}`,
          "It runs on a fresh checkout of your files, without anything that git ignores. Fix the cause, then end your turn, and it will run again.",
          install && `That checkout has the developer's dependencies, and not your changes to ${stale[0]}.`,
          protect.length > 0 && `You may not change these paths: ${protect.join(", ")}`,
        ]
      : [
          `You may not edit, add, delete or rename anything that matches: ${protect.join(", ")}`,
          `Put those files back as they were (\`git restore --source=${shortId(record.start?.carried ?? offer.forkPoint)} -- <path>\`), and do the task without changing them.`,
        ];
  return { message: verdict.failure, feedback: [verdict.failure, ...advice].filter(Boolean).join("\n\n") };
}
