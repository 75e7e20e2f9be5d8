import { type Head, readHead, shortBranch } from "../../base/git/refs.ts";
import { HarnessError } from "../../base/model/error.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";

// The target is what the developer has checked out: the commit that sessions are compared with and merged into.

export const targetName = ({ ref }: Head): string => shortBranch(ref) ?? "HEAD";

export async function requireTarget(context: Context): Promise<Head> {
  const head = await readHead(requireRepository(context));
  if (head) return head;
  throw new HarnessError("failed", "The current branch has no commits yet.", [
    'Make the first one: git add -A && git commit -m "First commit"',
  ]);
}
