import { dirname, isAbsolute, join } from "node:path";
import type { Env } from "../../../base/model/session.ts";
import { exists } from "../../../base/system/files.ts";
import { entriesOf, readPlainFile } from "../../../base/system/untrusted-files.ts";
import { realLocation } from "../mounts.ts";

// pnpm refuses to touch a node_modules that was filled from another store than the one it would use now. Left to
// itself in a sandbox it would choose a new one, since it cannot hard-link from the home folder into the worktree.

const STORE_VERSION = /\/v\d+$/;
const MODULES_FILE = "node_modules/.modules.yaml";

/** The store from which a checkout's node_modules was filled. The file is YAML in old versions and JSON in new ones. */
export function recordedStore(checkout: string): string | undefined {
  const modules = readPlainFile(join(checkout, MODULES_FILE), 2 ** 24) ?? "";
  const [, store = ""] = /^ *"?storeDir"?: +['"]?(\/[^\0\n]*?)['"]?,?$/m.exec(modules) ?? [];
  return STORE_VERSION.test(store) ? dirname(store) : undefined;
}

/** A path that one of these `key=value` or `key: value` files sets. */
export function pathSetIn(files: string[], key: string, home: string): string | undefined {
  const text = files.map((file) => readPlainFile(realLocation(file) ?? file) ?? "").join("\n");
  const [, value = ""] = new RegExp(`^\\s*(?:${key})\\s*[=:] *['"]?(.*?)['"]?\\s*$`, "m").exec(text) ?? [];
  const path = value.replace(/^(~|\$\{HOME\})(?=\/)/, () => home);
  return isAbsolute(path) ? path : undefined;
}

/** The store that pnpm uses for the developer, in the base checkout. */
export function developersStore(home: string, base: string, env: Env): string {
  const settings = join(env.XDG_CONFIG_HOME || join(home, ".config"), "pnpm");
  const files = [join(settings, "config.yaml"), join(home, ".npmrc"), join(settings, "rc")];
  return (
    recordedStore(base) ||
    env.pnpm_config_store_dir ||
    env.npm_config_store_dir ||
    pathSetIn(files, "store-dir|storeDir", home) ||
    join(env.PNPM_HOME || join(env.XDG_DATA_HOME || join(home, ".local/share"), "pnpm"), "store")
  );
}

export const isStore = (folder: string): boolean =>
  entriesOf(realLocation(folder) ?? folder).some(({ path }) => STORE_VERSION.test(path));

/** pnpm 10 and older read only npm's variable, of which npm warns at each command. So it is set only where of use. */
export function storeVariables(store: string, worktree: string, hasPnpm: boolean): Env {
  const has = (name: string): boolean => exists(join(worktree, name));
  const mayUsePnpm = has("pnpm-lock.yaml") || has("pnpm-workspace.yaml") || (hasPnpm && !has("package-lock.json"));
  return { pnpm_config_store_dir: store, ...(mayUsePnpm && { npm_config_store_dir: store }) };
}
