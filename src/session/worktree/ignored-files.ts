import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { type Checkout, fromRaw, type RawPath, toRaw } from "../../base/git/run.ts";
import { ignoredPaths } from "../../base/git/status.ts";
import { foldersAbove } from "../../base/model/path.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { exists, isAccessible, listFolder, statOf } from "../../base/system/files.ts";
import { kindOf } from "../provision/builds/find.ts";

/** Ignored folders that a tool makes again by itself. So is any folder marked with a `CACHEDIR.TAG`, and any build folder. */
export const CACHES = new Set([
  "node_modules",
  "__pycache__",
  ".pytest_cache",
  ".mypy_cache",
  ".ruff_cache",
  ".turbo",
  ".next",
  ".nuxt",
  ".parcel-cache",
  ".gradle",
]);
const CACHE_FILES = /(^|\/)(\.DS_Store|\.eslintcache)$|\.(pyc|tsbuildinfo)$/;

/** `path` ends in a slash if it is a folder. */
export function isCache(root: string, path: string): boolean {
  if (!path.endsWith("/")) return false;
  const folder = join(root, path);
  return CACHES.has(basename(path)) || exists(join(folder, "CACHEDIR.TAG")) || kindOf(folder) !== undefined;
}

const setUpStamp = ({ gitDir }: Checkout): string => join(gitDir, "gz-ia-set-up");

/** Call once the hook and `setup` have run. Whatever is written after this is the session's own. */
export function markSetUp(checkout: Checkout): void {
  writeFileSync(setUpStamp(checkout), "");
}

/** The ignored files and folders in which the session has written anything but caches and copies of the base's files. */
export async function ignoredOutput(
  checkout: Checkout,
  { provisionedAt }: SessionRecord,
  isProvisioned: (path: RawPath) => boolean,
): Promise<string[]> {
  const { workTree } = checkout;
  const since = statOf(setUpStamp(checkout))?.mtimeMs ?? provisionedAt;
  const holdsOutput = (path: string): boolean => {
    const location = join(workTree, path);
    const stats = statOf(location);
    // A name that is not UTF-8 cannot be found again by its text, and counts as output.
    if (stats === null) return true;
    if (!stats.isDirectory()) return stats.ctimeMs > since && !CACHE_FILES.test(path) && !isProvisioned(toRaw(path));
    if (!isAccessible(`${location}/.`, "read")) return stats.ctimeMs > since;
    return !isCache(workTree, `${path}/`) && listFolder(location).some((name) => holdsOutput(`${path}/${name}`));
  };
  const paths = (await ignoredPaths(checkout)).map(fromRaw);
  // Git names the files in a folder that ignores itself, as most caches do, and may name that folder before them.
  const isInCache = (path: string): boolean => foldersAbove(path).some((folder) => isCache(workTree, `${folder}/`));
  return paths
    .filter((path, index) => !path.endsWith("/") || !paths[index + 1]?.startsWith(path))
    .filter((path) => !isInCache(path) && holdsOutput(path.replace(/\/$/, "")));
}
