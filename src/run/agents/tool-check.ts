import { dirname } from "node:path";
import { readGuardFacts } from "../../base/git/guard-facts.ts";
import { type Repository, sessionCheckout } from "../../base/git/repository.ts";
import { checkoutGitDirs, registeredPath } from "../../base/git/worktrees.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import type { ToolCall } from "../../base/model/tool-call.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { siblingLinks } from "../../core/guard/siblings.ts";
import type { GuardScope } from "../../core/guard/tool/policy.ts";
import { homeOf } from "../../core/providers/client.ts";
import { scanRecords } from "../../core/store/records.ts";
import { runnerOf } from "../../runners/runner-of.ts";

/** Gives the reason to refuse a call, or null. */
export type CallCheck = (call: ToolCall) => Promise<string | null>;

function otherCheckouts(repository: Repository, record: SessionRecord): string[] {
  const main = repository.commonDir.endsWith("/.git") ? [dirname(repository.commonDir)] : [];
  const linked = checkoutGitDirs(repository).flatMap((gitDir) => registeredPath(gitDir) ?? []);
  return [dirname(record.path), ...main, ...linked];
}

/** The tool guard for one session. Checkouts are listed once, so that a scratch worktree of the agent's stays its own. */
export function toolGuardFor(context: Context, record: SessionRecord): CallCheck {
  const readOnly = record.permission === "readonly";
  if (!record.isWorktree) {
    return async ({ kind }) =>
      readOnly && kind === "write" ? "This session is read-only, so it changes no files." : null;
  }
  const repository = requireRepository(context);
  const checkout = sessionCheckout(repository, record);
  const fixed = {
    sessionId: record.id,
    sessionName: record.name,
    worktree: record.path,
    base: context.layout.base,
    commonDir: repository.commonDir,
    gitDir: checkout.gitDir,
    otherCheckouts: otherCheckouts(repository, record),
    siblings: siblingLinks(dirname(record.path)).map(({ target }) => target),
    home: homeOf(context.env),
    readOnly,
    sandboxed: runnerOf(record).hasPrivateGit,
  };
  return async (call) => {
    if (call.kind === "other") return null;
    const { decideToolCall, needsFacts } = await import("../../core/guard/tool/policy.ts");
    const mayManageChildren = call.kind === "shell" && call.command.includes("gz-ia");
    const sessions = mayManageChildren ? scanRecords(context.layout).records : [];
    const scope: GuardScope = { ...fixed, children: sessions.filter(({ parentId }) => parentId === record.id) };
    const facts = needsFacts(call, scope) ? await readGuardFacts(checkout) : undefined;
    return decideToolCall(call, { ...scope, facts })?.reason ?? null;
  };
}
