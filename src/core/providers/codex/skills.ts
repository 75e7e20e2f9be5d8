import { dirname, join, relative } from "node:path";
import { isWithin } from "../../../base/model/path.ts";
import { entriesUnder, readPlainFile } from "../../../base/system/untrusted-files.ts";
import type { AgentRun, ClientJson } from "../adapter.ts";

interface Skill {
  name: string;
  description: string;
  path: string;
  enabled: boolean;
}

/** `listing` is Codex's answer to `skills/list`. */
function projectSkills(listing: ClientJson, checkout: string): Skill[] {
  const skills = listing?.data?.find(({ cwd }: ClientJson) => cwd === checkout)?.skills ?? [];
  return skills.filter(({ scope }: ClientJson) => scope === "repo");
}

/** Whether the base has this skill of the worktree's, file for file. */
function isAsInBase({ base, cwd }: AgentRun, { path }: Skill): boolean {
  if (!isWithin(cwd, path)) return false;
  const content = (folder: string): string =>
    JSON.stringify(
      entriesUnder(folder)
        .map((entry) => [relative(folder, entry.path), readPlainFile(entry.path)])
        .sort(),
    );
  return content(dirname(path)) === content(join(base, relative(cwd, dirname(path))));
}

/**
 * Codex finds a project's skills in the worktree, and cannot be pointed elsewhere. So each that is not the base's is
 * turned off, and the base's that are then missing are named in the instructions, as Codex itself would name them.
 */
export function skillsFromBase(run: AgentRun, listing: ClientJson): { turnedOff: object[]; instructions: string[] } {
  if (run.cwd === run.base) return { turnedOff: [], instructions: [] };
  const inWorktree = projectSkills(listing, run.cwd);
  const kept = inWorktree.filter((skill) => isAsInBase(run, skill));
  const missing = projectSkills(listing, run.base).filter(
    ({ name, enabled }) => enabled && !kept.some((skill) => skill.name === name),
  );
  const lines = missing.map(({ name, description, path }) => `- ${name}: ${description} (file: ${path})`);
  const heading =
    "# Project skills\n\nWhen a task fits one of these, or names it, read its file and follow it, in your worktree.";
  return {
    turnedOff: inWorktree.filter((skill) => !kept.includes(skill)).map(({ path }) => ({ path, enabled: false })),
    instructions: lines.length > 0 ? [heading, lines.join("\n")] : [],
  };
}
