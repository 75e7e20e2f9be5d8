import { mkdtempSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import type { Config } from "../../base/model/config.ts";
import type { Finding } from "../../base/model/upkeep.ts";
import { nearestExisting, removeTree } from "../../base/system/files.ts";
import type { Context } from "../../core/context/context.ts";
import { existingOutsideFolder } from "../../core/store/outside.ts";
import { makeHomeCopyOnWrite } from "../../runners/bubblewrap/home/home.ts";
import { MountTable, realLocation } from "../../runners/bubblewrap/mounts.ts";
import { probeSandbox } from "../../runners/bubblewrap/probe.ts";
import { finding } from "./finding.ts";

/** Mounts the overlays as a launch would, with the writes on the same disk, since that too decides whether it works. */
async function homeFinding({ layout, env, repository }: Context, config: Config | null): Promise<Finding> {
  const home = env.HOME || userInfo().homedir;
  const mounts = new MountTable();
  for (const path of config?.sandbox.writable ?? []) mounts.add({ kind: "writable", path: realLocation(path) ?? path });
  const scratch = mkdtempSync("/tmp/gz-ia-");
  const disk = existingOutsideFolder(layout) ?? nearestExisting(layout.home);
  const sandbox = repository ? mkdtempSync(join(disk, "home-trial-")) : scratch;
  try {
    const keptReal = repository ? [layout.base, repository.commonDir] : [];
    const view = await makeHomeCopyOnWrite(mounts, { home, base: layout.base, sandbox, keptReal, scratch, env });
    view.release();
    if (view.whyReadOnly !== null) {
      const message = `the home folder is read-only, and each session starts with empty caches: ${view.whyReadOnly}`;
      return finding("ok", "sandbox", message, ["For warm caches, see gz-ia's docs/isolation.md, The home folder."]);
    }
    const isWhole = mounts.covering(realLocation(home) ?? home)?.kind === "private";
    const limit = isWhole ? "" : ", apart from its top level and the other folders that lead to a mount";
    return finding("ok", "sandbox", `the home folder is copy-on-write${limit}, so sessions have your caches`);
  } finally {
    for (const folder of [sandbox, scratch]) removeTree(folder);
  }
}

export async function sandboxFindings(context: Context, config: Config | null): Promise<Finding[]> {
  await probeSandbox(context.env);
  return [finding("ok", "sandbox", "bubblewrap works"), await homeFinding(context, config)];
}
