// git-crypt keeps its keys in the git directory of the checkout that was unlocked, and its filter in the shared config.

import { appendFileSync, cpSync } from "node:fs";
import { join } from "node:path";
import { exists } from "../system/files.ts";
import { formatConfig, readSettings } from "./config.ts";
import type { Checkout } from "./run.ts";

const KEYS = "git-crypt/keys";
/** A second key's driver is `git-crypt-<key>`. */
export const ENCRYPTING_DRIVER = /^git-crypt(-[\w-]+)?$/;

export const hasFilterKeys = (gitDir: string): boolean => exists(join(gitDir, KEYS));

/** A copy, since through a link `git-crypt lock` would delete the developer's own key. */
export function copyFilterKeys(fromGitDir: string, toGitDir: string): void {
  if (hasFilterKeys(fromGitDir))
    cpSync(join(fromGitDir, KEYS), join(toGitDir, KEYS), { recursive: true, dereference: true });
}

/**
 * Unlocks a new worktree as the base is unlocked. It gets the filter's settings too: locking the base takes them out of
 * the shared config, and the worktree's plain text would then be committed as it is.
 */
export async function unlockLike(base: Checkout, gitDir: string): Promise<void> {
  copyFilterKeys(base.gitDir, gitDir);
  const drivers = (await readSettings(base)).filter(({ key }) =>
    ENCRYPTING_DRIVER.test(/^(?:filter|diff)\.(.+)\./.exec(key)?.[1] ?? ""),
  );
  appendFileSync(join(gitDir, "config.worktree"), `\n${formatConfig(drivers.map(({ key, value }) => [key, value]))}`);
}
