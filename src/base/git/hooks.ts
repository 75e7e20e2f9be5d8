import { join } from "node:path";
import { shellWord } from "../model/text.ts";
import { exists } from "../system/files.ts";
import { isExecutable } from "../system/spawn.ts";
import { isOff, lastValue, type Setting } from "./config.ts";
import { type HookedResult, runWithHooks } from "./developer-commit.ts";
import type { Checkout } from "./run.ts";

/** Husky generates a hook of every name. Each runs the script of that name in the folder above, if there is one. */
const isHuskyFolder = (folder: string): boolean => folder.endsWith("/_") && exists(join(folder, "h"));

/** The shell commands that git runs for an event: from git 2.54 those in the config, and then the file in `folder`. */
export function hookCommands(settings: Setting[], folder: string, event: string): string[] {
  const names = settings.flatMap(({ key, value }) => (value === event && /^hook\.(.+)\.event$/.exec(key)?.[1]) || []);
  const configured = [...new Set(names)]
    .filter((name) => !isOff(settings, `hook.${name}.enabled`))
    .flatMap((name) => lastValue(settings, `hook.${name}.command`) ?? []);
  const file = join(folder, event);
  const isInUse = isExecutable(file) && (!isHuskyFolder(folder) || exists(join(folder, "..", event)));
  return [...configured, ...(isInUse ? [shellWord(file)] : [])];
}

/** The state that a checkout must be in when a hook runs there. */
export interface HookScene {
  head: string;
  /** What the index and the files hold. */
  tree: string;
  /** The other parent, if a merge is being committed. */
  merging?: string;
}

const SET_SCENE = `git -c core.hooksPath=/dev/null reset --quiet --hard "$1" --
git -c core.hooksPath=/dev/null read-tree --reset -u --no-recurse-submodules "$2"
[ -z "$3" ] || echo "$3" >"$(git rev-parse --git-path MERGE_HEAD)"`;

/** A command that puts the checkout in which it runs in that state. In a sandbox, the filters then run there too. */
export function setSceneCommand({ head, tree, merging = "" }: HookScene): string[] {
  return ["sh", "-ec", SET_SCENE, "sh", head, tree, merging];
}

/** Does what the `pre-push` hook of Git LFS does. It runs none of the project's files. */
export function uploadLfsObjects(at: Checkout, args: string[], input: string): Promise<HookedResult> {
  return runWithHooks(at, ["lfs", "pre-push", ...args], input);
}
