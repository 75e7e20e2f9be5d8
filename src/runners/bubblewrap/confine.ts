import { mkdtempSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { readSettings } from "../../base/git/config.ts";
import { type ConfigEntry, overridesIn, withOverrides } from "../../base/git/environment.ts";
import { trackedParts } from "../../base/git/tracked-files.ts";
import type { Launch, SandboxNeeds } from "../../base/model/launch.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import type { Env } from "../../base/model/session.ts";
import { removeTree } from "../../base/system/files.ts";
import { loadConfig, requireTrust } from "../../core/config/load.ts";
import { type Context, requireRepository, warnInSession } from "../../core/context/context.ts";
import type { Started, StartOptions } from "../runner.ts";
import { INSIDE, inBubblewrap } from "./bubblewrap.ts";
import { provideCaches } from "./caches.ts";
import { restoreSettings } from "./client-state.ts";
import { withoutSecretVariables } from "./credentials.ts";
import { planFileSystem } from "./file-system.ts";
import { gitDirsOf, privateGitOf } from "./git/directories.ts";
import { openPrivateGit } from "./git/upkeep.ts";
import { makeHomeCopyOnWrite } from "./home/home.ts";
import { withWorktreePathsSetInside } from "./late-variables.ts";
import { openNetwork } from "./network/network.ts";
import { probeSandbox } from "./probe.ts";
import { seccompFilter } from "./seccomp.ts";
import { signalAgent } from "./signals.ts";

const BUBBLEWRAP_FAILED = 1;
/** Short, since a database puts its socket there. */
const DATA_INSIDE = `${INSIDE}/data`;

const NO_NEEDS: SandboxNeeds = {
  shared: [],
  throwaway: [],
  protectedFiles: [],
  protectedFolders: [],
  readable: [],
  variables: [],
  hosts: [],
};

/** The signing keys are hidden, so asking for a signature would fail every commit. */
const UNSIGNED: ConfigEntry[] = [
  ["commit.gpgSign", "false"],
  ["tag.gpgSign", "false"],
];

function environmentInside(env: Env, caches: Env, kept: string[]): Env {
  const inside = { ...withoutSecretVariables(env, kept), ...caches };
  const temporary = { TMPDIR: "/tmp", TMP: undefined, TEMP: undefined };
  return withOverrides({ ...inside, ...temporary }, [...overridesIn(inside), ...UNSIGNED]);
}

/** Turns a launch into one that runs in the session's sandbox. This process must start it, and it dies with this process. */
export async function confine(
  context: Context,
  record: SessionRecord,
  launch: Launch,
  options: StartOptions,
): Promise<Started> {
  const { layout } = context;
  const { socket, data } = options;
  const needs = { ...NO_NEEDS, ...options.needs };
  const loaded = await loadConfig(layout, context.env);
  requireTrust(loaded, "sandbox");
  const session = privateGitOf(requireRepository(context), layout, record);
  const pendingSettings = readSettings(gitDirsOf(session).outer);
  // The developer's index may be damaged, and a session can do without their files.
  const pendingParts = trackedParts(session.repository).catch(() => []);
  const [settings, tracked, closePrivateGit] = await Promise.all([
    pendingSettings,
    pendingParts,
    openPrivateGit(context, session, pendingSettings),
  ]);

  // Under /tmp, where no sandbox sees it and a socket's path is short enough.
  const scratch = mkdtempSync("/tmp/gz-ia-");
  const closers: (() => unknown)[] = [closePrivateGit];
  const atEnd = (close: () => unknown): void => void closers.unshift(close);
  const free = async (): Promise<void> => {
    await Promise.all(closers.map((close) => close()));
    removeTree(scratch);
  };
  try {
    const home = launch.env.HOME || userInfo().homedir;
    const site = { home, base: layout.base, worktree: record.path, sandbox: session.folder, scratch, env: launch.env };
    const { sandbox: config, services } = loaded.values;
    const kept = [...needs.variables, ...config.env, ...options.given];
    const request = { session, launch, config, needs, socket, settings, kept, tracked };
    const { mounts, loose, keptReal } = planFileSystem(layout, site, request);
    if (data) mounts.add({ kind: "writable", path: DATA_INSIDE, source: data });
    const servicePorts = Object.values({ ...services }).map(({ port }) => port);
    const providerHosts = needs.hosts;
    const network = await openNetwork(context, record, { ...site, providerHosts, servicePorts, mounts, atEnd });
    const view = await makeHomeCopyOnWrite(mounts, { ...site, keptReal, enter: network.enter });
    atEnd(view.release);
    if (view.missesEarlierWrites) {
      const message = `This run has a read-only home folder, without what the session wrote there: ${view.whyReadOnly}.`;
      warnInSession(context, record.id, { message });
    }
    const caches = provideCaches(mounts, site);
    const filter = join(scratch, "seccomp");
    writeFileSync(filter, seccompFilter());
    const env = {
      ...environmentInside(launch.env, caches, kept),
      ...network.env,
      ...(data && { GZ_IA_DATA: DATA_INSIDE }),
    };
    const inside = withWorktreePathsSetInside({ ...launch, env }, record.path);
    return {
      launch: inBubblewrap(inside, { ...network, mounts, enter: view.enter, filter }),
      signal: (name, child) => void signalAgent(name, child),
      explain: async (status) => (status === BUBBLEWRAP_FAILED ? probeSandbox(context.env) : undefined),
      async release() {
        for (const message of restoreSettings(loose)) warnInSession(context, record.id, { message });
        await free();
      },
    };
  } catch (error) {
    await free();
    throw error;
  }
}
