import { wordsOf } from "../options.ts";

/** The subcommands that change the worktree, its index or its branch whatever their arguments. */
export const CHANGE_FILES = wordsOf(`
  add am apply checkout checkout-index cherry-pick clean commit merge mv pull read-tree rebase reset restore revert rm
  switch update-index update-ref`);

const OTHERS = wordsOf(`
  archive bisect blame branch bundle cat-file check-ignore clone config describe diff diff-tree fetch for-each-ref
  format-patch fsck gc grep hash-object help init lfs log ls-files ls-remote ls-tree merge-base notes range-diff reflog
  remote rev-list rev-parse shortlog show show-ref sparse-checkout stash status submodule symbolic-ref tag version
  worktree write-tree`);

/** Git lets no alias hide one of its own commands. A rare one that is not listed merely costs a look at the aliases. */
export function isBuiltIn(subcommand: string): boolean {
  return subcommand === "" || CHANGE_FILES.includes(subcommand) || OTHERS.includes(subcommand);
}
