import { join, resolve } from "node:path";
import { gitVersion, lastValue, readSettings, type Setting } from "../../base/git/config.ts";
import { sessionCheckout } from "../../base/git/repository.ts";
import { linkWorktree } from "../../base/git/worktrees.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { exists } from "../../base/system/files.ts";
import { isExecutable } from "../../base/system/spawn.ts";
import { installGuard, projectHooksOf } from "../guard/git/install.ts";
import { filtersFromBase, guardSettings } from "../guard/git/settings.ts";
import { eventsFile, guardFolder, type Layout } from "../store/layout.ts";
import { type Context, requireRepository } from "./context.ts";
import { excludeHarnessFolder, needsWorktreeConfig, turnOnWorktreeConfig } from "./installation.ts";
import { withRepositoryLock } from "./locks.ts";
import { secureSurroundings } from "./surroundings.ts";

/** The project's own hooks folder: absolute, or relative to a checkout. */
export function projectHooksFolder(context: Context, settings: Setting[]): string {
  const configured = lastValue(settings, "core.hookspath");
  return (
    configured?.replace(/^~(?=\/|$)/, context.env.HOME ?? "~") ?? join(requireRepository(context).commonDir, "hooks")
  );
}

/** Installs the session's git guard, or repairs it. `settings` are the base checkout's. */
export async function ensureGuard(context: Context, record: SessionRecord, known?: Setting[]): Promise<void> {
  const { layout } = context;
  const repository = requireRepository(context);
  const settings = known ?? (await readSettings(repository));
  excludeHarnessFolder(context, repository);
  if (needsWorktreeConfig(settings)) await withRepositoryLock(context, () => turnOnWorktreeConfig(context, repository));
  const checkout = sessionCheckout(repository, record);
  const folder = guardFolder(layout, record.id);
  const canResetLists =
    settings.some(({ key }) => key.endsWith(".pushurl")) && (await gitVersion(repository)).atLeast(46);
  const site = {
    id: record.id,
    folder,
    gitDir: checkout.gitDir,
    base: layout.base,
    eventsFile: eventsFile(layout, record.id),
    projectHooks: projectHooksFolder(context, settings),
  };
  linkWorktree(checkout);
  secureSurroundings(context, record.path);
  const guard = guardSettings(folder, settings, canResetLists);
  if (record.sandboxed || record.runner) guard.worktreeOnly.push(...filtersFromBase(settings, record.id, layout.base));
  installGuard(site, guard);
}

/** Whether the guard would find a hook of the project's to chain to. */
export function hasProjectHook(layout: Layout, session: { id: string; path: string }, name: string): boolean {
  const folder = projectHooksOf(guardFolder(layout, session.id)) ?? "";
  const inWorktree = resolve(session.path, folder);
  return isExecutable(join(exists(inWorktree) ? inWorktree : resolve(layout.base, folder), name));
}
