import { basename, join } from "node:path";
import { exists, listFolder } from "../../../base/system/files.ts";
import { NODE_DEPENDENCY_KEYS, parseTable, type Table, tableOf } from "./manifests.ts";
import { differsFromBase, type Install, type Project, readProjectFile } from "./project.ts";

/** Beside the lists of dependencies, these decide what is installed. Most scripts, and the version, do not. */
const INSTALL_KEYS = [...NODE_DEPENDENCY_KEYS, "peerDependencies", "overrides", "resolutions", "workspaces", "pnpm"];
const INSTALL_SCRIPTS = ["preinstall", "install", "postinstall"];
const NPM_FLAGS = ["--prefer-offline", "--no-audit", "--no-fund"];

interface Manager {
  /** As a developer would type it. */
  advice: string;
  /** For a check: it must not change the lock file, or ask anything. */
  command(lock: string): string[];
  /** Reads the manager's own record of what it installed. Null if there is none. */
  matchesLock(folder: string, lock: string): boolean | null;
}

function npmMatchesLock(folder: string, lock: string): boolean | null {
  const record = readProjectFile(folder, "node_modules/.package-lock.json");
  const wanted = tableOf(parseTable(".json", lock).packages);
  if (record === null || Object.keys(wanted).length === 0) return null;
  const installed = tableOf(parseTable(".json", record).packages);
  const identity = ({ version, integrity, resolved }: Table): string => `${version} ${integrity ?? resolved}`;
  return [...Object.keys(wanted), ...Object.keys(installed)]
    .filter((path) => path.includes("node_modules/"))
    .every((path) =>
      path in installed
        ? identity(tableOf(installed[path])) === identity(tableOf(wanted[path]))
        : tableOf(wanted[path]).optional === true,
    );
}

const isYarnClassic = (lock: string): boolean => !lock.includes("\n__metadata:");

function yarnMatchesLock(folder: string, lock: string): boolean {
  if (!isYarnClassic(lock)) return false;
  const record = parseTable(".json", readProjectFile(folder, "node_modules/.yarn-integrity"));
  const sorted = (urls: unknown[]): string => [...new Set(urls)].sort().join("\n");
  const wanted = [...lock.matchAll(/^ {2}resolved "(.*)"$/gm)].map(([, url]) => url);
  return sorted(Object.values(tableOf(record.lockfileEntries)).filter(Boolean)) === sorted(wanted);
}

const npm = { advice: "npm ci", command: () => ["npm", "ci", ...NPM_FLAGS], matchesLock: npmMatchesLock };
const bun = { advice: "bun install", command: () => ["bun", "install", "--frozen-lockfile"], matchesLock: () => null };

/** By lock file. Where a project has several, the first counts. */
export const NODE_MANAGERS: Record<string, Manager> = {
  "pnpm-lock.yaml": {
    advice: "pnpm install --frozen-lockfile",
    // Without the last flag, pnpm wants a terminal before it replaces a node_modules that was made elsewhere.
    command: () => ["pnpm", "install", "--frozen-lockfile", "--prefer-offline", "--config.confirm-modules-purge=false"],
    matchesLock: (folder, lock) => lock.endsWith(readProjectFile(folder, "node_modules/.pnpm/lock.yaml") || "\0"),
  },
  "yarn.lock": {
    advice: "yarn install",
    command: (lock) =>
      isYarnClassic(lock)
        ? ["yarn", "install", "--frozen-lockfile", "--prefer-offline", "--non-interactive"]
        : ["yarn", "install", "--immutable"],
    matchesLock: yarnMatchesLock,
  },
  "bun.lock": bun,
  "bun.lockb": bun,
  "npm-shrinkwrap.json": npm,
  "package-lock.json": npm,
};

export const NODE_LOCK_FILES = Object.keys(NODE_MANAGERS);

const installKeysOf = (text: string | null): unknown[] => {
  const manifest = parseTable(".json", text);
  return [...INSTALL_KEYS.map((key) => manifest[key]), ...INSTALL_SCRIPTS.map((key) => tableOf(manifest.scripts)[key])];
};

/** A file that changes what is installed, though the lock file stays the same. */
export const isInstallSetting = (path: string): boolean =>
  /(^|\/)(\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|pnpm-workspace\.yaml|patches\/[^/]+\.patch)$/.test(path);

/** Null where the folder is no project of its own: it has no manifest, or belongs to a workspace above. */
export function nodeInstall(project: Project, isWorkspaceMember: boolean): Install | null {
  const { own, files, folder } = project;
  if (!files.includes("package.json")) return null;
  const lockFile = NODE_LOCK_FILES.find((name) => files.includes(name));
  const manager = NODE_MANAGERS[lockFile ?? ""];
  const hasCopy = exists(join(own, "node_modules"));
  if (manager === undefined && folder !== "" && (isWorkspaceMember || !hasCopy)) return null;

  const manifest = parseTable(".json", readProjectFile(own, "package.json"));
  const isWorkspace = "workspaces" in manifest || files.includes("pnpm-workspace.yaml");
  const manifests = files.filter((path) => (isWorkspace ? basename(path) : path) === "package.json");
  // A patch that the session has deleted is still in the copy.
  const patchesOfBase = listFolder(join(project.base, "patches")).map((name) => `patches/${name}`);
  const settings = [...files, ...patchesOfBase].filter((path) => path === lockFile || isInstallSetting(path));
  const isChanged = differsFromBase(project, manifests, installKeysOf) || differsFromBase(project, settings);
  const lock = (lockFile && readProjectFile(own, lockFile)) ?? "";
  const commands = [manager?.command(lock) ?? ["npm", "install", "--no-package-lock", ...NPM_FLAGS]];
  const named = ["dependencies", "devDependencies"].flatMap((key) => Object.keys(tableOf(manifest[key])));

  if (!hasCopy) {
    // An example or a site in a folder, which the developer has never installed, is not what the check is about.
    if ((named.length === 0 && !isWorkspace) || (folder !== "" && !isChanged)) return null;
    return { commands, isOptional: !isChanged };
  }
  // The base's own node_modules is often behind its lock file: after a pull, or after a `get`.
  const isCurrent =
    !isChanged && (manager?.matchesLock(own, lock) ?? named.every((name) => exists(join(own, "node_modules", name))));
  return { commands: isCurrent ? [] : commands };
}
