// A CMake build folder cannot be moved, so a check builds in a new one and ccache fills it. Only a check of the
// developer's own commit adds to the cache, as a session's code could put anything there.

import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readHead } from "../../base/git/refs.ts";
import type { Config } from "../../base/model/config.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { exists, listFolder, makeFolder, randomId, removeTree, statOf } from "../../base/system/files.ts";
import { findProgram } from "../../base/system/spawn.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { copyEntries } from "../provision/copy.ts";

const FOLDER = ".gz-ia-ccache";

const PRELUDE = `if command -v ccache >/dev/null; then
  export CCACHE_DIR="$PWD/${FOLDER}" CCACHE_BASEDIR="$PWD" CCACHE_NOHASHDIR=1 CCACHE_MAXSIZE=1G CCACHE_TEMPDIR=/tmp
  export CMAKE_C_COMPILER_LAUNCHER=ccache CMAKE_CXX_COMPILER_LAUNCHER=ccache
fi`;

export interface CompilerCache {
  /** Shell code that the check must start with. */
  prelude: string;
  /** The check is of the developer's own commit. */
  isTrusted: boolean;
  /** Keeps what the check has compiled, for later checks. */
  keep(): Promise<void>;
}

/** Copies the cache into a check's checkout. Null if the project has no use for one, or none is ready. */
export async function lendCompilerCache(
  context: Context,
  { path }: SessionRecord,
  config: Config,
  tree: string,
): Promise<CompilerCache | null> {
  const { env, layout } = context;
  const [kept, lent] = [join(layout.home, "ccache"), join(path, FOLDER)];
  const isWanted = config.builds === "copy" && exists(join(path, "CMakeLists.txt")) && !exists(lent);
  if (!isWanted || env.CMAKE_C_COMPILER_LAUNCHER || env.CMAKE_CXX_COMPILER_LAUNCHER || !findProgram("ccache", env))
    return null;
  const isTrusted = (await readHead(requireRepository(context)))?.tree === tree;
  if (!isTrusted && !exists(kept)) return null;

  // Another check may replace the cache meanwhile. ccache checks each entry, so a part of a cache is only slower.
  const copy = async (from: string, to: string): Promise<void> => {
    makeFolder(to);
    await copyEntries(from, to, env, listFolder(from)).catch(() => {});
  };
  await copy(kept, lent);
  writeFileSync(join(lent, ".gitignore"), "*\n");
  const keep = async (): Promise<void> => {
    if (!isTrusted || !statOf(lent)?.isDirectory()) return;
    const draft = `${kept}.${randomId()}.tmp`;
    await copy(lent, draft);
    removeTree(kept);
    if (exists(kept)) removeTree(draft);
    else renameSync(draft, kept);
  };
  return { prelude: PRELUDE, isTrusted, keep };
}
