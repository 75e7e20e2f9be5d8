import { type Options, readOptions, wordsOf } from "../options.ts";
import { refuse, UNKNOWN } from "../scope.ts";
import { change, type Rule, type Shell } from "../shell/state.ts";

const HOOK_KEYS = /^(?:core\.hookspath|include\.path|includeif\..*)$/i;
const OTHER_GUARD_KEYS =
  /^(?:core\.(?:bare|worktree)|extensions\..*|gc\.(?:auto|packrefs)|maintenance\.auto|url\..*|remote\..*\.(?:pushurl|receivepack|tagopt))$/i;
const GUARD_SECTIONS = /^(?:core|gc|maintenance|url|remote|include|includeif)(?:\.|$)/i;

const READS = "get get-all get-regexp get-urlmatch get-color get-colorbool l list";
const SECTION_WRITES = "remove-section rename-section";
const WRITES = `set add replace-all unset unset-all e edit ${SECTION_WRITES}`;

function refuseGuardSetting(what: string): never {
  refuse(`You may not override ${what}: gz-ia's git guard depends on it. If a hook fails, fix what it reports.`);
}

export function refuseSharedConfig(): never {
  refuse(
    "You may not write to git config that is shared with the developer: you are isolated in your own worktree. " +
      "Use `git config --worktree <key> <value>`, or `git -c <key>=<value>` for one command.",
  );
}

/** The settings given to one call of git, by lower-case key, whether by option or through the environment. */
export function overridesOf({ values }: Options, { variables }: Shell): Map<string, string> {
  const split = (setting: string): [string, string] => {
    const [key = "", ...value] = setting.split("=");
    return [key, value.join("=")];
  };
  const numbered = [...variables]
    .filter(([name]) => name.startsWith("GIT_CONFIG_KEY_"))
    .map(([name, key]) => `${key}=${variables.get(name.replace("KEY", "VALUE")) ?? UNKNOWN}`);
  const packed = (variables.get("GIT_CONFIG_PARAMETERS") ?? "").split(/'\s+'/).map((item) => item.replaceAll("'", ""));
  const indirect = values("config-env")
    .map(split)
    .map(([key, name]) => `${key}=${variables.get(name) ?? UNKNOWN}`);
  const settings = [...numbered, ...packed, ...indirect, ...values("c")].map(split);
  return new Map(settings.map(([key, value]) => [key.toLowerCase(), value]));
}

export function checkOverrides(overrides: Map<string, string>, { variables }: Shell): void {
  for (const key of overrides.keys())
    if (HOOK_KEYS.test(key)) refuseGuardSetting(key.replace("hookspath", "hooksPath"));
  if (variables.get("GIT_CONFIG_PARAMETERS") === "") refuseGuardSetting("GIT_CONFIG_PARAMETERS");
}

export function inspectConfig(args: string[], shell: Shell, inSession: boolean): void {
  const { operands, has, values } = readOptions(args, "f file blob t type default comment value url");
  // Newer git also spells its actions as subcommands: `git config set key value`.
  const verb = wordsOf(`${READS} ${WRITES}`).find((action) => action === operands[0]);
  const [key = "", ...rest] = operands.slice(verb ? 1 : 0);
  const does = (actions: string): boolean => has(actions) || wordsOf(actions).includes(verb ?? "");
  if (does(READS) || (!does(WRITES) && rest.length === 0)) return;

  const { variables, inspection } = shell;
  const file = values("f file")[0] ?? variables.get(has("global") ? "GIT_CONFIG_GLOBAL" : "GIT_CONFIG");
  if (file) change(shell, [file], "write");
  if (file || (has("global") && variables.get("HOME") !== inspection.scope.home)) return;
  if (has("global system") || (inSession && !has("worktree"))) {
    if (HOOK_KEYS.test(key)) refuseGuardSetting(key);
    refuseSharedConfig();
  }
  if (!inSession) return;
  if (does("e edit")) refuseGuardSetting("the worktree's whole config");
  const isGuarded = does(SECTION_WRITES) ? GUARD_SECTIONS.test(key) : HOOK_KEYS.test(key) || OTHER_GUARD_KEYS.test(key);
  if (isGuarded) refuseGuardSetting(key);
}

export const inspectSubmodule: Rule = (args, { inspection }) => {
  const [action = ""] = readOptions(args).operands;
  if (inspection.scope.sandboxed || !["deinit", "set-url"].includes(action)) return;
  refuse(
    `You may not run \`git submodule ${action}\`: it writes to git config that is shared with the developer. ` +
      "Remove a submodule with `git rm <path>`, and change its URL with `git config -f .gitmodules`.",
  );
};

export const inspectRemote: Rule = (args) => {
  const [action = ""] = readOptions(args).operands;
  if (wordsOf("add remove rm rename set-url set-branches").includes(action)) {
    refuse("You may not change remotes: they are in the shared git config. To read from one, use `git fetch <url>`.");
  }
};
