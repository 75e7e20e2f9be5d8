import { userInfo } from "node:os";
import type { Config } from "../../base/model/config.ts";
import { toHarnessError } from "../../base/model/error.ts";
import { CONTAINER_RUNNER } from "../../base/model/runner.ts";
import type { Finding } from "../../base/model/upkeep.ts";
import { nearestExisting, withTemporaryFolder } from "../../base/system/files.ts";
import { canHaveSandbox } from "../../base/system/platform.ts";
import { findProgram } from "../../base/system/spawn.ts";
import type { Context } from "../../core/context/context.ts";
import { CLIENTS } from "../../core/providers/clients.ts";
import { sandboxFolder } from "../../core/store/outside.ts";
import { makeHomeCopyOnWrite } from "../../runners/bubblewrap/home/home.ts";
import { MountTable, realLocation } from "../../runners/bubblewrap/mounts.ts";
import { holdSessionNamespace } from "../../runners/bubblewrap/network/namespace.ts";
import { probeSandbox } from "../../runners/bubblewrap/probe.ts";
import { builtInContainer } from "../../runners/far/places/built-in.ts";
import { installedEngine } from "../../runners/far/places/engine.ts";
import { finding } from "./finding.ts";

/** Mounts the overlays as a launch would, with the writes on the same disk, since that too decides whether it works. */
async function homeFinding({ layout, env, repository }: Context, writable: string[], scratch: string) {
  const { base } = layout;
  const home = env.HOME || userInfo().homedir;
  const mounts = new MountTable();
  for (const path of writable) mounts.add({ kind: "writable", path: realLocation(path) ?? path });
  const keptReal = repository ? [base, repository.commonDir] : [];
  const tryIn = async (sandbox: string): Promise<Finding> => {
    const view = await makeHomeCopyOnWrite(mounts, { home, base, sandbox, keptReal, enter: [], scratch, env });
    view.release();
    if (view.whyReadOnly !== null) {
      const message = `the home folder is read-only, and each session starts with empty caches: ${view.whyReadOnly}`;
      return finding("ok", "sandbox", message, ["For warm caches, see gz-ia's docs/isolation.md, The home folder."]);
    }
    const isWhole = mounts.covering(realLocation(home) ?? home)?.kind === "private";
    const limit = isWhole ? "" : ", apart from its top level and the other folders that lead to a mount";
    return finding("ok", "sandbox", `the home folder is copy-on-write${limit}, so sessions have your caches`);
  };
  return repository ? withTemporaryFolder(tryIn, nearestExisting(sandboxFolder(layout, "trial"))) : tryIn(scratch);
}

/** Makes a network as a launch would, and sends nothing through it. */
async function networkFinding({ env }: Context, scratch: string): Promise<Finding> {
  const namespace = holdSessionNamespace({ sandbox: scratch, wantsUplink: true, scratch, env });
  const failed = (error: unknown) => ({ uplink: null, passedOver: [toHarnessError(error).message], release() {} });
  const { uplink, passedOver, release } = await namespace.catch(failed);
  release();
  if (uplink !== null) return finding("ok", "sandbox", `each session has a network of its own, through ${uplink}`);
  const message = `each session has a network of its own, and reaches the internet only through an HTTP proxy (${passedOver.join("; ")})`;
  return finding("ok", "sandbox", message, [
    "For SSH, DNS and programs that ignore HTTPS_PROXY, install pasta: sudo apt install passt iproute2 (or dnf install passt, or pacman -S passt)",
  ]);
}

export async function sandboxFindings(context: Context, config: Config | null): Promise<Finding[]> {
  const engine = canHaveSandbox() ? undefined : installedEngine(context.env);
  if (engine) {
    const provider = config?.provider ?? CLIENTS.find(({ name }) => findProgram(name, context.env))?.name ?? null;
    // It throws if that provider's login would not reach the container.
    if (!config?.runners[CONTAINER_RUNNER]) builtInContainer(provider, context.env);
    return [finding("ok", "sandbox", `each sandboxed session gets a container, through ${engine}`)];
  }
  await probeSandbox(context.env);
  return [
    finding("ok", "sandbox", "bubblewrap works"),
    await withTemporaryFolder((scratch) => homeFinding(context, config?.sandbox.writable ?? [], scratch), "/tmp"),
    await withTemporaryFolder((scratch) => networkFinding(context, scratch), "/tmp"),
  ];
}
