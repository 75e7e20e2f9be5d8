import { dirname, join } from "node:path";
import { sessionCheckout } from "../../../base/git/repository.ts";
import { toHarnessError } from "../../../base/model/error.ts";
import type { SessionRecord } from "../../../base/model/record.ts";
import { exists, moveIfPresent, removeTree, statOf } from "../../../base/system/files.ts";
import { type Context, requireRepository, warnOf } from "../../../core/context/context.ts";
import { stateFolder } from "../../../core/store/layout.ts";
import { hasRoomFor } from "../copy.ts";
import type { Build } from "./find.ts";
import { type Mirror, updateMirror } from "./mirror.ts";

export interface Builds {
  found: Build[];
  /** The mirrors that somebody has kept, by path. They may be out of date, and are used up. */
  ready: Map<string, Mirror>;
}

/** On the worktree's file system, but not in it: a copy that a crash left unadapted would use the base's code. */
function stagingFolder({ layout }: Context, { id, path }: SessionRecord): string {
  const isNear = statOf(path)?.dev === statOf(layout.home)?.dev;
  return isNear ? join(stateFolder(layout, id), "build") : join(dirname(path), `.${id}-build`);
}

/** Gives the worktree each build folder that it lacks, and returns their paths. A failure only leaves a build cold. */
export async function installBuilds(
  context: Context,
  record: SessionRecord,
  { found, ready }: Builds,
): Promise<string[]> {
  const { base } = context.layout;
  const worktree = record.path;
  const checkout = sessionCheckout(requireRepository(context), record);
  const installed: string[] = [];
  for (const build of found) {
    const { path, kind } = build;
    if (exists(join(worktree, path)) || !hasRoomFor(worktree, path)) continue;
    const mirror = ready.get(path) ?? { folder: stagingFolder(context, record), takenAt: 0 };
    if (!ready.has(path)) context.notify({ level: "progress", message: `Copying ${path}` });
    try {
      await updateMirror(base, build, mirror, context.env);
      await kind.adapt({ base, worktree, path, copy: mirror.folder, checkout });
      moveIfPresent(mirror.folder, join(worktree, path));
      installed.push(path);
    } catch (error) {
      removeTree(mirror.folder);
      warnOf(context, {
        message: `The session starts without ${path}: ${toHarnessError(error).message}`,
        hints: ['Make it anew there. To copy no builds, set `builds = "none"`.'],
      });
    }
  }
  return installed;
}
