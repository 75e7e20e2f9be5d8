import { join } from "node:path";
import type { Env } from "../model/session.ts";
import { makeFolder } from "../system/files.ts";
import { commitTree, emptyTree } from "./commits.ts";
import { writeSetting } from "./config.ts";
import { type Checkout, git, runGit } from "./run.ts";
import { registerWorktree } from "./worktrees.ts";

/** An empty repository with one session-like worktree, for `doctor` to try the guard in. */
export async function makeProbeRepository(
  folder: string,
  id: string,
  env: Env,
): Promise<{ base: Checkout; session: Checkout }> {
  const base = { gitDir: join(folder, "base/.git"), workTree: join(folder, "base"), env };
  makeFolder(base.workTree);
  await git(base, ["init", "--quiet", "--template="]);
  await writeSetting(base, join(base.gitDir, "config"), "extensions.worktreeConfig", "true");
  const session = { gitDir: join(base.gitDir, "worktrees", id), workTree: join(folder, id), env };
  await registerWorktree(
    base,
    session.workTree,
    `harness/${id}`,
    await commitTree(base, await emptyTree(base), [], "probe"),
  );
  return { base, session };
}

export async function tryGuardedCommands(
  session: Checkout,
  remote: Checkout,
): Promise<{ branchRefused: boolean; pushRefused: boolean }> {
  const isRefused = async (args: string[]): Promise<boolean> => {
    const { status, stderr } = await runGit(session, args, { hooks: true, expect: [1, 128] });
    return status !== 0 && stderr.includes("gz-ia: refused");
  };
  return {
    branchRefused: await isRefused(["branch", "probe"]),
    pushRefused: await isRefused(["push", "--no-verify", remote.gitDir, "HEAD:refs/heads/pushed"]),
  };
}
