import { abortCommand, unfinishedCommandAt } from "../../base/git/merge.ts";
import type { Checkout } from "../../base/git/run.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import type { Context } from "../../core/context/context.ts";
import { runnerOf } from "../../runners/runner-of.ts";

/** An unfinished git command, and the commands that lead to where its state is. */
export interface UnfinishedCommand {
  name: string;
  enter: string;
  abort: string;
}

export const enterWorktree = (record: SessionRecord): string => `cd "$(gz-ia session path ${handleOf(record)})"`;

export async function unfinishedCommandIn(
  context: Context,
  record: SessionRecord,
  checkout: Checkout,
): Promise<UnfinishedCommand | null> {
  const outside = unfinishedCommandAt(checkout);
  const runner = runnerOf(record);
  const inside = await runner.unfinishedCommand(context, record);
  const name = outside ?? inside;
  if (name === null) return null;
  const exec = `gz-ia exec ${handleOf(record)} --`;
  const cd = enterWorktree(record);
  return {
    name,
    enter: outside === null ? `${exec} sh` : cd,
    abort:
      runner.hasPrivateGit && inside !== name ? `(${cd} && ${abortCommand(name)})` : `${exec} ${abortCommand(name)}`,
  };
}
