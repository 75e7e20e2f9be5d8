import { existsSync, readFileSync, readlinkSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { isWithin } from "../../../../base/model/path.ts";
import { listFolder, statOf } from "../../../../base/system/files.ts";
import { type Move, realPathOf } from "../../../../core/context/inherited/checkout-paths.ts";

const NOT_SOURCES = new Set([".git", ".harness", ".gz-ia", "node_modules", "__pycache__"]);

/** Compares the worktree's files with the base's, which the build was made from. Paths start at their roots. */
export class Sources {
  readonly #move: Move;
  readonly #known = new Map<string, boolean>();

  constructor(move: Move) {
    this.#move = move;
  }

  /** A file that equals the base's is also given the base's mtime, so that Cargo judges it as it would there. */
  areSame(path: string): boolean {
    const answer = this.#known.get(path) ?? this.#compare(path);
    this.#known.set(path, answer);
    return answer;
  }

  #compare(path: string): boolean {
    const { base, worktree } = this.#move;
    const [theirs, ours] = [realPathOf(join(base, path)), realPathOf(join(worktree, path))];
    if (theirs === null || ours === null) return false;
    if (!isWithin(worktree, ours)) return theirs === ours && !isWithin(base, ours);
    const [their, our] = [statSync(theirs), statSync(ours)];
    const isSame =
      their.isDirectory() && our.isDirectory()
        ? [...new Set([...listFolder(theirs), ...listFolder(ours)])].every((name) => this.#compareEntry(path, name))
        : their.isFile() && our.isFile() && their.size === our.size && readFileSync(theirs).equals(readFileSync(ours));
    // The time is read last: a file that the base changes meanwhile is then newer than the build.
    if (isSame) utimesSync(ours, our.atime, statSync(theirs).mtimeMs / 1000);
    return isSame;
  }

  #compareEntry(folder: string, name: string): boolean {
    const path = join(folder, name);
    const [theirs, ours] = [join(this.#move.base, path), join(this.#move.worktree, path)];
    const isBuilt = ["CACHEDIR.TAG", ".rustc_info.json", "pyvenv.cfg"].some((tag) => existsSync(join(theirs, tag)));
    if (NOT_SOURCES.has(name) || isBuilt) return true;
    // A link to a folder could lead in a circle.
    const isLinked = [theirs, ours].map((side) => statOf(side)?.isSymbolicLink() && existsSync(`${side}/`));
    if (!isLinked.some(Boolean)) return this.areSame(path);
    return isLinked.every(Boolean) && readlinkSync(theirs) === readlinkSync(ours);
  }
}
