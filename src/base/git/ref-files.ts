// Reads refs without starting git, where they are plain files. Null always means: ask git.

import { dirname, join, resolve } from "node:path";
import { exists, readText, statOf } from "../system/files.ts";
import { entriesOf, entriesUnder, readPlainBytes, readPlainFile } from "../system/untrusted-files.ts";
import { isObjectId } from "./answers.ts";
import type { Checkout } from "./run.ts";

export function commonDirOf({ gitDir, env }: Checkout): string {
  return env.GIT_COMMON_DIR ?? resolve(gitDir, readText(join(gitDir, "commondir"))?.trim() ?? ".");
}

/** With any other way of storing refs, git makes `refs/heads` a file. */
function refsRoot(at: Checkout): string | null {
  const root = commonDirOf(at);
  return at.env.GIT_REFERENCE_BACKEND === undefined && statOf(join(root, "refs/heads"))?.isDirectory() ? root : null;
}

function idIn(file: string): string | null {
  const id = readPlainFile(file)?.trimEnd() ?? "";
  return isObjectId(id) ? id : null;
}

export function headInFiles(at: Checkout): { commit: string; ref: string | null } | null {
  const root = refsRoot(at);
  if (root === null) return null;
  const head = join(at.gitDir, "HEAD");
  const ref = readPlainFile(head)?.match(/^ref: (refs\/heads(?:\/\w[\w-]*(?:\.\d+)*)+)\n$/)?.[1] ?? null;
  const commit = idIn(ref === null ? head : join(root, ref));
  return commit === null ? null : { commit, ref };
}

/** The refs whose names begin with this text, in git's order. */
export function refsInFiles(at: Checkout, beginning: string): Map<string, string> | null {
  const root = refsRoot(at);
  if (root === null) return null;
  const start = join(root, beginning);
  const files = entriesOf(beginning.endsWith("/") ? start.slice(0, -1) : dirname(start))
    .filter(({ path }) => path.startsWith(start))
    .flatMap((entry) => [entry, ...entriesUnder(entry.path)])
    .flatMap(({ path, kind }) => (kind === "folder" ? [] : path));
  const refs = new Map<string, string>();
  for (const file of files.sort()) {
    const [ref, id] = [beginning + file.slice(start.length), idIn(file)];
    if (id === null || !/^[\w/-]+$/.test(ref)) return null;
    refs.set(ref, id);
  }
  // Last, since git packs a ref before it removes the ref's own file.
  const packed = join(root, "packed-refs");
  return !exists(packed) || readPlainBytes(packed)?.includes(` ${beginning}`) === false ? refs : null;
}

export function mayHaveStash(at: Checkout): boolean {
  const root = refsRoot(at);
  return root === null || exists(join(root, "logs/refs/stash"));
}

export function headLogMayHave(at: Checkout, text: string): boolean {
  return refsRoot(at) === null || readPlainBytes(join(at.gitDir, "logs/HEAD"))?.includes(text) !== false;
}
