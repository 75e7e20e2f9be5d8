// Git stops at a worktree's `.git` file. Other tools walk on up, find the developer's repository, and act on that.

import { dirname, join } from "node:path";
import { exists, readText, removeTree, writeAtomically } from "../../../base/system/files.ts";

/** Each tool shows this in its complaint. */
const ADVICE = "use-git-in-a-gz-ia-session";

/** By the folder that marks a tool's root, the file in it that makes the tool give up there. */
const FENCES = { ".jj": "repo", ".hg": "requires", ".sl": "requires" };

export const isFence = (name: string): boolean => Object.hasOwn(FENCES, name);

function isFoundFrom(folder: string, marker: string): boolean {
  return exists(join(folder, marker)) || (folder !== dirname(folder) && isFoundFrom(dirname(folder), marker));
}

/** `folder` holds the worktrees. Only a tool that has a repository above it gets a fence. */
export function putUpFences(folder: string): void {
  for (const [marker, file] of Object.entries(FENCES)) {
    if (!exists(join(folder, marker)) && isFoundFrom(dirname(folder), marker))
      writeAtomically(join(folder, marker, file), ADVICE);
  }
}

export function takeDownFences(folder: string): void {
  for (const [marker, file] of Object.entries(FENCES))
    if (readText(join(folder, marker, file)) === ADVICE) removeTree(join(folder, marker));
}
