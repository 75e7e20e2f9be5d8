import { dirname, join, relative } from "node:path";
import { isAccessible } from "../system/files.ts";
import { entriesOf, entriesUnder, stampOf } from "../system/untrusted-files.ts";
import type { RefListing } from "./mirror.ts";

/** The refs that a private directory gets a copy of. The stash is not among them. */
export const isShared = (ref: string): boolean => /^refs\/(heads|tags|remotes|notes)\//.test(ref);

export const sharedRefs = ({ refs }: RefListing): Map<string, string> =>
  new Map([...refs].filter(([ref]) => isShared(ref)));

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
