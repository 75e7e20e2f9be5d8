import { realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { readSettings, type Setting } from "../../base/git/config.ts";
import type { TreeChange } from "../../base/git/diff.ts";
import { type Checkout, fromRaw } from "../../base/git/run.ts";
import { isWithin } from "../../base/model/path.ts";
import { listFolder, readText, unlessMissing } from "../../base/system/files.ts";
import { isExecutable } from "../../base/system/spawn.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { projectHooksFolder } from "../../core/context/guard.ts";
import { projectFilters } from "../../core/guard/git/settings.ts";

const HOOK_MANAGER_FILES =
  /^(\.husky\/|\.lefthook|(\.config\/)?lefthook|\.pre-commit-config\.ya?ml$|\.?simple-git-hooks\.|\.lintstagedrc|lint-staged\.config\.)/;

const HOOK_NAME = /^(pre|post)-[a-z-]+$|^(prepare-)?commit-msg$|^reference-transaction$/;

const WORDS = /(?:"[^"$]*"|'[^']*'|[^\s;&|()<>=`])+/g;

export async function hooksFolderOf(context: Context, settings?: Setting[]): Promise<string> {
  const base = requireRepository(context);
  return resolve(base.workTree, projectHooksFolder(context, settings ?? (await readSettings(base))));
}

/** The hooks folder, and the places that its hooks lead to. Of a folder that holds the checkout, only the hooks. */
export function hookLocations({ workTree }: Checkout, folder: string): string[] {
  const realOf = (path: string): string => unlessMissing(() => realpathSync(path)) ?? path;
  const holdsCheckout = (path: string): boolean => isWithin(realOf(path), realOf(workTree));
  const hooksIn = (place: string): string[] =>
    listFolder(place).flatMap((name) => (!holdsCheckout(place) || HOOK_NAME.test(name) ? join(place, name) : []));
  // Husky's generated `_` folder calls the scripts beside it.
  const folders = [...(folder.endsWith("/_") ? [dirname(folder)] : []), folder];
  const places = folders.flatMap((place) => (holdsCheckout(place) ? hooksIn(place) : place));
  const linked = [folder, ...hooksIn(folder)].map(realOf).filter((path) => !places.includes(dirname(path)));
  return [...new Set([...places, ...linked])].filter((path) => !holdsCheckout(path));
}

/** The changes to files that define the developer's hooks. The commit that brings them in must not run them. */
export function hookFileChanges(base: Checkout, folder: string, changes: TreeChange[]): TreeChange[] {
  const inCheckout = hookLocations(base, folder).filter((place) => isWithin(base.workTree, place));
  return changes.filter(
    ({ path }) =>
      HOOK_MANAGER_FILES.test(path) || inCheckout.some((place) => isWithin(place, join(base.workTree, fromRaw(path)))),
  );
}

/** The changed files that the command of one of the developer's filters names, by their path or as a Python module. */
export function filterScriptsAmong(base: Checkout, settings: Setting[], changes: TreeChange[]): string[] {
  const named = projectFilters(settings)
    .flatMap(
      ([, command]) => command.replace(/(?<=\s-m\s+)[\w.]+/, (name) => name.replaceAll(".", "/")).match(WORDS) ?? [],
    )
    .map((word) => word.replace(/["']/g, ""))
    // After `$(git rev-parse --show-toplevel)` or `$PWD`, what looks like an absolute path starts in the checkout.
    .flatMap((word) => [resolve(base.workTree, word), join(base.workTree, word.replace(/^\$\{?\w+\}?/, ""))])
    .filter((place) => !isWithin(place, base.workTree));
  const isNamed = (file: string): boolean => named.some((place) => isWithin(place, file) || file === `${place}.py`);
  return changes.map(({ path }) => fromRaw(path)).filter((path) => isNamed(join(base.workTree, path)));
}

const HOOK_MANAGER_CONFIGS: [manager: string, file: RegExp][] = [
  ["lefthook", /^\.?lefthook(-local)?\.\w+$/],
  ["pre-commit", /^\.pre-commit-config\.ya?ml$/],
];

/** The text of these hooks, and of the files from which a hook manager takes their commands. */
export function hookDefinitions({ workTree }: Checkout, folder: string, names: string[]): string {
  const scripts = names.map((name) => join(folder, name)).filter((file) => isExecutable(file));
  const read = (file: string): string => readText(file) ?? "";
  // Husky generates every hook, each of which does nothing unless the folder above has a script of its name.
  if (folder.endsWith("/_")) return names.map((name) => read(join(dirname(folder), name))).join("\n");
  const text = scripts.map(read).join("\n");
  const configs = HOOK_MANAGER_CONFIGS.filter(([manager]) => text.includes(manager)).flatMap(([, pattern]) =>
    listFolder(workTree).filter((name) => pattern.test(name)),
  );
  return [text, ...configs.map((name) => read(join(workTree, name)))].join("\n");
}
