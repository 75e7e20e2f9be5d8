import { join } from "node:path";
import { exists } from "../../base/system/files.ts";
import { parseTable, tableOf } from "../../session/provision/install/manifests.ts";
import { readProjectFile } from "../../session/provision/install/project.ts";

const RUN_BY = { "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun" };

/** What starts the app in this checkout, going by its package.json. */
export function startScriptIn(checkout: string): string | null {
  const scripts = tableOf(parseTable(".json", readProjectFile(checkout, "package.json")).scripts);
  const script = ["dev", "start"].find((name) => name in scripts);
  const [, manager = "npm"] = Object.entries(RUN_BY).find(([lockFile]) => exists(join(checkout, lockFile))) ?? [];
  return script ? `${manager} run ${script}` : null;
}
