import { isAbsolute, join, relative } from "node:path";
import { isWithin } from "../../../base/model/path.ts";
import { globTowards, ignoresCase, type Links, realPath, respell } from "./real-path.ts";
import { type GuardScope, refuse, UNKNOWN } from "./scope.ts";

/**
 * How a program treats a path. `write` follows a final symlink, `replace` acts on the link itself, `recurse` changes
 * whatever lies under the path, and `remove` takes the path away with all that is in it.
 */
export type FileEffect = "write" | "replace" | "recurse" | "remove";

// What git's own messages tell people to edit or remove by hand.
const HAND_EDITED = /^(?:[^/]+\.lock$|[A-Z_]+MSG$|(?:rebase-merge|rebase-apply|sequencer|modules|info)(?:\/|$))/;

/** Tells the session's own ground from everyone else's, by real path. */
export class Territory {
  readonly links: Links = new Map();
  readonly worktree: string;
  readonly gitDir: string;
  readonly base: string;
  readonly ignoresCase: boolean;
  /** The paths that others are compared with. */
  private readonly known: string[] = [];
  private readonly commonDir: string;
  private readonly checkouts: string[];
  private readonly siblings: string[];
  private readonly userConfigs: string[];
  private readonly readOnly: boolean;

  constructor(scope: GuardScope) {
    this.ignoresCase = ignoresCase(scope.worktree);
    const real = (path: string): string => {
      const found = this.locate(path, null) ?? path;
      this.known.push(found);
      return found;
    };
    this.worktree = real(scope.worktree);
    this.known.push(join(this.worktree, ".git"));
    this.gitDir = real(scope.gitDir);
    this.base = real(scope.base);
    this.commonDir = real(scope.commonDir);
    this.checkouts = scope.otherCheckouts.map(real).filter((path) => path !== this.worktree && path !== this.base);
    this.siblings = (scope.siblings ?? []).map(real);
    this.userConfigs = [".gitconfig", ".config/git/config"].map((name) => real(join(scope.home, name)));
    this.readOnly = scope.readOnly;
  }

  /** Null when the path, or the folder that it starts from, is not known. */
  locate(path: string, cwd: string | null, followLast = true): string | null {
    if (path === "" || path.startsWith(UNKNOWN)) return null;
    if (cwd === null && !isAbsolute(path)) return null;
    const real = realPath(isAbsolute(path) ? path : `${cwd}/${path}`, this.links, followLast);
    return real === null ? null : this.spelled(real);
  }

  private spelled(path: string): string {
    return this.ignoresCase ? respell(path, this.known) : path;
  }

  isOwn(path: string): boolean {
    return isWithin(this.worktree, path);
  }

  /** Whose a real path is, in words. Null for the session's own and for what has nothing to do with the repository. */
  ownerOf(path: string): string | null {
    if (this.isOwn(path)) return null;
    if (isWithin(this.commonDir, path)) return "the repository's shared git directory";
    const inBase = isWithin(this.base, path);
    // A folder of checkouts may hold the base too.
    const elsewhere = this.checkouts.some((root) => isWithin(root, path) && !(inBase && isWithin(root, this.base)));
    if (elsewhere) return "another session or checkout";
    return inBase ? "the developer's base checkout" : null;
  }

  /** Refuses `action` on a real path that is someone else's, and points to the worktree's copy of it. */
  keepOut(path: string | null, action: string): void {
    const owner = path === null ? null : this.ownerOf(path);
    if (path === null || owner === null) return;
    const copy = this.copyOf(path);
    const advice = copy === null ? "Work there." : `Use the worktree's copy instead: ${copy}`;
    refuse(`You may not ${action} ${path}: it is in ${owner}. ${this.isolation} ${advice}`);
  }

  get isolation(): string {
    return `You are isolated in your own git worktree, ${this.worktree}.`;
  }

  checkWritable(what: string): void {
    if (this.readOnly) refuse(`This session is read-only, so you may not ${what}. Describe the change instead.`);
  }

  checkChange(path: string, effect: FileEffect): void {
    const gitFile = join(this.worktree, ".git");
    const roots = [this.base, this.commonDir, ...this.checkouts];
    const matches = /[*?[]/.test(path) ? [...roots, gitFile].map((root) => globTowards(path, root)) : [];
    for (const target of new Set([path, ...matches.map((match) => this.spelled(match))])) {
      if (isWithin(this.gitDir, target) && HAND_EDITED.test(relative(this.gitDir, target))) continue;
      this.keepOut(target, effect === "remove" ? "remove" : "change");
      if (target === gitFile || (target === this.worktree && effect === "remove")) {
        refuse(`You may not change or remove ${gitFile}: it ties your worktree to its branch. ${this.isolation}`);
      }
      if (this.userConfigs.includes(target)) {
        refuse(`You may not change ${target}, the developer's git config. Use \`git config --worktree\` instead.`);
      }
      if (!this.isOwn(target) && this.siblings.some((sibling) => isWithin(sibling, target))) {
        refuse(
          `You may not change ${target}: it is the developer's own, and no diff would show the change. ${this.isolation}`,
        );
      }
      if (this.isOwn(target)) this.checkWritable(`change ${target}`);
      else if (effect === "recurse" || effect === "remove") this.checkNotAbove(target, [...roots, ...this.userConfigs]);
    }
  }

  private checkNotAbove(folder: string, roots: string[]): void {
    const held = roots.find((root) => isWithin(folder, root));
    if (held) refuse(`You may not change all of ${folder}: it holds the developer's ${held}. ${this.isolation}`);
  }

  private copyOf(path: string): string | null {
    if (isWithin(this.commonDir, path)) return null;
    const roots = [this.base, ...this.checkouts].filter((root) => isWithin(root, path));
    const nearest = roots.reduce((longest, root) => (root.length > longest.length ? root : longest));
    const names = relative(nearest, path).split("/");
    // In the folder of worktrees, the first name is another session's id.
    const inside = isWithin(nearest, this.worktree) && nearest !== this.base ? names.slice(1) : names;
    return inside[0] === ".harness" ? null : join(this.worktree, ...inside);
  }
}
