import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** The folder of the built bundles: whichever of them is running lies in it. */
export const BUNDLE_FOLDER = dirname(fileURLToPath(import.meta.url));

/** A file that is sent along with the bundles to a container, where it tells them that they are confined already. */
export const CONTAINED_MARK = "contained";
export const isContained = (): boolean => existsSync(join(BUNDLE_FOLDER, CONTAINED_MARK));

/** The command that starts one of gz-ia's own programs, with this same Node. */
export function entryPoint(
  name: "cli" | "hook" | "worker" | "mcp" | "acp" | "sandbox-init" | "far",
): [node: string, script: string] {
  return [process.execPath, join(BUNDLE_FOLDER, `${name}.cjs`)];
}
