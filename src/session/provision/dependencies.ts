import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { ignoredAmong } from "../../base/git/ignore-rules.ts";
import type { Checkout } from "../../base/git/run.ts";
import { readBytes, removeTree, statOf, writeAtomically } from "../../base/system/files.ts";
import { entriesOf } from "../../base/system/untrusted-files.ts";

const NODE_INSTALLS = {
  "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
  "yarn.lock": "yarn install",
  "bun.lock": "bun install",
  "bun.lockb": "bun install",
  "npm-shrinkwrap.json": "npm ci",
  "package-lock.json": "npm ci",
};
const PYTHON_INSTALLS = { "uv.lock": "uv sync", "poetry.lock": "poetry install" };

/** The base's ignored `node_modules` beside any of these tracked folders, which is cheaper than a search for them. */
export async function findDependencies(base: Checkout, folders: string[]): Promise<string[]> {
  const found = ["node_modules", ...folders.map((folder) => `${folder}/node_modules`)].filter((path) => {
    const location = `${base.workTree}/${path}`;
    if (!fs.existsSync(location) || !fs.statSync(location).isDirectory()) return false;
    return fs.realpathSync(dirname(location)) === dirname(location);
  });
  // The usual rule, `node_modules/`, matches no link, though it will match the folder that is made from one.
  const isLink = (path: string): boolean => statOf(join(base.workTree, path))?.isSymbolicLink() === true;
  const ignored = await ignoredAmong(base, found);
  return [...new Set(found)].filter((path) => isLink(path) || ignored.includes(path));
}

/** pnpm's launchers are scripts that hold the absolute path of their `node_modules`. */
export function redirectLaunchers(base: string, worktree: string, path: string): void {
  const folder = join(worktree, path, ".bin");
  if (!statOf(folder)?.isDirectory()) return;
  const quoted = worktree.replace(/["$`\\]/g, "\\$&");
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    if (!entry.isFile()) continue;
    const file = join(folder, entry.name);
    const before = fs.readFileSync(file);
    if (!before.includes("export NODE_PATH=")) continue;
    const after = before
      .toString()
      .replace(/^\s*export NODE_PATH=.*/gm, (line) => line.split(`${base}/`).join(`${quoted}/`));
    writeAtomically(file, after, fs.statSync(file).mode);
  }
}

/** tsc would take the base's output for the session's, and emit or check nothing. Caches can be too large to search whole. */
export function dropBuildInfo(folder: string, depth = 0): void {
  for (const { path, kind } of entriesOf(folder)) {
    if (kind === "file" && path.endsWith(".tsbuildinfo")) removeTree(path);
    else if (kind === "folder" && (depth === 0 ? /\/\.(cache|tmp)$/.test(path) : depth < 2))
      dropBuildInfo(path, depth + 1);
  }
}

/** The command that installs from this file, if it is a lock file. */
export function installCommandFor(path: string): string | undefined {
  return Object.entries({ ...NODE_INSTALLS, ...PYTHON_INSTALLS }).find(([name]) => name === basename(path))?.[1];
}

/** The lock files that differ between the session and the base, whose dependencies it was given. */
export function staleLockFiles(base: string, worktree: string, provisioned: string[]): string[] {
  const content = (root: string, path: string): string | undefined =>
    readBytes(join(root, path))?.toString("latin1").replaceAll("\r\n", "\n");
  return provisioned.flatMap((path) => {
    const isVirtualenv = fs.existsSync(join(base, path, "pyvenv.cfg"));
    if (!isVirtualenv && basename(path) !== "node_modules") return [];
    const lockFiles = Object.keys(isVirtualenv ? PYTHON_INSTALLS : NODE_INSTALLS).map((name) =>
      join(dirname(path), name),
    );
    return lockFiles.find((file) => ![undefined, content(base, file)].includes(content(worktree, file))) ?? [];
  });
}
