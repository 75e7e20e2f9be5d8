// A sibling is a file or folder beside the base checkout that the project names by a relative path, such as `../shared`.
// A link beside the worktrees makes the same path work in a session. The links are listed in a file among the
// worktrees, since that folder may hold links of the user's too.

import { readlinkSync, symlinkSync, unlinkSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import * as v from "valibot";
import { exists, parseJson, readText, removeTree, statOf, writeJson } from "../../base/system/files.ts";

export interface SiblingLink {
  link: string;
  target: string;
}

export const SIBLINGS_FILE = ".siblings.json";
const listSchema = v.fallback(v.array(v.string()), []);

/** `folder` holds the worktrees. */
export function siblingLinks(folder: string): SiblingLink[] {
  return v
    .parse(listSchema, parseJson(readText(join(folder, SIBLINGS_FILE)) ?? ""))
    .map((path) => resolve(folder, path))
    .flatMap((link) => (statOf(link)?.isSymbolicLink() ? { link, target: readlinkSync(link) } : []));
}

/** Call under the repository lock. False if something that gz-ia did not make is in the link's place. */
export function addSiblingLink(folder: string, { link, target }: SiblingLink): boolean {
  const others = siblingLinks(folder);
  const earlier = others.find((other) => other.link === link);
  if (earlier?.target === target) return true;
  // A link that leads elsewhere may be serving another repository, whose worktrees are in the same folder.
  if (earlier ? exists(earlier.target) : exists(link)) return false;
  if (earlier) unlinkSync(link);
  const links = new Set([...others.map((other) => other.link), link]);
  writeJson(
    join(folder, SIBLINGS_FILE),
    [...links].map((path) => relative(folder, path)),
  );
  symlinkSync(target, link);
  return true;
}

export function removeSiblingLinks(folder: string): void {
  for (const { link } of siblingLinks(folder)) unlinkSync(link);
  removeTree(join(folder, SIBLINGS_FILE));
}
