import type { Checkout } from "../../../base/git/run.ts";
import type { Move } from "../../../core/context/inherited/checkout-paths.ts";

/** A copy of one of the base's build folders, on its way into a worktree whose files are in place. */
export interface CopiedBuild extends Move {
  /** Where it lies in the base, and will lie in the worktree. */
  path: string;
  /** Where the copy lies now. Nothing uses it before it has been adapted. */
  copy: string;
  /** The worktree, for git. */
  checkout: Checkout;
}

/** One kind of folder that a tool builds, and that is right in another checkout once it has been adapted. */
export interface BuildKind {
  isOne(folder: string): boolean;
  /** What it is called below the root of a project. At the root, any name will do. */
  usualNames: string[];
  /** The files beside which it is found. */
  manifests: string[];
  /** Variables that can put it elsewhere in the project. */
  variables: string[];
  /** Paths in the folder that are not to be copied. */
  leftOut?(folder: string): string[];
  /** Leaves nothing in the copy that would use the base's files, or pass for a build of files that differ. */
  adapt(copied: CopiedBuild): Promise<void>;
}
