import { lstatSync, readlinkSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { orNull } from "../../../base/model/error.ts";
import { UNKNOWN } from "./scope.ts";

const MAX_LINKS = 40;
const MAX_PATH = 4096;

/** Where each path seen so far links to, or null for one that is no symlink. A command's own `ln -s` adds to it. */
export type Links = Map<string, string | null>;

/**
 * Follows an absolute path as the kernel would, so `link/..` is the parent of the link's target. Unlike `realpath`
 * it accepts files that do not exist yet and dangling links. Null when the path leads nowhere that can be known.
 */
export function realPath(path: string, links: Links, followLast = true): string | null {
  const pending = path.split("/").reverse();
  let current = "/";
  let followed = 0;
  for (let name = pending.pop(); name !== undefined; name = pending.pop()) {
    if (name === ".." && current.includes(UNKNOWN)) return null;
    const next = name === ".." ? dirname(current) : join(current, name);
    if (next.length > MAX_PATH) return null;
    // Where /dev/stdout leads. These are the agent's descriptors, and from here they would be taken for gz-ia's.
    if (next === "/dev/fd" || next === "/proc/self") return null;
    const target = followLast || pending.length > 0 ? linkTarget(next, links) : null;
    if (target === null) {
      current = next;
      continue;
    }
    if (++followed > MAX_LINKS || target.startsWith(UNKNOWN)) return null;
    if (isAbsolute(target)) current = "/";
    pending.push(...target.split("/").reverse());
  }
  return current;
}

/** Null for what is no link, or cannot be reached, in which case the agent cannot write through it either. */
function linkTarget(path: string, links: Links): string | null {
  const target = links.has(path) ? (links.get(path) ?? null) : orNull(() => readlinkSync(path));
  links.set(path, target);
  return target;
}

const MAX_WILDCARDS = 4;

/** The path that a shell pattern would name if it matched `target` wherever it can: `/sr*` towards `/srv/app` is `/srv`. */
export function globTowards(pattern: string, target: string): string {
  const names = target.split("/");
  const parts = pattern.split("/");
  const split = parts.findIndex((part, index) => !matchesName(part, names[index]));
  const shared = split === -1 ? parts.length : split;
  return [...names.slice(0, shared), ...parts.slice(shared)].join("/");
}

function matchesName(pattern: string, name: string | undefined): boolean {
  if (name === undefined || pattern === name) return pattern === name;
  if (name.startsWith(".") && !pattern.startsWith(".")) return false;
  if (pattern.split("*").length > MAX_WILDCARDS + 1) return false;
  const source = pattern.replace(/\[[^\]]{1,64}\]|[^\w]/g, (token) => {
    if (token === "*") return ".*";
    return token === "?" || token.length > 1 ? "." : `\\${token}`;
  });
  return new RegExp(`^${source}$`).test(name);
}

/** Whether the disk takes `.GIT` for `.git`, as a Mac's does unless it was formatted otherwise. */
export function ignoresCase(worktree: string): boolean {
  const [lower, upper] = [".git", ".GIT"].map((name) => lstatSync(join(worktree, name), { throwIfNoEntry: false }));
  return lower !== undefined && lower.ino === upper?.ino;
}

/** Such a disk also takes a letter with its accent for the two written apart. */
const fold = (name: string): string => name.normalize("NFD").toLowerCase();

/** Spells as much of `path` as leads towards one of the `known` paths the way that one does. */
export function respell(path: string, known: string[]): string {
  const names = path.split("/");
  const folded = names.map(fold);
  let shared: string[] = [];
  for (const other of known.map((each) => each.split("/"))) {
    const split = other.findIndex((name, index) => fold(name) !== folded[index]);
    const common = split === -1 ? other : other.slice(0, split);
    if (common.length > shared.length) shared = common;
  }
  return [...shared, ...names.slice(shared.length)].join("/");
}
