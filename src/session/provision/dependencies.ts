import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { ignoredAmong } from "../../base/git/ignore-rules.ts";
import type { Checkout } from "../../base/git/run.ts";
import { shellWord } from "../../base/model/text.ts";
import { removeTree, statOf, writeAtomically } from "../../base/system/files.ts";
import { entriesOf } from "../../base/system/untrusted-files.ts";
import { type Context, warnOf } from "../../core/context/context.ts";
import { NODE_MANAGERS } from "./install/node.ts";
import { readProjectFile } from "./install/project.ts";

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

const PYTHON_MANAGERS = { "uv.lock": { advice: "uv sync" }, "poetry.lock": { advice: "poetry install" } };

/** The command that installs from this file, if it is a lock file. */
export function installCommandFor(path: string): string | undefined {
  return Object.entries({ ...NODE_MANAGERS, ...PYTHON_MANAGERS }).find(([name]) => name === basename(path))?.[1].advice;
}

/** Call once the worktree's lock files are the ones that it will start with. */
export function warnOfStaleDependencies(context: Context, worktree: string, provisioned: string[]): void {
  const { base } = context.layout;
  const isStale = (file: string): boolean =>
    ![null, readProjectFile(base, file)].includes(readProjectFile(worktree, file));
  for (const path of provisioned) {
    const isVirtualenv = fs.existsSync(join(base, path, "pyvenv.cfg"));
    if (!isVirtualenv && basename(path) !== "node_modules") continue;
    const lockFiles = Object.keys(isVirtualenv ? PYTHON_MANAGERS : NODE_MANAGERS);
    const file = lockFiles.map((name) => join(dirname(path), name)).find(isStale);
    if (file === undefined) continue;
    warnOf(context, {
      message: `The dependencies that were copied are stale: the session's ${file} differs from the base's.`,
      hints: [`Install its own: cd ${shellWord(join(worktree, dirname(file)))} && ${installCommandFor(file)}`],
    });
  }
}
