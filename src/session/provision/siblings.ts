// Makes what the project uses beside the base checkout, such as `../shared`, reachable by the same path from a session.

import { basename, dirname, join, resolve } from "node:path";
import { isWithin } from "../../base/model/path.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { listOf } from "../../base/model/text.ts";
import { entriesOf } from "../../base/system/untrusted-files.ts";
import { type Context, warnOf } from "../../core/context/context.ts";
import { realPathOf } from "../../core/context/inherited/checkout-paths.ts";
import { withRepositoryLock } from "../../core/context/locks.ts";
import { addSiblingLink } from "../../core/guard/siblings.ts";
import { existingOutsideFolder } from "../../core/store/outside.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { BUILD_FILE, outwardPaths } from "./survey.ts";

/** What gz-ia keeps, or may come to keep, beside its own folder of worktrees. */
const RESERVED = ["worktrees", "sessions", "state", "rubble", "owner"];

/** The siblings that these paths lead into, each as `../shared` or `../../shared`, and those that their build files name. */
export function findSiblings(base: string, outward: string[]): string[] {
  const paths = new Set(outward);
  const siblings = new Set<string>();
  const visited = new Set<string>();
  for (const path of paths) {
    const sibling = /^(\.\.\/)+[^/]+/.exec(path)?.[0];
    const target = sibling && realPathOf(resolve(base, sibling));
    if (!sibling || !target || isWithin(target, base) || isWithin(base, target)) continue;
    siblings.add(sibling);
    const real = realPathOf(resolve(base, path));
    if (real === null || visited.has(real)) continue;
    visited.add(real);
    for (const { path: file } of entriesOf(real).filter((entry) => BUILD_FILE.test(entry.path)))
      for (const further of outwardPaths(base, join(path, basename(file)))) paths.add(further);
  }
  return [...siblings];
}

/** Makes each sibling's relative path lead from the worktree to where it leads from the base, or says that it cannot. */
export async function linkSiblings(context: Context, record: SessionRecord, siblings: string[]): Promise<void> {
  if (siblings.length === 0) return;
  const { layout } = context;
  const folder = dirname(record.path);
  const ownFolders = [layout.harness, existingOutsideFolder(layout)];
  const isReached = (sibling: string): boolean => {
    const [link, target] = [resolve(record.path, sibling), resolve(layout.base, sibling)];
    if (realPathOf(link) === realPathOf(target)) return true;
    const isOurs =
      dirname(link) === folder || (ownFolders.includes(dirname(link)) && !RESERVED.includes(basename(link)));
    return isOurs && addSiblingLink(folder, { link, target });
  };
  const unreached = record.runner
    ? siblings
    : await withRepositoryLock(context, () => siblings.filter((sibling) => !isReached(sibling)));
  if (unreached.length === 0) return;
  warnOf(context, {
    message: `The project uses ${listOf(unreached)}, which cannot be reached by that path from ${runnerOf(record).hasMirror ? "a runner" : record.path}.`,
    hints: ["Make it a submodule, or fetch it in `setup`."],
  });
}
