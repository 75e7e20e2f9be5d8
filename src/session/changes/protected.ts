import ignore from "ignore";
import { mergeBases } from "../../base/git/commits.ts";
import { pathChangesBetween } from "../../base/git/diff.ts";
import { fromRaw } from "../../base/git/run.ts";
import type { Inspection } from "../worktree/inspection.ts";
import type { Offer } from "./offer.ts";

/** Git's patterns have no `{a,b}`, and one that silently matched nothing would protect nothing. */
function withoutBraces(pattern: string): string[] {
  const [, before, choices, after] = /^(.*?)\{([^{}]*,[^{}]*)\}(.*)$/.exec(pattern) ?? [];
  return choices?.split(",").flatMap((choice) => withoutBraces(`${before}${choice}${after}`)) ?? [pattern];
}

/** Patterns are those of `.gitignore`. Case is ignored, since on some file systems `Test/a` is `test/a`. */
export function matcherOf(patterns: string[]): (path: string) => boolean {
  const lines = patterns.flatMap(withoutBraces).map((line) => line.normalize().replace(/^(!?)\.\//, "$1/"));
  const rules = ignore({ ignorecase: true, allowRelativePaths: true }).add(lines);
  return (path) => rules.ignores(path.normalize());
}

/**
 * The protected files that the session has edited, added, deleted or renamed, committed or not. They are compared with
 * how the session began and not with its history, which an agent can reset to before a test was written. A file that the
 * developer has changed since, and that the session has merged in, is compared with the developer's version.
 */
export async function changedProtectedPaths(
  { record, snapshot }: Inspection,
  { base, forkPoint }: Offer,
  patterns: string[],
): Promise<string[]> {
  if (patterns.length === 0 || record.start === null) return [];
  const isProtected = matcherOf(patterns);
  const changed = async (from: string, to: string): Promise<string[]> =>
    (await pathChangesBetween(base, from, to)).map(({ path }) => fromRaw(path)).filter(isProtected);
  const [shared = forkPoint] = await mergeBases(base, record.start.head, forkPoint);
  const byDeveloper = new Set(await changed(shared, forkPoint));
  const sinceStart = await changed(record.start.tree, snapshot.tree);
  const sinceMerge = byDeveloper.size > 0 ? await changed(forkPoint, snapshot.tree) : [];
  return [
    ...sinceStart.filter((path) => !byDeveloper.has(path)),
    ...sinceMerge.filter((path) => byDeveloper.has(path)),
  ];
}
