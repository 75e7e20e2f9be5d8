import { writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { formatConfig } from "../../../base/git/config.ts";
import { type ConfigEntry, overridesIn, withOverrides } from "../../../base/git/environment.ts";
import type { Env } from "../../../base/model/session.ts";
import { entryPoint } from "../../../base/system/entry-points.ts";
import { exists, makeFolder, readText, statOf, writeAtomically } from "../../../base/system/files.ts";
import { DISPATCH, HOOK_NAMES, HOOK_STUB, RARE_HOOK, REFUSE_PUSH } from "./scripts.ts";
import type { GuardSettings } from "./settings.ts";

export interface GuardSite {
  id: string;
  folder: string;
  /** The session's own git directory. */
  gitDir: string;
  base: string;
  eventsFile: string;
  /** The project's own hooks folder: absolute, or relative to a checkout. */
  projectHooks: string;
}

const BLOCK_START = "# gz-ia guard: written again at each launch\n";
const BLOCK_END = "# end of the gz-ia guard\n";
const BLOCK = new RegExp(`${BLOCK_START}[^]*?(${BLOCK_END}|$)`, "g");
const SECTION_THAT_GREW = /^(\[.*\]\n).*\n((?:\t.*\n)+)/gm;

/** Each of our sections has one line. `git config` adds to the last section of a name, which may be one of ours. */
function withoutOurSettings(config: string): string {
  const additions = (block: string): string =>
    [...block.matchAll(SECTION_THAT_GREW)].map(([, header, lines]) => `${header}${lines}`).join("");
  return config.replace(BLOCK, additions).replace(/[^\n]$/, "$&\n");
}

/** Writes whatever is missing or has been overwritten. */
export function installGuard(site: GuardSite, guard: GuardSettings): void {
  const worktreeConfig = join(site.gitDir, "config.worktree");
  const ownSettings = withoutOurSettings(readText(worktreeConfig) ?? "");
  const files: Record<string, string> = {
    id: `${site.id}\n`,
    base: `${site.base}\n`,
    "git-dir": `${site.gitDir}\n`,
    "project-hooks": `${site.projectHooks}\n`,
    reporter: `${[...entryPoint("hook"), site.eventsFile].join("\n")}\n`,
    [`owned/${site.id}`]: "",
    dispatch: DISPATCH,
    "refuse-push": REFUSE_PUSH,
    config: formatConfig(guard.shared),
    "base-config": formatConfig([...guard.shared, ...guard.baseOnly]),
    "submodule-config": formatConfig(guard.submodules),
  };
  makeFolder(join(site.folder, "hooks"));
  makeFolder(join(site.folder, "owned"));
  for (const [name, text] of Object.entries(files)) ensureFile(join(site.folder, name), text);
  const hooks = exists(resolve(site.base, site.projectHooks, RARE_HOOK)) ? [...HOOK_NAMES, RARE_HOOK] : HOOK_NAMES;
  for (const name of hooks) ensureFile(join(site.folder, "hooks", name), HOOK_STUB, 0o755);
  ensureFile(
    worktreeConfig,
    ownSettings + BLOCK_START + formatConfig([...guard.shared, ...guard.worktreeOnly]) + BLOCK_END,
  );
}

function isAsWritten(path: string, text: string, mode?: number): boolean {
  const stats = statOf(path);
  return stats?.isFile() === true && (mode === undefined || (stats.mode & 0o100) !== 0) && readText(path) === text;
}

function ensureFile(path: string, text: string, mode?: number): void {
  if (statOf(path) === null) writeFileSync(path, text, { mode });
  else if (!isAsWritten(path, text, mode)) writeAtomically(path, text, mode);
}

export function isGuardIntact(folder: string, gitDir: string): boolean {
  const hooksPath = formatConfig([["core.hooksPath", join(folder, "hooks")]]);
  const isOn = readText(join(gitDir, "config.worktree"))?.includes(hooksPath) === true;
  return isOn && HOOK_NAMES.every((name) => isAsWritten(join(folder, "hooks", name), HOOK_STUB, 0o755));
}

/** A child may run under its parent's environment, and so under its parent's hooks. */
export function allowBranchesOf(parentFolder: string, childId: string): void {
  writeAtomically(join(parentFolder, "owned", childId), "");
}

export function projectHooksOf(folder: string): string | null {
  return readText(join(folder, "project-hooks"))?.trimEnd() ?? null;
}

/**
 * Carries the guard to git commands aimed at any checkout of this repository, and at no other repository. The numbered
 * `GIT_CONFIG_KEY_` variables would not do: Gemini CLI adds its own to turn hooks off, and Codex may drop them as secrets.
 */
export function withGuard(env: Env, folder: string, commonDir: string, session: { id: string; path: string }): Env {
  const common = commonDir.replace(/[\\*?[]/g, "\\$&");
  const includes: ConfigEntry[] = [
    [`includeIf.gitdir:${common}.path`, join(folder, "base-config")],
    [`includeIf.gitdir:${common}/worktrees/*.path`, join(folder, "config")],
    [`includeIf.gitdir:${common}/worktrees/${session.id}/modules/.path`, join(folder, "submodule-config")],
  ];
  // Without its `.git` file, a worktree must not fall through to the checkout around it.
  const ceilings = [dirname(session.path), env.GIT_CEILING_DIRECTORIES].filter(Boolean).join(":");
  return {
    ...withOverrides(env, [...overridesIn(env), ...includes]),
    GIT_CEILING_DIRECTORIES: ceilings,
  };
}

const GUARD_FILE = /\/gz-ia\/sessions\/\w+\/guard\//;

/** A session that was started from a session of another repository stays under that one's guard too. */
export function withOuterGuards(env: Env, callerEnv: Env, commonDir: string | undefined): Env {
  const outer = overridesIn(callerEnv).filter(
    ([, file]) => GUARD_FILE.test(file) && !file.startsWith(`${commonDir}/gz-ia/`),
  );
  return outer.length === 0 ? env : withOverrides(env, [...overridesIn(env), ...outer]);
}

export function withoutGuard(env: Env): Env {
  if (env.GZ_IA_WORKTREE === undefined) return env;
  const kept = overridesIn(env).filter(([, value]) => !GUARD_FILE.test(value));
  const ceilings = env.GIT_CEILING_DIRECTORIES?.split(":").filter(
    (folder) => folder !== dirname(env.GZ_IA_WORKTREE ?? ""),
  );
  return { ...withOverrides(env, kept), GIT_CEILING_DIRECTORIES: ceilings?.join(":") || undefined };
}
