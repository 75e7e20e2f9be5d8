import { readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { formatConfig, type Setting } from "../../base/git/config.ts";
import type { ConfigEntry } from "../../base/git/environment.ts";
import { isSecretSetting, withoutSecretSettings } from "../../base/git/secrets.ts";
import type { Launch } from "../../base/model/launch.ts";
import { isWithin } from "../../base/model/path.ts";
import type { Env } from "../../base/model/session.ts";
import { isAccessible, readText, statOf } from "../../base/system/files.ts";
import { findProgram, isExecutable } from "../../base/system/spawn.ts";
import { siblingLinks } from "../../core/guard/siblings.ts";
import { registryFiles, withoutTokenLines } from "./credentials.ts";
import { type MountTable, realLocation, realPaths, type Site, standIn } from "./mounts.ts";

/** These hold the sockets of tmux, ssh-agent, D-Bus and Docker, which a read-only mount leaves open. */
export function replaceTemporaryFolders(mounts: MountTable, env: Env): void {
  for (const path of realPaths(["/tmp", "/var/tmp", "/run", env.XDG_RUNTIME_DIR])) {
    mounts.add({ kind: "temporary", path });
  }
  for (const path of ["/etc/resolv.conf", "/run/current-system", "/run/opengl-driver"]) mounts.reveal(path);
}

function isShown(mounts: MountTable, path: string): boolean {
  return !["temporary", "hidden"].includes(mounts.covering(path)?.kind ?? "");
}

/** Hides credentials, apart from those under the `allowed` paths. */
export function hideCredentials(mounts: MountTable, site: Site, credentials: string[], allowed: string[]): void {
  const { home, env, scratch } = site;
  const spared = realPaths(allowed);
  const isExposed = (path: string): boolean =>
    isShown(mounts, path) && !isWithin(path, home) && !spared.some((folder) => isWithin(folder, path));
  for (const path of realPaths(credentials)) {
    const stats = isExposed(path) ? statSync(path) : null;
    if (stats?.isDirectory()) mounts.add({ kind: "hidden", path });
    else if (stats?.isFile()) mounts.add({ kind: "read-only", path, source: standIn(scratch, "") });
  }
  for (const path of realPaths(registryFiles(home, env)).filter(isExposed)) {
    const text = readText(path) ?? "";
    const safe = withoutTokenLines(text);
    if (safe !== text) mounts.add({ kind: "read-only", path, source: standIn(scratch, safe) });
  }
}

/** Shows each git config file, without the tokens that it may hold. */
export function showGitConfig(mounts: MountTable, settings: Setting[], scratch: string): void {
  for (const origin of new Set(settings.map((setting) => setting.origin))) {
    const [path] = realPaths([origin]);
    if (path === undefined || !statOf(path)?.isFile()) continue;
    const entries = settings
      .filter((setting) => setting.origin === origin)
      .map(({ key, value }): ConfigEntry => [key, value]);
    mounts.reveal(origin);
    if (entries.some(isSecretSetting))
      mounts.add({ kind: "read-only", path, source: standIn(scratch, formatConfig(withoutSecretSettings(entries))) });
  }
}

/** Covers every other socket that is open now, wherever it lies, apart from those under the `allowed` paths. */
export function hideSockets(mounts: MountTable, allowed: string[]): void {
  const spared = realPaths(allowed);
  const listed = [...readFileSync("/proc/net/unix", "utf8").matchAll(/^(?:\S+ +){7}(\/.*)$/gm)].map(([, path]) => path);
  for (const path of realPaths([...new Set(listed)])) {
    if (!isShown(mounts, path) || spared.some((folder) => isWithin(folder, path))) continue;
    if (statOf(path)?.isSocket()) mounts.add({ kind: "read-only", path, source: "/dev/null" });
  }
}

/** The outermost `node_modules` above a file holds all that the file may load. */
export function installationOf(path: string): string {
  return /^.*?\/node_modules(?=\/)/.exec(path)?.[0] ?? path;
}

/** Keeps the PATH, the program and any file that its arguments name from vanishing with the temporary folder. */
export function showCommand(mounts: MountTable, { argv, cwd, env }: Launch): void {
  const programs = [argv[0] ?? "", "git"].flatMap((name) => findProgram(name, env, cwd) ?? []);
  const files = [
    ...programs,
    ...argv.filter((word) => isAbsolute(word) && statOf(realLocation(word) ?? "/")?.isFile()),
  ];
  const folders = (env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  for (const path of new Set([...folders, ...files])) {
    // A symlink of the agent's must not choose what the next launch shows.
    if (mounts.covering(dirname(path))?.kind === "writable") continue;
    mounts.reveal(installationOf(realLocation(path) ?? path), ["temporary"]);
    mounts.reveal(path, ["temporary"]);
  }
  // The program may be an untracked script of the developer's checkout.
  for (const path of programs) if (mounts.covering(dirname(path))?.kind === "hidden") mounts.reveal(path);
  for (const folder of new Set(folders)) showToolsIn(mounts, folder);
}

/** These hold thousands of links, all to the system's own files. */
const SYSTEM_FOLDER = /^(\/usr)?\/s?bin\/?$|^\/nix\/store\//;

/** Shows the programs of a PATH folder that lie in a hidden or temporary folder, and nothing else of that folder. */
function showToolsIn(mounts: MountTable, folder: string): void {
  const real = realLocation(folder);
  if (real === null || SYSTEM_FOLDER.test(folder)) return;
  // Here too, the folder may be the agent's symlink.
  if ([resolve(folder), real].some((path) => mounts.covering(path)?.kind === "writable")) return;
  if (!statOf(real)?.isDirectory() || !isAccessible(real, "read")) return;
  const isFolderLost = !isShown(mounts, real);
  for (const entry of readdirSync(real, { withFileTypes: true })) {
    const tool = join(real, entry.name);
    if (!(isFolderLost || entry.isSymbolicLink()) || !isExecutable(tool)) continue;
    mounts.reveal(installationOf(realLocation(tool) ?? tool));
    // The link may lead there by way of another, such as `current`.
    mounts.reveal(isFolderLost ? tool : resolve(real, readlinkSync(tool)));
  }
}

/** Keeps `../shared` within reach where it or the link to it would vanish. A hidden folder stays hidden. */
export function showSiblings(mounts: MountTable, worktree: string): void {
  for (const { link, target } of siblingLinks(dirname(worktree))) {
    mounts.reveal(target, ["temporary"]);
    if (!isShown(mounts, link)) mounts.add({ kind: "link", path: link, target });
  }
}
