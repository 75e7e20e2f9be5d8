import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { isWithin } from "../../../base/model/path.ts";
import type { Env } from "../../../base/model/session.ts";
import { readPlainFile } from "../../../base/system/untrusted-files.ts";
import { type Move, realPathOf } from "./checkout-paths.ts";

/** Cargo keeps a build in two folders, which are one unless told otherwise. The first variable of each wins. */
const FOLDERS = [
  { key: "target-dir", variables: ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"] },
  { key: "build-dir", variables: ["CARGO_BUILD_BUILD_DIR"] },
] as const;

/** Templates that give each checkout a folder of its own. */
const PER_WORKSPACE = /\{workspace-(root|path-hash)\}/;

/** Whether a config file that Cargo reads from outside the worktree names one folder for every checkout. */
function isConfiguredOutside(env: Env, { base, worktree }: Move, key: string): boolean {
  const setting = new RegExp(`^\\s*(build\\.)?${key}\\s*=.*`, "m");
  const lineIn = (folder: string): string | undefined =>
    setting.exec(readPlainFile(realPathOf(join(folder, "config.toml")) ?? "") ?? "")?.[0];
  if (!existsSync(join(worktree, "Cargo.toml")) || lineIn(join(worktree, ".cargo"))) return false;
  const line = lineIn(join(base, ".cargo")) ?? lineIn(env.CARGO_HOME ?? join(env.HOME ?? "/", ".cargo"));
  return line !== undefined && !PER_WORKSPACE.test(line);
}

function isShared(named: string, { worktree }: Move): boolean {
  if (PER_WORKSPACE.test(named)) return false;
  return isAbsolute(named) ? !isWithin(worktree, named) : named.startsWith("{cargo-cache-home}");
}

/** Checkouts that share a folder overwrite each other's crates, and Cargo then takes either's for up to date. */
export function separateCargo(env: Env, move: Move): Env {
  const separated = { ...env };
  for (const { key, variables } of FOLDERS) {
    const named = variables.map((name) => env[name]).find(Boolean);
    if (named ? isShared(named, move) : isConfiguredOutside(env, move, key))
      separated[variables[0]] = join(move.worktree, "target");
  }
  return separated;
}
