import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { gitVersion, readSettings, type Setting } from "../../base/git/config.ts";
import type { Repository } from "../../base/git/repository.ts";
import {
  disableWorktreeConfig,
  enableWorktreeConfig,
  hasWorktreeConfig,
  mainOnlySettings,
} from "../../base/git/worktree-config.ts";
import { checkoutGitDirs } from "../../base/git/worktrees.ts";
import { HarnessError } from "../../base/model/error.ts";
import { makeFolder, readText, removeTree, writeJson } from "../../base/system/files.ts";
import { readStateFile } from "../store/state-file.ts";
import type { Context } from "./context.ts";

/** What gz-ia changed in the repository's own files, so that `uninstall` can put exactly that back. */
const installationSchema = v.object({
  exclude: v.optional(v.object({ appended: v.string(), created: v.boolean() })),
  worktreeConfig: v.optional(v.object({ moved: v.array(v.tuple([v.string(), v.string()])) })),
});
type Installation = v.InferOutput<typeof installationSchema>;

const installationFile = ({ layout }: Context): string => join(layout.home, "installed.json");
const readInstallation = (context: Context): Installation =>
  readStateFile(installationFile(context), installationSchema) ?? {};
const excludeFile = ({ commonDir }: Repository): string => join(commonDir, "info", "exclude");

function note(context: Context, change: Installation): void {
  writeJson(installationFile(context), { ...readInstallation(context), ...change });
}

export async function requireRecentGit(repository: Repository): Promise<string> {
  const version = await gitVersion(repository);
  if (version.atLeast(38)) return version.text;
  throw new HarnessError("failed", `gz-ia needs git 2.38 or newer, and this is ${version.text}.`, [
    "On Ubuntu 22.04: sudo add-apt-repository ppa:git-core/ppa && sudo apt install git",
    "On macOS: brew install git. For other systems, see https://git-scm.com/downloads",
  ]);
}

export function isExcluded(repository: Repository): boolean {
  return /^\/?\.harness\/?\r?$/m.test(readText(excludeFile(repository)) ?? "");
}

export function excludeHarnessFolder(context: Context, repository: Repository): void {
  if (isExcluded(repository)) return;
  const text = readText(excludeFile(repository));
  const appended = `${text && !text.endsWith("\n") ? "\n" : ""}.harness\n`;
  note(context, { exclude: { appended, created: text === null } });
  makeFolder(join(repository.commonDir, "info"));
  appendFileSync(excludeFile(repository), appended);
}

export function needsWorktreeConfig(settings: Setting[]): boolean {
  return !hasWorktreeConfig(settings) || mainOnlySettings(settings).length > 0;
}

/** Call under the repository lock. */
export async function turnOnWorktreeConfig(context: Context, repository: Repository): Promise<void> {
  const [settings] = await Promise.all([readSettings(repository), requireRecentGit(repository)]);
  if (!needsWorktreeConfig(settings)) return;
  const moved = mainOnlySettings(settings);
  if (!hasWorktreeConfig(settings)) note(context, { worktreeConfig: { moved } });
  await enableWorktreeConfig(repository, moved);
}

export async function revertInstallation(context: Context, repository: Repository): Promise<void> {
  const { exclude, worktreeConfig } = readInstallation(context);
  const text = readText(excludeFile(repository));
  if (exclude && text !== null) {
    const rest = text.endsWith(exclude.appended)
      ? text.slice(0, -exclude.appended.length)
      : text.replace(/^\.harness\n/m, "");
    if (rest === "" && exclude.created) removeTree(excludeFile(repository));
    else writeFileSync(excludeFile(repository), rest);
  }
  if (!worktreeConfig) return;
  const settingsIn = (gitDir: string): number =>
    readText(join(gitDir, "config.worktree"))?.match(/^\s*[\w-]+\s*=/gm)?.length ?? 0;
  const settingCount = checkoutGitDirs(repository).reduce((total, gitDir) => total + settingsIn(gitDir), 0);
  if (settingCount <= worktreeConfig.moved.length) return disableWorktreeConfig(repository, worktreeConfig.moved);
  context.notify({ level: "info", message: "extensions.worktreeConfig stays on: your own checkouts now use it." });
}
