import { existsSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { HarnessError } from "../../../base/model/error.ts";
import { isWithin } from "../../../base/model/path.ts";
import { shellWord } from "../../../base/model/text.ts";
import { exists, listFolder, makeFolder, removeTree } from "../../../base/system/files.ts";
import type { AgentRun, ClientJson } from "../adapter.ts";
import { geminiHome } from "../clients.ts";
import { readClientSettings } from "../settings.ts";

// Gemini CLI takes settings only from files, and ignores a system file that root does not own. So each session gets a
// home for it, with generated settings and links to the rest of the user's.

/** The session's own: its settings, and its conversations with their index. */
const NOT_LINKED = /^(settings\.json.*|tmp|history|projects\.json.*|trusted_hooks\.json)$/;

export function linkUserHome(userHome: string, home: string): void {
  makeFolder(join(home, ".gemini"));
  const shared = listFolder(join(userHome, ".gemini")).filter((name) => !NOT_LINKED.test(name));
  for (const name of [".agents", ".env", ...shared.map((entry) => `.gemini/${entry}`)]) {
    // A dangling link would stop tools that walk into the git directory, as `node --test` does on Node 20.
    if (!existsSync(join(userHome, name))) continue;
    removeTree(join(home, name));
    symlinkSync(join(userHome, name), join(home, name));
  }
}

/** Hooks run only in a trusted folder, and trusting the worktree would also run the project's own. */
export function requireFolderTrust({ base, cwd, env }: AgentRun, userSettings: ClientJson): void {
  if (env.GEMINI_CLI_TRUST_WORKSPACE === "true" || userSettings.security?.folderTrust?.enabled === false) return;
  const file = env.GEMINI_CLI_TRUSTED_FOLDERS_PATH ?? join(geminiHome(env), ".gemini/trustedFolders.json");
  const nearest = Object.entries(readClientSettings(file))
    .filter(([folder, level]) => isWithin(level === "TRUST_PARENT" ? dirname(folder) : folder, base))
    .sort(([one], [other]) => other.length - one.length)[0];
  const loaded = [join(base, ".gemini"), ...[".gemini", ".agents", ".env"].map((name) => join(cwd, name))];
  if (nearest ? nearest[1] !== "DO_NOT_TRUST" : !loaded.some(exists)) return;
  throw new HarnessError("untrusted", "Gemini CLI does not trust this project, and would load its settings.", [
    `Start it once there and trust the folder: cd ${shellWord(base)} && gemini`,
  ]);
}

/** The worktree's settings outrank the ones that carry the tool guard. */
export function refuseDisabledHooks({ cwd, startsIn }: AgentRun): void {
  const file = join(cwd, startsIn, ".gemini/settings.json");
  const { enabled, disabled } = readClientSettings(file).hooksConfig ?? {};
  if (enabled !== false && !String(disabled).includes("GZ_IA_HOOK")) return;
  throw new HarnessError("refused", `${file} turns hooks off, and with them the tool guard.`, [
    "Take `hooksConfig` out of that file. If the project has it committed, take it out there.",
  ]);
}
