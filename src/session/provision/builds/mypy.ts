import { dirname, join } from "node:path";
import { trackedFilesAt } from "../../../base/git/index-file.ts";
import { rawLocation } from "../../../base/git/run.ts";
import { listFolder, removeTree, statOf } from "../../../base/system/files.ts";
import { readPlainBytes } from "../../../base/system/untrusted-files.ts";
import type { BuildKind, CopiedBuild } from "./kind.ts";

/** mypy compares each file's hash, unless its size and the second of its last change are the ones in the cache. */
async function adapt({ base, worktree, path, copy, checkout }: CopiedBuild): Promise<void> {
  const signature = (file: Buffer): string =>
    `${statOf(file)?.size} ${Math.floor((statOf(file)?.mtimeMs ?? 0) / 1000)}`;
  const sources = await trackedFilesAt(checkout, dirname(path));
  const wouldBeMistaken = sources.some((source) => {
    if (!/\.pyi?$/.test(source) || !statOf(rawLocation(worktree, source))) return false;
    const [theirs, ours] = [rawLocation(base, source), rawLocation(worktree, source)];
    return (
      signature(theirs) === signature(ours) &&
      !readPlainBytes(ours, Infinity)?.equals(readPlainBytes(theirs, Infinity) ?? Buffer.alloc(0))
    );
  });
  if (!wouldBeMistaken) return;
  for (const version of listFolder(copy).filter((name) => /^\d/.test(name))) removeTree(join(copy, version));
}

export const mypyCache: BuildKind = {
  isOne: (folder) => folder.endsWith("/.mypy_cache"),
  usualNames: [],
  manifests: [],
  variables: [],
  adapt,
};
