import { dirname } from "node:path";
import { siblingLinks } from "../../core/guard/siblings.ts";
import type { MountTable } from "./mounts.ts";

/** Keeps `../shared` within reach where it or the link to it would vanish. A hidden folder stays hidden. */
export function showSiblings(mounts: MountTable, worktree: string): void {
  for (const { link, target } of siblingLinks(dirname(worktree))) {
    mounts.reveal(target, ["temporary"]);
    if (["temporary", "hidden"].includes(mounts.covering(link)?.kind ?? ""))
      mounts.add({ kind: "link", path: link, target });
  }
}
