import type { GuardFacts } from "../model/tool-call.ts";
import { type Checkout, git, gitLines } from "./run.ts";

/** `at` is the session's worktree. */
export async function readGuardFacts(at: Checkout): Promise<GuardFacts> {
  const [branches, stashes, status, aliases] = await Promise.all([
    gitLines(at, ["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/"]),
    gitLines(at, ["stash", "list", "--no-show-signature", "--format=%H %s"]),
    gitLines(at, ["status", "--porcelain=v2", "--untracked-files=normal", "--ignore-submodules=all"]),
    git(at, ["config", "-z", "--get-regexp", "^alias\\."], { expect: [1] }),
  ]);
  const untracked = status.some((line) => line.startsWith("?")) ? "untracked" : "none";
  return {
    branches,
    // Git writes this subject itself, in English whatever the locale, also for an entry that has a message.
    stashes: stashes.map((line) => ({ branch: /^\w+ (?:WIP on|On) ([^ :]+):/.exec(line)?.[1] ?? null })),
    changes: status.some((line) => /^[12u]/.test(line)) ? "tracked" : untracked,
    aliases: Object.fromEntries(
      [...aliases.matchAll(/alias\.([^\n\0]+)\n([^\0]*)\0/g)].map(([, name, command]) => [name, command]),
    ),
  };
}
