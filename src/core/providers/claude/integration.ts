import { appendFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { ignoredAmong } from "../../../base/git/ignore-rules.ts";
import { isTrackedPath } from "../../../base/git/index-file.ts";
import type { Repository } from "../../../base/git/repository.ts";
import { HarnessError, hint } from "../../../base/model/error.ts";
import { entryPoint } from "../../../base/system/entry-points.ts";
import {
  makeFolder,
  readText,
  removeIfEmpty,
  removeTree,
  statOf,
  unlessMissing,
  writeAtomically,
} from "../../../base/system/files.ts";
import type { ClientIntegration, ClientJson } from "../adapter.ts";
import { HOOK_TIMEOUT_SECONDS } from "../injection.ts";
import { layered, readClientSettings } from "../settings.ts";
import { INTEGRATION_ARGUMENT, withoutIntegration } from "./project.ts";

const SETTINGS = ".claude/settings.local.json";
const EXCLUSION = `/${SETTINGS}\n`;
const EXCLUSION_NOTE = "# Added by gz-ia integrate claude\n";

function save(file: string, settings: ClientJson): void {
  const target = unlessMissing(() => realpathSync(file)) ?? file;
  writeAtomically(target, `${JSON.stringify(settings, null, 2)}\n`, statOf(target)?.mode);
}

function integrationHooks(): object {
  // With `args`, Claude Code runs no shell, so the paths need no quoting.
  const [command, script] = entryPoint("worker");
  const hooks = [{ type: "command", command, args: [script, INTEGRATION_ARGUMENT], timeout: HOOK_TIMEOUT_SECONDS }];
  const events = ["WorktreeCreate", "WorktreeRemove", "SubagentStart", "SubagentStop"];
  return {
    ...Object.fromEntries(events.map((event) => [event, [{ hooks }]])),
    PreToolUse: [{ matcher: "Bash|Monitor|Write|Edit|NotebookEdit", hooks }],
  };
}

async function add(repository: Repository): Promise<string> {
  const file = join(repository.workTree, SETTINGS);
  if (await isTrackedPath(repository, SETTINGS)) {
    throw new HarnessError("refused", `${SETTINGS} is tracked, and gz-ia edits no tracked file.`, [
      hint("Stop tracking it", ["git", "rm", "--cached", SETTINGS]),
    ]);
  }
  const settings = withoutIntegration(readClientSettings(file));
  const shared = readClientSettings(join(repository.workTree, ".claude/settings.json"));
  if (settings.hooks?.WorktreeCreate || shared.hooks?.WorktreeCreate) {
    throw new HarnessError("refused", "This project's Claude Code settings already have a WorktreeCreate hook.", [
      "Only one can make the worktree. Take that one out, then run the command again.",
    ]);
  }
  if ((await ignoredAmong(repository, [SETTINGS])).length === 0) {
    const exclude = join(repository.commonDir, "info/exclude");
    makeFolder(dirname(exclude));
    appendFileSync(exclude, `${/[^\n]$/.test(readText(exclude) ?? "") ? "\n" : ""}${EXCLUSION_NOTE}${EXCLUSION}`);
  }
  save(file, layered(settings, { hooks: integrationHooks() }));
  return file;
}

function remove(repository: Repository): boolean {
  const file = join(repository.workTree, SETTINGS);
  if (!readText(file)?.includes(INTEGRATION_ARGUMENT)) return false;
  const rest = withoutIntegration(readClientSettings(file));
  if (JSON.stringify(rest) !== "{}") {
    save(file, rest);
    return true;
  }
  removeTree(file);
  removeIfEmpty(dirname(file));
  const exclude = join(repository.commonDir, "info/exclude");
  const rules = readText(exclude);
  if (rules?.includes(EXCLUSION_NOTE)) writeAtomically(exclude, rules.replace(EXCLUSION_NOTE + EXCLUSION, ""));
  return true;
}

export const integration: ClientIntegration = {
  add,
  remove,
  projectOf: (input, env) => env.CLAUDE_PROJECT_DIR ?? input.cwd,
  failureStatus: (input) => (input.hook_event_name === "PreToolUse" ? 2 : 1),
};
