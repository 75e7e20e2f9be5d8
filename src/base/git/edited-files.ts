import { readFileSync } from "node:fs";
import { statOf } from "../system/files.ts";
import { readBlob } from "./commits.ts";
import { GITLINK_MODE, type TreeChange } from "./diff.ts";
import { type Checkout, rawLocation } from "./run.ts";
import { ABSENT_MODE, hashFiles } from "./work-tree.ts";

/** A write that was cut short has left the start of the file. */
async function isTorn(at: Checkout, change: TreeChange): Promise<boolean> {
  const file = rawLocation(at.workTree, change.path);
  if (!statOf(file)?.isFile()) return true;
  const found = readFileSync(file);
  for (const side of ["new", "old"] as const) {
    if (change[`${side}Mode`] === ABSENT_MODE || change[`${side}Mode`] === GITLINK_MODE) continue;
    const whole = await readBlob(at, change[`${side}Id`]);
    // Writes end at a page boundary, which an edit that only cuts lines off is unlikely to.
    if (whole.subarray(0, found.length).equals(found) && (found.length % 4096 === 0 || found.length === whole.length))
      return true;
  }
  return false;
}

/** The files that show neither side of their change, because a hook or the developer has edited them. */
export async function editedSince(at: Checkout, changes: TreeChange[]): Promise<TreeChange[]> {
  const files = changes.filter(({ path }) => statOf(rawLocation(at.workTree, path))?.isFile());
  const ids = await hashFiles(
    at,
    files.map(({ path }) => path),
  );
  const edited: TreeChange[] = [];
  for (const [index, change] of files.entries()) {
    if (ids[index] !== change.oldId && ids[index] !== change.newId && !(await isTorn(at, change))) edited.push(change);
  }
  return edited;
}
