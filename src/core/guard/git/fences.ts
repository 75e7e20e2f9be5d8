// Git stops at a worktree's `.git` file. Other tools walk on up, find the developer's repository or virtualenv, and act on that.

import { dirname, join } from "node:path";
import { foldersUpFrom, isWithin } from "../../../base/model/path.ts";
import { exists, readText, removeTree, writeAtomically } from "../../../base/system/files.ts";

/** Each tool shows this in its complaint. */
const ADVICE = "use-git-in-a-gz-ia-session";

/** By the folder that marks a tool's root, the file in it that makes the tool give up there. */
const FENCES = { ".jj": "repo", ".hg": "requires", ".sl": "requires", ".venv": "README" };

export const isFence = (name: string): boolean => Object.hasOwn(FENCES, name);

/** `folder` holds the worktrees. Only a tool that has a repository above it gets a fence, and uv only from the base's `.venv`. */
export function putUpFences(folder: string, base: string): void {
  for (const [marker, file] of Object.entries(FENCES)) {
    const places = marker === ".venv" ? [base] : foldersUpFrom(dirname(folder));
    const isAbove = places.some((place) => isWithin(place, folder) && exists(join(place, marker)));
    if (isAbove && !exists(join(folder, marker))) writeAtomically(join(folder, marker, file), ADVICE);
  }
}

export function takeDownFences(folder: string): void {
  for (const [marker, file] of Object.entries(FENCES))
    if (readText(join(folder, marker, file)) === ADVICE) removeTree(join(folder, marker));
}
