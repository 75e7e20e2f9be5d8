import { isOurRef, listRefs, shortBranch } from "../base/git/refs.ts";
import { listRemotes } from "../base/git/remotes.ts";
import type { Config } from "../base/model/config.ts";
import { runnerNames } from "../base/model/runner.ts";
import { loadConfig } from "../core/config/load.ts";
import { type Context, requireRepository } from "../core/context/context.ts";
import { CLIENTS } from "../core/providers/clients.ts";

const configOf = async ({ layout, env }: Context): Promise<Config> => (await loadConfig(layout, env)).values;

/** What a front end can offer to choose from. That a name is listed does not mean that it is installed or trusted. */
export const NAMES = {
  async provider(context: Context): Promise<string[]> {
    const { providers } = await configOf(context);
    return [...new Set([...CLIENTS.map(({ name }) => name), ...Object.keys(providers)])];
  },
  async runner(context: Context): Promise<string[]> {
    return runnerNames((await configOf(context)).runners);
  },
  async branch(context: Context): Promise<string[]> {
    const refs = await listRefs(requireRepository(context), ["refs/heads"]);
    return [...refs.keys()].filter((ref) => !isOurRef(ref)).flatMap((ref) => shortBranch(ref) ?? []);
  },
  remote: (context: Context): Promise<string[]> => listRemotes(requireRepository(context)),
};

export type KindOfName = keyof typeof NAMES;
