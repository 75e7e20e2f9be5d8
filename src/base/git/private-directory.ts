import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { isAccessible, listFolder, unlessMissing } from "../system/files.ts";
import { entriesOf, entriesUnder, stampOf } from "../system/untrusted-files.ts";
import { formatConfig } from "./config.ts";
import type { ConfigEntry } from "./environment.ts";
import { copyFilterKeys } from "./filter-keys.ts";
import { copyIndex } from "./index-file.ts";
import type { RefListing } from "./mirror.ts";

/** The refs that a private directory gets a copy of. The stash is not among them. */
export const isShared = (ref: string): boolean => /^refs\/(heads|tags|remotes|notes)\//.test(ref);

/** Settings that describe how a git directory is laid out, or that have been expanded already. */
const LAYOUT_SETTING =
  /^(core\.(repositoryformatversion|bare|fsmonitor)|extensions\.(?!partialclone)\w+|include\.path|includeif\..*|lfs\.storage)$/;

export function formatSettings(idLength: number): ConfigEntry[] {
  const hash: ConfigEntry[] = idLength === 64 ? [["extensions.objectformat", "sha256"]] : [];
  return [["core.repositoryformatversion", String(hash.length)], ["core.bare", "false"], ...hash];
}

function write(path: string, text: string, encoding: BufferEncoding = "utf8"): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, encoding);
}

export function createEmptyDirectory(path: string, config: string): void {
  for (const folder of ["refs/heads", "objects/pack"]) mkdirSync(join(path, folder), { recursive: true });
  write(join(path, "config"), config);
  write(join(path, "HEAD"), "ref: refs/heads/main\n");
}

export interface Original {
  gitDir: string;
  commonDir: string;
  listing: RefListing;
  settings: ConfigEntry[];
  /** Where its object store will be found. */
  objects: string;
  /** A config file that has the last word. */
  include: string | null;
}

/** Writes a whole git directory that borrows the original's objects. It runs no git, because a launch waits for it. */
export function createPrivateDirectory(path: string, original: Original): void {
  const { gitDir, commonDir, listing, include } = original;
  const settings = original.settings.filter(([key]) => !LAYOUT_SETTING.test(key));
  const config = formatConfig([...formatSettings(listing.head.commit?.length ?? 40), ...settings]);
  createEmptyDirectory(path, config + formatConfig(include === null ? [] : [["include.path", include]]));
  write(join(path, "objects/info/alternates"), `${original.objects}\n`);
  const packed = [...listing.refs].filter(([ref]) => isShared(ref)).map(([ref, id]) => `${id} ${ref}\n`);
  write(join(path, "packed-refs"), packed.join(""), "latin1");
  for (const [ref, target] of listing.symbolic) if (isShared(ref)) write(join(path, ref), `ref: ${target}\n`, "latin1");
  const { ref, commit } = listing.head;
  if (commit !== null) write(join(path, "HEAD"), ref === null ? `${commit}\n` : `ref: ${ref}\n`, "latin1");

  mkdirSync(join(path, "info"));
  const copy = (folder: string, name: string): unknown =>
    unlessMissing(() => copyFileSync(join(folder, name), join(path, name)));
  for (const name of ["shallow", "info/exclude", "info/attributes"]) copy(commonDir, name);
  for (const name of listFolder(gitDir).filter((entry) => entry.startsWith("sharedindex."))) copy(gitDir, name);
  copy(gitDir, "info/sparse-checkout");
  copyFilterKeys(gitDir, path);
  copyIndex(join(gitDir, "index"), join(path, "index"));
}

/** The git directories of its submodules at any depth, relative to it. */
export function submoduleDirectories(gitDir: string): string[] {
  const search = (folder: string): string[] =>
    entriesOf(folder)
      .filter(({ kind }) => kind === "folder")
      .flatMap(({ path }) => (stampOf(join(path, "HEAD")) ? [path, ...search(join(path, "modules"))] : search(path)));
  return search(join(gitDir, "modules")).map((path) => relative(gitDir, path));
}

/** Changes whenever HEAD or a ref in a `watched` folder does. Git renames a ref into place, which touches the ref's folder. */
export function refsStamp(gitDir: string, commonDir: string, branch: string | null, watched: string[]): string {
  const roots = watched.map((name) => join(commonDir, name));
  const folders = roots.flatMap(entriesUnder).flatMap(({ path, kind }) => (kind === "folder" ? path : []));
  const shared = ["packed-refs", "refs/stash", "reftable", branch ?? "HEAD"].map((name) => join(commonDir, name));
  const own = ["HEAD", "MERGE_HEAD", "reftable"].map((name) => join(gitDir, name));
  return [...own, ...shared, ...roots, ...folders].map(stampOf).join();
}

const READ_BY_GIT = /^(HEAD|index|sharedindex\..*|packed-refs|shallow|commondir|refs|objects|logs)$/;
const WRITTEN_BY_US = /^MERGE_(HEAD|MSG|MODE)$/;

/** A symlink, pipe or folder where git expects a file, which could send it elsewhere or keep it waiting. */
export function findOddFile(gitDir: string): string | undefined {
  const read = entriesOf(gitDir).filter(({ path }) => READ_BY_GIT.test(relative(gitDir, path)));
  const written = entriesOf(gitDir).filter(({ path }) => WRITTEN_BY_US.test(relative(gitDir, path)));
  const odd = [...read, ...read.flatMap(({ path }) => entriesUnder(path))].find(({ kind }) => kind === "other");
  return (odd ?? written.find(({ kind }) => kind === "folder"))?.path;
}

export function isWholeGitDir(gitDir: string): boolean {
  return ["HEAD", "config", "refs", "objects/info/alternates"].every((name) =>
    isAccessible(join(gitDir, name), "read"),
  );
}

/** What a git command that was killed leaves in the way of the next, apart from any that cannot be removed. */
export function leftoverLocks(gitDir: string): string[] {
  const locks = entriesUnder(gitDir).filter(
    ({ path, kind }) => kind !== "folder" && /\.lock$|\/packed-refs\.new$/.test(path),
  );
  return locks.map(({ path }) => path).filter((path) => isAccessible(`${dirname(path)}/.`, "write"));
}
