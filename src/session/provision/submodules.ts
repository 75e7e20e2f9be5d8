import { join } from "node:path";
import type { Checkout } from "../../base/git/run.ts";
import { gitDirOf, listGitlinks } from "../../base/git/submodule-changes.ts";
import { cloneSubmodule } from "../../base/git/submodule-clone.ts";
import { exists, statOf } from "../../base/system/files.ts";
import type { Context } from "../../core/context/context.ts";

/** Fills each empty submodule that is filled in `base`, a checkout of the same project, at any depth. */
export async function fillSubmodules(context: Context, base: string, session: Checkout): Promise<void> {
  if (!exists(join(session.workTree, ".gitmodules"))) return;
  for (const { path, commit } of await listGitlinks(session)) {
    const source = join(base, path);
    const target = join(session.workTree, path);
    const gitDir = gitDirOf(source);
    // A sparse checkout has no folder for a submodule that it leaves out.
    if (gitDir === null || !statOf(target)?.isDirectory() || exists(join(target, ".git"))) continue;
    context.notify({ level: "progress", message: `Checking out the submodule ${path}` });
    await fillSubmodules(
      context,
      source,
      await cloneSubmodule({ gitDir, workTree: source, env: session.env }, target, commit),
    );
  }
}
