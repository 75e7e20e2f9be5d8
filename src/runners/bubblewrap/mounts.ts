import { existsSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { orNull } from "../../base/model/error.ts";
import { isWithin } from "../../base/model/path.ts";
import type { Env } from "../../base/model/session.ts";
import { randomId } from "../../base/system/files.ts";

/** What the sandbox shows at one path. Whatever no mount covers is the host's, read-only. */
export type Mount =
  | { kind: "writable" | "read-only"; path: string; source?: string; mayVanish?: true }
  /** A folder of the session's own, shown writable in place of the host's. */
  | { kind: "private"; path: string; source: string }
  /** An empty folder in memory: a `temporary` one can be written, a `hidden` one cannot. */
  | { kind: "temporary" | "hidden"; path: string }
  | { kind: "link"; path: string; target: string };

/** The folders from which one sandbox is put together. */
export interface Site {
  home: string;
  /** The base checkout. */
  base: string;
  worktree: string;
  /** The session's sandbox folder. */
  sandbox: string;
  /** For this launch's stand-in files and sockets. Its path needs no quoting. */
  scratch: string;
  env: Env;
}

/** Null if the path is missing or out of this user's reach, in which case there is nothing to show or hide. */
export function realLocation(path: string): string | null {
  // Most credential paths are missing, and an exception for each would be slow.
  return existsSync(path) ? orNull(() => realpathSync.native(path)) : null;
}

/** Where those of these paths that are absolute, and exist, really are. */
export const realPaths = (paths: (string | undefined)[]): string[] =>
  paths.flatMap((path) => (path && isAbsolute(path) ? (realLocation(path) ?? []) : []));

/** Writes a file that is to be shown in place of another, and gives its path. */
export function standIn(scratch: string, text: string): string {
  const file = join(scratch, randomId());
  writeFileSync(file, text);
  return file;
}

/** A set of mounts in which the deeper path wins, and of two at one path the later. */
export class MountTable {
  private readonly mounts = new Map<string, Mount>();

  add(mount: Mount): void {
    this.mounts.set(mount.path, mount);
  }

  all(): Mount[] {
    return [...this.mounts.values()];
  }

  /** The mount that decides what is seen at this path. */
  covering(path: string): Mount | undefined {
    for (let folder = path; folder !== "/"; folder = dirname(folder)) {
      const mount = this.mounts.get(folder);
      if (mount) return mount;
    }
    return undefined;
  }

  /** Brings a path back, read-only, if it lies under a mount of one of these kinds. */
  reveal(path: string, under: Mount["kind"][] = ["temporary", "hidden"]): void {
    const real = realLocation(path);
    if (real === null) return;
    const isLost = (location: string): boolean => {
      const mount = this.covering(location);
      // Showing all of /tmp would bring its sockets back.
      return (
        mount !== undefined && under.includes(mount.kind) && !(mount.kind === "temporary" && mount.path === location)
      );
    };
    if (isLost(real)) this.add({ kind: "read-only", path: real });
    const leadsToAMount = (): boolean => [...this.mounts.keys()].some((other) => isWithin(path, other));
    if (path !== real && isLost(path) && !leadsToAMount()) this.add({ kind: "link", path, target: real });
  }

  toArguments(): string[] {
    const mounts = [...this.mounts.values(), ...this.pins()].sort((one, other) => one.path.length - other.path.length);
    const sealed = mounts.filter(({ kind }) => kind === "hidden").flatMap(({ path }) => ["--remount-ro", path]);
    return [...mounts.flatMap(argumentsOf), ...sealed];
  }

  /** A mount point cannot be renamed, but the folders above it can, unless they are mount points too. */
  private pins(): Mount[] {
    const pins = new Map<string, Mount>();
    for (const { path } of this.mounts.values()) {
      const above = this.covering(dirname(path));
      if (above?.kind !== "writable") continue;
      for (let folder = dirname(path); folder !== above.path; folder = dirname(folder)) {
        pins.set(folder, { kind: "writable", path: folder });
      }
    }
    return [...pins.values()];
  }
}

function argumentsOf(mount: Mount): string[] {
  switch (mount.kind) {
    case "writable":
    case "private":
      return ["--bind", mount.source ?? mount.path, mount.path];
    case "read-only":
      return [mount.mayVanish ? "--ro-bind-try" : "--ro-bind", mount.source ?? mount.path, mount.path];
    case "link":
      return ["--symlink", mount.target, mount.path];
    default:
      return ["--tmpfs", mount.path];
  }
}
