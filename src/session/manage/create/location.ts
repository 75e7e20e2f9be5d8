import { mkdtempSync, realpathSync, rmdirSync } from "node:fs";
import { join, relative } from "node:path";
import { ignoredAmong } from "../../../base/git/ignore-rules.ts";
import type { Config } from "../../../base/model/config.ts";
import { HarnessError } from "../../../base/model/error.ts";
import { isWithin } from "../../../base/model/path.ts";
import { nearestExisting } from "../../../base/system/files.ts";
import { type Context, requireRepository } from "../../../core/context/context.ts";
import { outsideFolder } from "../../../core/store/outside.ts";

/** Only trying tells: root has the permission to write in /proc, and still cannot. */
function canMakeFolderIn(parent: string): boolean {
  try {
    rmdirSync(mkdtempSync(join(parent, ".gz-ia-")));
    return true;
  } catch {
    return false;
  }
}

/** Refuses a `worktrees` folder that cannot be made, or whose sessions would show in the developer's `git status`. */
async function checkWorktreesFolder(context: Context, folder: string): Promise<void> {
  const { layout } = context;
  const repository = requireRepository(context);
  const refuse = (why: string, fix: string): never => {
    throw new HarnessError("bad-config", `\`worktrees\` is ${folder}, ${why}.`, [fix]);
  };
  const elsewhere = 'Name another folder in the config, such as: worktrees = "~/worktrees/{repo}"';
  const nearest = nearestExisting(folder);
  const real = join(realpathSync.native(nearest), relative(nearest, folder));
  if (isWithin(layout.harness, real)) return;
  if (isWithin(repository.commonDir, real) || real === layout.base) refuse("which is the repository's own", elsewhere);
  if (!canMakeFolderIn(nearest)) refuse(`and ${nearest} is not a folder that you can write to`, elsewhere);
  const inBase = relative(layout.base, real);
  if (isWithin(layout.base, real) && (await ignoredAmong(repository, [`${inBase}/any`])).length === 0)
    refuse("which is in your checkout and is not ignored", `Add /${inBase}/ to .gitignore or .git/info/exclude.`);
}

/** The folder that gets a new worktree. A check's never lies under the base, whatever the config says. */
export async function worktreesFolder(
  context: Context,
  config: Config,
  { isConfined, isTemporary }: { isConfined: boolean; isTemporary: boolean },
): Promise<string> {
  const { layout, env } = context;
  const folder = isConfined ? config.sandboxedWorktrees : config.worktrees;
  if (folder === null || (isTemporary && isWithin(layout.base, folder)))
    return join(outsideFolder(layout, env), "worktrees");
  await checkWorktreesFolder(context, folder);
  return folder;
}
