import { branchOf } from "../../../../base/model/session.ts";
import type { GuardFacts } from "../../../../base/model/tool-call.ts";
import { readOptions } from "../options.ts";
import { factsOf, ownsBranch, refuse } from "../scope.ts";
import type { CallState, Rule } from "../shell/state.ts";
import { checkOwnBranches, refuseWholeStash, STASH_IS_SHARED } from "./branches.ts";

/** Follows the stash through the call, so that `git stash && npm test && git stash pop` pops the session's own entry. */
export const inspectStash: Rule = (args, shell) => {
  const { inspection } = shell;
  const { operands, afterDashes, has } = readOptions(args, "m message pathspec-from-file");
  const [action = "push", ...rest] = operands.slice(0, operands.length - (afterDashes?.length ?? 0));
  if (["list", "show", "create"].includes(action)) return;
  inspection.territory.checkWritable("use the stash");
  if (action === "branch") checkOwnBranches(rest.slice(0, 1), "create", shell);
  if (action === "apply") inspection.files = "edited";
  if (inspection.scope.sandboxed || action === "apply") return;

  const facts = factsOf(inspection.scope);
  inspection.stashes ??= facts.stashes;
  if (action === "clear") {
    if (inspection.stashes.some(({ branch }) => !ownsBranch(inspection.scope, branch ?? ""))) refuseWholeStash();
  } else if (["pop", "drop", "branch"].includes(action)) {
    takeEntry(rest[action === "branch" ? 1 : 0] ?? "0", inspection);
    if (action !== "drop") inspection.files = "edited";
  } else if (action === "store" || savesSomething(inspection, facts, has("u a include-untracked all"))) {
    inspection.stashes = [{ branch: branchOf(inspection.scope.sessionId) }, ...inspection.stashes];
    if (action !== "store") inspection.files = "clean";
  }
};

/** Whether this git command may leave a later `git stash` with nothing to save. */
export function mayClean(subcommand: string, args: string[]): boolean {
  if (subcommand === "reset") return args.includes("--hard");
  return subcommand === "commit" || (["checkout", "restore"].includes(subcommand) && args.includes("."));
}

function savesSomething({ files }: CallState, { changes }: GuardFacts, withUntracked: boolean): boolean {
  if (files !== "as-found") return files === "edited";
  return changes === "tracked" || (changes === "untracked" && withUntracked);
}

function takeEntry(name: string, inspection: CallState): void {
  const { stashes, scope } = inspection;
  const entries = stashes ?? [];
  const position = /^(?:(?:refs\/)?stash@\{)?(\d+)\}?$/.exec(name)?.[1];
  const candidates = position === undefined ? entries : entries.slice(Number(position), Number(position) + 1);
  if (candidates.some(({ branch }) => !ownsBranch(scope, branch ?? ""))) {
    const hadChanges = factsOf(scope).changes === "tracked" && inspection.files !== "clean";
    const trap = hadChanges ? "" : " With nothing to save, `git stash` makes no entry to pop.";
    refuse(
      `You may not pop or drop ${position === undefined ? name : `stash@{${position}}`}: this session did not make it. ` +
        `${STASH_IS_SHARED}${trap} Find yours with \`git stash list\` (on ${branchOf(scope.sessionId)}), and name it by number.`,
    );
  }
  inspection.stashes = entries.toSpliced(Number(position ?? 0), 1);
}

export const inspectReflog: Rule = (args, shell) => {
  const { operands, has } = readOptions(args);
  const [action = "", ...refs] = operands;
  if (!["expire", "delete", "drop"].includes(action) || has("n dry-run") || shell.inspection.scope.sandboxed) return;
  if (has("all") || refs.some((ref) => /^(?:refs\/)?stash\b/.test(ref))) refuseWholeStash();
  const branches = refs.map((ref) => ref.replace(/^refs\/heads\/|@\{.*/gs, "")).filter((ref) => ref !== "HEAD");
  checkOwnBranches(branches, "erase the history of", shell);
};
