import { filesOf } from "../../base/git/commits.ts";
import { fromRaw } from "../../base/git/run.ts";
import { HarnessError } from "../../base/model/error.ts";
import { flagsOf, requireValidRules } from "../../base/model/rules.ts";
import type { RunRules } from "../../base/model/start.ts";
import { loadConfig, requireTrust } from "../../core/config/load.ts";
import { type Context, warnOf } from "../../core/context/context.ts";

interface Run {
  hasWorktree: boolean;
  /** It is that of a headless agent that may write, so the config's check applies unasked. */
  isAgent?: boolean;
  /** The rules that the session has already. */
  saved?: RunRules;
}

/** Refuses rules that cannot work. Gives the check to save with them: for a command, `--attempts` and `--protect` imply the configured one. */
export async function planCheck(
  context: Context,
  given: RunRules,
  { hasWorktree, isAgent = false, saved = {} }: Run,
): Promise<Pick<RunRules, "check">> {
  requireValidRules(given);
  const [flag] = flagsOf({ ...given, check: given.check || undefined }, ["check", "attempts", "protect"]);
  if (!hasWorktree || context.repository === null) {
    if (flag === undefined) return {};
    throw new HarnessError("usage", `${flag} needs a session with a worktree.`, [
      "Run it in a git repository, without --isolation none.",
    ]);
  }
  await warnOfIdlePatterns(context, given.protect ?? []);
  const own = given.check ?? saved.check;
  if (own !== false && (isAgent || (flag !== undefined && own === undefined))) {
    const loaded = await loadConfig(context.layout, context.env);
    requireTrust(loaded, "check");
    if (loaded.values.check !== null) return isAgent ? {} : { check: loaded.values.check };
  }
  if (own || given.attempts === undefined || (given.protect ?? saved.protect)) return {};
  throw new HarnessError("usage", "--attempts needs a check.", [
    'Add --check "<command>", or set `check` in the config.',
  ]);
}

/** A mistyped pattern protects nothing, and the run would pass all the same. */
async function warnOfIdlePatterns(context: Context, patterns: string[]): Promise<void> {
  if (patterns.length === 0 || context.repository === null) return;
  const { matcherOf } = await import("../changes/protected.ts");
  const files = (await filesOf(context.repository, "HEAD").catch(() => [])).map(fromRaw);
  for (const pattern of patterns.filter((pattern) => !pattern.startsWith("!") && !files.some(matcherOf([pattern])))) {
    warnOf(context, {
      message: `--protect ${pattern} matches no committed file.`,
      hints: ["A pattern is read as a line of the root's .gitignore is."],
    });
  }
}
