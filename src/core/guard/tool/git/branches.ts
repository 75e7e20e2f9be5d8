import { branchOf } from "../../../../base/model/session.ts";
import { readOptions } from "../options.ts";
import { factsOf, ownsBranch, refuse, UNKNOWN } from "../scope.ts";
import type { Rule, Shell } from "../shell/state.ts";
import { refuseSharedConfig } from "./config.ts";

function mayBeOwn(branch: string, shell: Shell): boolean {
  return branch.startsWith(UNKNOWN) || ownsBranch(shell.inspection.scope, branch);
}

export function checkOwnBranches(branches: string[], verb: string, shell: Shell): void {
  const own = branchOf(shell.inspection.scope.sessionId);
  for (const branch of branches.filter((name) => !mayBeOwn(name, shell))) {
    refuse(
      `You may not ${verb} the branch ${branch}. You are isolated on ${own}; name any other branch ${own}-<name>.`,
    );
  }
}

function refuseSwitch(branch: string, shell: Shell): never {
  const own = branchOf(shell.inspection.scope.sessionId);
  refuse(
    `You may not switch to ${branch}: you are isolated on ${own}. To see its files use \`git show ${branch}:<path>\`, ` +
      `to take its commits \`git merge ${branch}\`, and to visit it \`git switch --detach ${branch}\`.`,
  );
}

/** For a word that may name a branch, a commit or a file. */
export function checkNotSwitching(target: string | undefined, shell: Shell): void {
  if (target === undefined || mayBeOwn(target, shell) || /^(?:[.-]|HEAD$)|[~^:*]/.test(target)) return;
  if (factsOf(shell.inspection.scope).branches.includes(target)) refuseSwitch(target, shell);
}

const branch: Rule = (args, shell) => {
  const { operands, has } = readOptions(args, "u set-upstream-to sort format points-at");
  if (has("u set-upstream-to unset-upstream edit-description t track")) refuseSharedConfig();
  const renames = has("m M move");
  const deletes = has("d D delete");
  const copies = has("c C copy");
  const lists = has("l list a all r remotes contains no-contains merged no-merged points-at show-current");
  if (operands.length === 0 || (lists && !renames && !copies && (!deletes || has("r remotes")))) return;
  shell.inspection.territory.checkWritable("change branches");
  if (renames || deletes) checkOwnBranches(operands, renames ? "rename" : "delete", shell);
  else checkOwnBranches(copies ? operands.slice(-1) : operands.slice(0, 1), "create or overwrite", shell);
};

const checkout: Rule = (args, shell) => {
  const { operands, afterDashes, has, values } = readOptions(args, "b B orphan conflict pathspec-from-file");
  const created = values("b B orphan");
  checkOwnBranches(created, "create or overwrite", shell);
  const takesFiles = operands.length > 1 || afterDashes?.length || has("p patch ours theirs pathspec-from-file");
  if (created.length > 0 || takesFiles || has("d detach")) return;
  if (has("t track")) checkOwnBranches(operands, "check out", shell);
  checkNotSwitching(operands[0], shell);
};

const switchBranch: Rule = (args, shell) => {
  const creators = "c C create force-create orphan";
  const { operands, has, values } = readOptions(args, `${creators} conflict`);
  checkOwnBranches(values(creators), "create or overwrite", shell);
  const [target = "-"] = operands;
  if (has(`${creators} d detach`) || target === "-" || target.startsWith("@{") || mayBeOwn(target, shell)) return;
  refuseSwitch(target, shell);
};

export const STASH_IS_SHARED = "The stash is shared with the developer and the other sessions.";

export function refuseWholeStash(): never {
  refuse(`You may not clear or rewrite the stash. ${STASH_IS_SHARED} Drop your own entries one at a time.`);
}

function checkRefs(refs: string[], verb: string, shell: Shell): void {
  if (refs.includes("refs/stash") && !shell.inspection.scope.sandboxed) refuseWholeStash();
  const branches = refs.flatMap((ref) => /^refs\/heads\/(.*)/s.exec(ref)?.[1] ?? []);
  checkOwnBranches(branches, verb, shell);
}

/** The git guard would refuse most of these too, but some only after the files had changed, and a few not at all. */
export const BRANCH_RULES: Record<string, Rule> = {
  branch,
  checkout,
  switch: switchBranch,
  rebase: (args, shell) => {
    const { operands, has } = readOptions(args, "onto x exec s strategy X strategy-option");
    checkNotSwitching(operands[has("root") ? 0 : 1], shell);
  },
  "update-ref": (args, shell) => checkRefs(readOptions(args, "m").operands.slice(0, 1), "move", shell),
  "symbolic-ref": (args, shell) => {
    const { operands, has } = readOptions(args, "m");
    if (operands.length > 1 || has("d delete")) checkRefs(operands, "switch to or change", shell);
  },
  "fetch pull": (args, shell) => {
    const refspecs = readOptions(args, "depth deepen filter j o s strategy X strategy-option").operands.slice(1);
    const targets = refspecs.flatMap((refspec) => refspec.split(":")[1] || []);
    const refs = targets.map((name) => (name.startsWith("refs/") ? name : `refs/heads/${name}`));
    checkRefs(refs, "fetch into", shell);
  },
};
