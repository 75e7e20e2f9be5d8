import { copyFileSync, realpathSync, renameSync } from "node:fs";
import { join } from "node:path";
import { removeTree } from "../system/files.ts";
import { isOn, type Setting, writeSetting } from "./config.ts";
import type { ConfigEntry } from "./environment.ts";
import { holdsGitLock, takeGitLock } from "./lock-files.ts";
import type { Repository } from "./repository.ts";

const EXTENSION = "extensions.worktreeconfig";

export function hasWorktreeConfig(settings: Setting[]): boolean {
  return isOn(
    settings.filter(({ scope }) => scope === "local"),
    EXTENSION,
  );
}

/** With the extension on, these would apply to every worktree, and so must move to the main one's own file. */
export function mainOnlySettings(settings: Setting[]): ConfigEntry[] {
  return settings
    .filter((setting) => setting.scope === "local" && (setting.key === "core.worktree" || isOn([setting], "core.bare")))
    .map(({ key, value }) => [key, value]);
}

export async function enableWorktreeConfig(repository: Repository, moved: ConfigEntry[]): Promise<void> {
  for (const [key, value] of moved)
    await writeSetting(repository, join(repository.commonDir, "config.worktree"), key, value);
  await editSharedConfig(repository, [
    ...moved.map(([key]): [string, null] => [key, null]),
    ["extensions.worktreeConfig", "true"],
  ]);
}

export async function disableWorktreeConfig(repository: Repository, moved: ConfigEntry[]): Promise<void> {
  await editSharedConfig(repository, [...moved, [EXTENSION, null]]);
  removeTree(join(repository.commonDir, "config.worktree"));
}

const LOCK_OWNER = "gz-ia";
const sharedConfig = ({ commonDir }: Repository): string => realpathSync(join(commonDir, "config"));

/** Clears what an edit left if it was killed. Call only while no other gz-ia can be making one. */
export function clearConfigEdit(repository: Repository): void {
  const file = sharedConfig(repository);
  for (const draft of [`${file}.gz-ia`, `${file}.gz-ia.lock`]) removeTree(draft);
  if (holdsGitLock(file, LOCK_OWNER)) removeTree(`${file}.lock`);
}

/** All the edits appear at once: with only some of them made, existing checkouts would be broken. */
async function editSharedConfig(repository: Repository, edits: [string, string | null][]): Promise<void> {
  const file = sharedConfig(repository);
  const draft = `${file}.gz-ia`;
  clearConfigEdit(repository);
  await takeGitLock(file, LOCK_OWNER);
  try {
    copyFileSync(file, draft);
    for (const [key, value] of edits) await writeSetting(repository, draft, key, value);
    renameSync(draft, file);
  } finally {
    clearConfigEdit(repository);
  }
}
