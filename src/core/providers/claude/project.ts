// Claude Code would read the project's settings and instructions from the worktree. These stand in for them, from the base.

import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { foldersUpFrom } from "../../../base/model/path.ts";
import { exists, makeFolder, removeTree } from "../../../base/system/files.ts";
import { filesIn } from "../../config/text-file.ts";
import type { AgentRun, ClientJson } from "../adapter.ts";
import { homeOf } from "../client.ts";
import { instructionsIn } from "../instructions.ts";
import { layered, readClientSettings } from "../settings.ts";

export const INSTRUCTION_FILES = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];
export const PROJECT_FOLDERS = ["agents", "commands", "skills", "output-styles"];

/** Marks the hooks that `gz-ia integrate claude` adds. A session's supervisor does their job, so they stay out of it. */
export const INTEGRATION_ARGUMENT = "gz-ia-claude-hook";

export function withoutIntegration(settings: ClientJson): ClientJson {
  const isOurs = (group: ClientJson) =>
    group.hooks?.some((hook: ClientJson) => hook.args?.includes(INTEGRATION_ARGUMENT));
  const events = Object.entries<ClientJson>(settings.hooks ?? {})
    .map(([event, groups]) => [event, groups.filter((group: ClientJson) => !isOurs(group))])
    .filter(([, groups]) => groups.length > 0);
  return { ...settings, hooks: events.length > 0 ? Object.fromEntries(events) : undefined };
}

const userConfigFile = ({ env }: AgentRun): string => join(env.CLAUDE_CONFIG_DIR ?? homeOf(env), ".claude.json");

/** Trust in a folder above it does not cover a repository. */
export function trustsBase(run: AgentRun): boolean {
  return readClientSettings(userConfigFile(run)).projects?.[run.base]?.hasTrustDialogAccepted === true;
}

/** In the sandbox it cannot tell that the worktree belongs to the base, nor save an answer about trust. */
export function trustForWorktree(run: AgentRun): Record<string, string> {
  if (!run.sandboxed || !trustsBase(run)) return {};
  const config = readClientSettings(userConfigFile(run));
  const projects = { ...config.projects, [run.cwd]: config.projects[run.base] };
  return { [userConfigFile(run)]: JSON.stringify({ ...config, projects }) };
}

/** In a rule, `/path` starts at the settings file's project, and for a file given as a flag that is somewhere else. */
function anchored(rules: unknown, roots: string[]): unknown {
  if (!Array.isArray(rules)) return rules;
  const from = (rule: string, root: string): string =>
    String(rule).replace(
      /^(Read|Edit|Write)\(\/(?!\/)/,
      (_, tool) => `${tool}(/${root.replace(/[*?[\]\\]/g, "\\$&")}/`,
    );
  return [...new Set(rules.flatMap((rule) => roots.map((root) => from(rule, root))))];
}

export function projectSettings(run: AgentRun): ClientJson {
  const settings = layered(
    readClientSettings(join(run.base, ".claude/settings.json")),
    withoutIntegration(readClientSettings(join(run.base, ".claude/settings.local.json"))),
  );
  const { allow, additionalDirectories, deny, ask, ...rest } = settings.permissions ?? {};
  const limits = { deny: anchored(deny, [run.cwd, run.base]), ask: anchored(ask, [run.cwd, run.base]) };
  // Settings given as a flag are trusted, so what Claude Code would hold back from this project is held back here.
  const grants = trustsBase(run) && { allow: anchored(allow, [run.cwd]), additionalDirectories };
  return { ...settings, permissions: { ...rest, ...limits, ...grants } };
}

/** The base's skills, commands and subagents, as a plugin named "project". */
export function mirrorProject(run: AgentRun): string[] {
  const mirror = join(run.folder, "project");
  const present = PROJECT_FOLDERS.filter((name) => exists(join(run.base, ".claude", name)));
  removeTree(mirror);
  if (present.length === 0) return [];
  makeFolder(mirror);
  for (const name of present) symlinkSync(join(run.base, ".claude", name), join(mirror, name));
  return [`--plugin-dir=${mirror}`];
}

export function projectInstructions(base: string): string[] {
  const rules = filesIn(base, ".claude/rules").filter((name) => name.endsWith(".md"));
  const above = foldersUpFrom(base).slice(1).reverse();
  return [
    ...above.flatMap((folder) => instructionsIn(folder, ["CLAUDE.md", "CLAUDE.local.md"])),
    ...instructionsIn(base, [...INSTRUCTION_FILES, ...rules], ["AGENTS.md"]),
  ];
}
