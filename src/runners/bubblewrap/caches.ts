import { statSync, symlinkSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { isWithin } from "../../base/model/path.ts";
import type { Env } from "../../base/model/session.ts";
import { exists, makeFolder, nearestExisting } from "../../base/system/files.ts";
import { findProgram } from "../../base/system/spawn.ts";
import { INSIDE } from "./bubblewrap.ts";
import { developersStore, isStore, pathSetIn, recordedStore, storeVariables } from "./home/pnpm-store.ts";
import { type MountTable, realLocation, type Site } from "./mounts.ts";

export const CACHE_INSIDE = `${INSIDE}/cache`;

interface Cache {
  variable: string;
  /** Where the developer's is. */
  folder: string;
  /** The name of the empty one that stands in where the developer's cannot be written. */
  standIn: string;
  /** What in it can be downloaded or built again, if not all of it. */
  disposable?: string[];
}

function cachesOf(home: string, env: Env): Cache[] {
  const cache = (variable: string, usual: string, standIn: string, disposable?: string[]): Cache => ({
    variable,
    folder: env[variable] || (isAbsolute(usual) ? usual : join(home, usual)),
    standIn,
    disposable,
  });
  // pip, uv, Deno, Go's build cache and node-gyp all follow this one.
  const xdg = cache("XDG_CACHE_HOME", ".cache", "xdg");
  const npm = env.NPM_CONFIG_CACHE || pathSetIn([join(home, ".npmrc")], "cache", home) || ".npm";
  return [
    xdg,
    cache("npm_config_cache", npm, "npm"),
    cache("PNPM_HOME", join(env.XDG_DATA_HOME || ".local/share", "pnpm"), "pnpm", ["store"]),
    cache("YARN_CACHE_FOLDER", join(xdg.folder, "yarn"), "yarn"),
    cache("YARN_GLOBAL_FOLDER", ".yarn/berry", "yarn-global"),
    cache("BUN_INSTALL_CACHE_DIR", ".bun/install/cache", "bun"),
    cache("CARGO_HOME", ".cargo", "cargo", ["registry", "git"]),
    cache("GOPATH", "go", "go", ["pkg"]),
    cache("GRADLE_USER_HOME", ".gradle", "gradle", ["caches", "daemon", "wrapper"]),
    cache("NUGET_PACKAGES", ".nuget/packages", "nuget"),
  ];
}

/** Each takes one tool's cache out of the folders above. */
const OVERRIDES = ["NPM_CONFIG_CACHE", "GOMODCACHE", "GOCACHE", "PIP_CACHE_DIR", "UV_CACHE_DIR", "DENO_DIR"];

function otherCaches(home: string, base: string, env: Env): string[] {
  const store = developersStore(home, base, env);
  return [
    join(home, ".m2/repository"),
    ...(isStore(store) ? [store] : []),
    ...OVERRIDES.flatMap((name) => env[name] || []),
  ];
}

/** The developer's caches, wherever they are kept. */
export function cacheFolders(home: string, base: string, env: Env): string[] {
  return [...cachesOf(home, env).map(({ folder }) => folder), ...otherCaches(home, base, env)].filter(isAbsolute);
}

/** Those parts of them that hold nobody's work. */
export function disposableFolders(home: string, base: string, env: Env): string[] {
  const parts = cachesOf(home, env).flatMap(({ folder, disposable = [""] }) =>
    disposable.map((part) => join(folder, part)),
  );
  return [...parts, ...otherCaches(home, base, env)].filter(isAbsolute);
}

/** An overlay cannot copy what has another owner or group, since the sandbox has no name for them. */
export function isOwn(path: string): boolean {
  const stats = realLocation(path) === null ? null : statSync(path);
  return stats !== null && stats.uid === process.getuid?.() && stats.gid === process.getgid?.();
}

function canWrite(mounts: MountTable, path: string): boolean {
  const real = isAbsolute(path) ? realLocation(nearestExisting(path)) : null;
  if (real === null) return false;
  const kind = mounts.covering(real)?.kind;
  return kind === "writable" || (kind === "private" && isOwn(real));
}

/** Gives the store's path inside. Where the developer's cannot be written, an empty one is shown at its path. */
function providePnpmStore(mounts: MountTable, { home, base, worktree, sandbox, env }: Site): string {
  const inUse = recordedStore(worktree);
  if (inUse !== undefined && [CACHE_INSIDE, worktree].some((folder) => isWithin(folder, inUse))) return inUse;
  const store = developersStore(home, base, env);
  if (canWrite(mounts, store)) return store;
  const path = isStore(store) ? realLocation(store) : null;
  if (path === null || mounts.all().some((mount) => isWithin(path, mount.path))) return `${CACHE_INSIDE}/pnpm/store`;
  const source = join(sandbox, "pnpm-store");
  makeFolder(source);
  mounts.add({ kind: "private", path, source });
  return store;
}

/**
 * Sees that every package manager has a cache that it can write, and gives the variables to set or unset for that.
 * It keeps the developer's where that is copy-on-write, and otherwise gets an empty one of the session's own.
 */
export function provideCaches(mounts: MountTable, site: Site): Env {
  const { home, worktree, env } = site;
  const isReadOnly = (path: string | undefined): boolean => path !== undefined && !canWrite(mounts, path);
  const variables: Record<string, string | undefined> = {
    // uv warns at each install that it cannot hard-link into the worktree.
    UV_LINK_MODE: env.UV_LINK_MODE ?? "copy",
    ...storeVariables(providePnpmStore(mounts, site), worktree, findProgram("pnpm", env) !== null),
  };
  for (const name of OVERRIDES) if (isReadOnly(env[name])) variables[name] = undefined;
  for (const { variable, folder, standIn } of cachesOf(home, env)) {
    if (isReadOnly(folder)) variables[variable] = `${CACHE_INSIDE}/${standIn}`;
  }
  if (isReadOnly(join(home, ".m2/repository")))
    variables.MAVEN_OPTS = `${env.MAVEN_OPTS ?? ""} -Dmaven.repo.local=${CACHE_INSIDE}/maven`.trim();
  const browsers = join(env.XDG_CACHE_HOME || join(home, ".cache"), "ms-playwright");
  if (variables.XDG_CACHE_HOME && exists(browsers))
    variables.PLAYWRIGHT_BROWSERS_PATH = env.PLAYWRIGHT_BROWSERS_PATH ?? browsers;
  return variables;
}

/** Only a new folder is written to: an old one may hold the agent's symlinks. */
export function createCache(folder: string, home: string, env: Env): void {
  if (exists(folder)) return;
  makeFolder(folder);
  const cargoConfig = join(env.CARGO_HOME || join(home, ".cargo"), "config.toml");
  if (!exists(cargoConfig)) return;
  makeFolder(join(folder, "cargo"));
  symlinkSync(cargoConfig, join(folder, "cargo/config.toml"));
}
