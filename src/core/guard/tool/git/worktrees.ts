import { existsSync } from "node:fs";
import { basename } from "node:path";
import { type Options, readOptions } from "../options.ts";
import { refuse } from "../scope.ts";
import { change, locate, type Rule, type Shell } from "../shell/state.ts";
import { checkNotSwitching, checkOwnBranches } from "./branches.ts";

/** An agent may make a scratch worktree, say to build an old commit, and remove it again. All others are left alone. */
export const inspectWorktree: Rule = (args, shell) => {
  const options = readOptions(args, "b B reason expire");
  const [action = "list", path = "", other] = options.operands;
  if (action === "list" || options.has("n dry-run")) return;
  if (action === "add") return inspectAdd(path, other, options, shell);

  const { territory, newWorktrees } = shell.inspection;
  const real = locate(shell, path);
  // Git also takes the last names of a worktree's path for the whole, so a path to nothing may still name one.
  const isScratch = real !== null && (newWorktrees.has(real) || existsSync(real));
  if (!isScratch || real === territory.worktree || territory.ownerOf(real) !== null) {
    refuse(
      `You may not run \`git worktree ${`${action} ${path}`.trim()}\`: gz-ia and the developer manage the worktrees. ` +
        `${territory.isolation} You may remove only a scratch worktree that you added, by its path.`,
    );
  }
  if (other !== undefined) change(shell, [other], "write");
};

function inspectAdd(path: string, start: string | undefined, { has, values }: Options, shell: Shell): void {
  change(shell, [path], "write");
  shell.inspection.newWorktrees.add(locate(shell, path) ?? "");
  if (has("d detach")) return;
  if (has("b B")) checkOwnBranches(values("b B"), "create or overwrite", shell);
  else if (start === undefined) checkOwnBranches([basename(path)], "create", shell);
  else checkNotSwitching(start, shell);
}
