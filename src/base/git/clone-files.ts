// On a file system that clones files, a checkout shares its blocks with the base's. Git then hashes each clone, so
// nothing is assumed of what the base holds.

import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { exists, readText, removeTree, statOf } from "../system/files.ts";
import { isOn, lastValue, type Setting } from "./config.ts";
import { indexOf, resetIndex, withScratchIndex } from "./index-file.ts";
import type { Repository } from "./repository.ts";
import { type Checkout, git, gitFields, type OnProgress, type RawPath, rawInput, rawLocation } from "./run.ts";
import { listIndex } from "./status.ts";

/** Some 500 files. Fewer are written faster than they are chosen. */
const SMALL_INDEX_BYTES = 40_000;
/** Git writes the whole index for each batch. */
const BATCHES = 8;
const SMALLEST_BATCH = 400;
const CLONE = fs.constants.COPYFILE_FICLONE_FORCE | fs.constants.COPYFILE_EXCL;
const CONVERSIONS = ["filter", "ident", "working-tree-encoding", "eol"];
/** The settings under which git hashes a file byte for byte, into an index that stands alone. */
const AS_BYTES = ["attributesFile=/dev/null", "autocrlf=false", "splitIndex=false", "ignoreStat=false"].flatMap(
  (setting) => ["-c", `core.${setting}`],
);

async function tryToClone(source: fs.PathLike, target: fs.PathLike): Promise<boolean> {
  return (await fs.promises.copyFile(source, target, CLONE).catch(() => null)) !== null;
}

async function isWorthCloning(base: Repository, at: Checkout, settings: Setting[]): Promise<boolean> {
  const isShapedOtherwise =
    isOn(settings, "core.autocrlf") ||
    isOn(settings, "core.sparsecheckout") ||
    lastValue(settings, "core.eol") === "crlf" ||
    Boolean(lastValue(settings, "attr.tree") ?? at.env.GIT_ATTR_SOURCE) ||
    Boolean(readText(join(base.commonDir, "info/attributes")));
  if (isShapedOtherwise || exists(indexOf(at)) || (statOf(indexOf(base))?.size ?? 0) < SMALL_INDEX_BYTES) return false;
  const probe = join(at.workTree, ".gz-ia-clone");
  const canClone = await tryToClone(join(base.gitDir, "HEAD"), probe);
  removeTree(probe);
  return canClone;
}

/** The commit's plain files that a checkout writes just as they are stored, with the mode that it gives each. */
function unconvertedFiles(at: Checkout, commit: string): Promise<Map<RawPath, number>> {
  return withScratchIndex(at, null, async (scratch) => {
    await resetIndex(scratch, commit);
    const files = new Map<RawPath, number>();
    const umask = process.umask();
    for (const { path, mode } of await listIndex(scratch, "100")) {
      // With no attributes in place, git hashes the clones byte for byte.
      if (path.toLowerCase().endsWith(".gitattributes")) continue;
      files.set(path, fs.constants.S_IFREG | ((mode === "100755" ? 0o777 : 0o666) & ~umask));
    }
    const input = rawInput([...files.keys()]);
    const answers = await gitFields(scratch, ["check-attr", "--cached", "--all", "-z", "--stdin"], { input });
    for (let first = 0; first < answers.length; first += 3) {
      const [path, name = "", value = ""] = answers.slice(first, first + 3);
      if (CONVERSIONS.includes(name) && value !== "unset" && !(name === "eol" && value === "lf"))
        files.delete(path as RawPath);
    }
    return files;
  });
}

/** Puts clones of the base's files into an empty checkout, and into its index, for `checkOut` to keep or replace. */
export async function cloneFiles(
  base: Repository,
  at: Checkout,
  settings: Setting[],
  commit: string,
  onProgress: OnProgress,
): Promise<void> {
  if (!(await isWorthCloning(base, at, settings))) return;
  const { uid, gid } = fs.statSync(at.workTree);
  const folders = new Set<string>();
  const clone = async ([path, mode]: [RawPath, number]): Promise<RawPath[]> => {
    const [source, target] = [rawLocation(base.workTree, path), rawLocation(at.workTree, path)];
    // A clone takes its source's mode, and may take its owner and times too.
    const stats = fs.existsSync(source) ? statOf(source) : null;
    if (stats?.mode !== mode || stats.uid !== uid || stats.gid !== gid) return [];
    const folder = dirname(path) as RawPath;
    if (!folders.has(folder)) fs.mkdirSync(rawLocation(at.workTree, folder), { recursive: true });
    folders.add(folder);
    if (!(await tryToClone(source, target))) return [];
    fs.utimesSync(target, new Date(), new Date());
    return [path];
  };
  const args = [...AS_BYTES, "update-index", "--add", "--info-only", "-z", "--stdin"];
  const files = [...(await unconvertedFiles(at, commit))];
  const size = Math.max(SMALLEST_BATCH, Math.ceil(files.length / BATCHES));
  // Git hashes each batch while the next is cloned. All of it must have ended before a failure is rolled back.
  let unhashed: RawPath[] = [];
  for (let first = 0; first < files.length || unhashed.length > 0; first += size) {
    const hashing =
      unhashed.length === 0 ? null : git(at, args, { input: rawInput(unhashed), env: { GIT_ATTR_NOSYSTEM: "1" } });
    const work = [hashing?.then(() => []) ?? [], ...files.slice(first, first + size).map(clone)];
    await Promise.allSettled(work);
    unhashed = (await Promise.all(work)).flat();
    onProgress(Math.min(100, Math.floor((100 * first) / files.length)));
  }
}
