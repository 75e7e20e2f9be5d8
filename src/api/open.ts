import { realpathSync } from "node:fs";
import { basename, relative } from "node:path";
import * as v from "valibot";
import { withoutGitLocation } from "../base/git/environment.ts";
import { findRepository, type Repository } from "../base/git/repository.ts";
import { HarnessError } from "../base/model/error.ts";
import type { Notice } from "../base/model/event.ts";
import { isWithin } from "../base/model/path.ts";
import type { Env } from "../base/model/session.ts";
import { statOf, unlessMissing } from "../base/system/files.ts";
import type { Context, Services } from "../core/context/context.ts";
import { withoutGuard } from "../core/guard/git/install.ts";
import { layoutFor, recordBackup } from "../core/store/layout.ts";
import { mayNeedMigration } from "../core/store/records.ts";
import { readStateFile } from "../core/store/state-file.ts";
import { baseOfSessionFolder } from "../core/store/trash.ts";
import { recoverRuns } from "../upkeep/recovery/abandoned.ts";

const SESSION_VARIABLES =
  /^GZ_IA_(SESSION|WORKTREE|BASE|PORT(_\w+)?|DATA|PREVIEW|RUN|SOCKET|NODE|HOOK|WORKER|OPERATION)$/;

/** Each loads on first use, as few commands need it. */
const services: Services = {
  recoverEntry: async (...args) => (await import("../upkeep/recovery/recover-entry.ts")).recoverEntry(...args),
  recoverRuns,
  trainOf: async (context, ids) => (await import("../run/train/train.ts")).train(context, { ids }),
  callTool: async (...args) => (await import("./mcp-tools.ts")).callToolFor(...args),
};

export async function openContext(folder: string, callerEnv: Env, notify: (notice: Notice) => void): Promise<Context> {
  const dir = unlessMissing(() => realpathSync.native(folder));
  if (dir === null || !statOf(dir)?.isDirectory()) {
    const message = folder === "." ? "The current folder has been removed." : `${folder} is not a folder.`;
    throw new HarnessError("usage", message, ["Go to your project, or name it with --dir."]);
  }
  const unguarded = Object.entries(withoutGitLocation(withoutGuard(callerEnv)));
  const env = Object.fromEntries(unguarded.filter(([name]) => !SESSION_VARIABLES.test(name)));
  const repository = await findBase(outsideAnySession(dir, callerEnv), env);
  const layout = repository
    ? layoutFor(repository.workTree, repository.commonDir, relative(repository.commonDir, repository.gitDir))
    : layoutFor(dir, null);
  if (mayNeedMigration(layout)) await (await import("../core/store/migrate.ts")).migrate(layout);
  return { dir, env, callerEnv, repository, layout, services, notify };
}

/** Goes by the path, because a worktree's `.git` file is the agent's to break, and is wrong after a move. */
function outsideAnySession(dir: string, { GZ_IA_WORKTREE, GZ_IA_BASE }: Env): string {
  const base = baseOfSessionFolder(dir);
  if (base) return base;
  const around = dir.match(/^(.*)\/\.harness\/worktrees\/[0-9a-f]{8}(\/|$)/)?.[1];
  return around ?? (GZ_IA_WORKTREE && GZ_IA_BASE && isWithin(GZ_IA_WORKTREE, dir) ? GZ_IA_BASE : dir);
}

async function findBase(dir: string, env: Env): Promise<Repository | null> {
  const found = await findRepository(dir, env);
  if (found === null || found.gitDir === found.commonDir) return found;
  const session = readStateFile(
    recordBackup(layoutFor(dir, found.commonDir), basename(found.gitDir)),
    v.object({ basePath: v.string() }),
  );
  return session && statOf(session.basePath) ? findRepository(session.basePath, env) : found;
}
