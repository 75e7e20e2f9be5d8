// Finds what the project uses beside the base checkout, such as `../shared`. Only the base's own files are read, so an
// agent cannot choose what its sandbox is shown.

import { readlinkSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isWithin } from "../../base/model/path.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { listOf } from "../../base/model/text.ts";
import { statOf } from "../../base/system/files.ts";
import { entriesOf, readPlainFile } from "../../base/system/untrusted-files.ts";
import type { Context } from "../../core/context/context.ts";
import { realPathOf } from "../../core/context/inherited/checkout-paths.ts";
import { withRepositoryLock } from "../../core/context/locks.ts";
import { warnOf } from "../../core/context/warn.ts";
import { addSiblingLink } from "../../core/guard/siblings.ts";
import { existingOutsideFolder } from "../../core/store/outside.ts";

const BUILD_FILE =
  /(^|\/)(package\.json|composer\.json|[tj]sconfig[^/]*\.json|pnpm-workspace\.yaml|pubspec\.yaml|go\.(mod|work)|pom\.xml|setup\.(py|cfg)|requirements[^/]*\.txt|CMakeLists\.txt|Makefile|Gemfile|mix\.exs|Package\.swift)$|\.(toml|gradle|kts|cmake|mk|csproj|sln|config\.\w+)$/;
const PROSE = /\.(md|rst|txt)$|(^|\/)\.git[^/]*$/;
/** Up to this many files, reading them all for imports and scripts costs less than a checkout. */
const MOST_SOURCES_READ = 500;
const LARGEST_SOURCE_BYTES = 64 * 1024;
const UPWARD_PATH = /(?<![\w.])(?:\.\.\/)+[\w@+-][\w@+./-]*/g;
/** What gz-ia keeps, or may come to keep, beside its own folder of worktrees. */
const RESERVED = ["worktrees", "sessions", "state", "rubble", "owner"];

/** The paths that lead out of the base in a file, each relative to the base. */
function outwardPaths(base: string, file: string, byteLimit?: number): string[] {
  const mentions = readPlainFile(join(base, file), byteLimit)?.match(UPWARD_PATH) ?? [];
  return mentions.map((mention) => join(dirname(file), mention)).filter((path) => path.startsWith("../"));
}

/** Each as `../shared` or `../../shared`. What a sibling's own build files name is among them. */
export function findSiblings(base: string, { files, links }: { files: string[]; links: string[] }): string[] {
  const sources = files.length <= MOST_SOURCES_READ ? files.filter((file) => !PROSE.test(file)) : [];
  const paths = new Set([
    ...files.filter((file) => BUILD_FILE.test(file)).flatMap((file) => outwardPaths(base, file)),
    // Further up, a path in a source is likelier to be a test's data, such as ../../etc/passwd.
    ...sources
      .flatMap((file) => outwardPaths(base, file, LARGEST_SOURCE_BYTES))
      .filter((path) => !path.startsWith("../../")),
    ...links
      .filter((link) => statOf(join(base, link))?.isSymbolicLink())
      .map((link) => ({ link, target: readlinkSync(join(base, link)) }))
      .flatMap(({ link, target }) => (target.startsWith("/") ? [] : join(dirname(link), target))),
  ]);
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
    message: `The project uses ${listOf(unreached)}, which cannot be reached by that path from ${record.runner ? "a runner" : record.path}.`,
    hints: ["Make it a submodule, or fetch it in `setup`."],
  });
}
