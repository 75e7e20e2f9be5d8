import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { HarnessError } from "../../base/model/error.ts";
import type { Env } from "../../base/model/session.ts";
import { exists, readText, unlessMissing } from "../../base/system/files.ts";
import { canHaveSandbox, type System } from "../../base/system/platform.ts";
import { capture } from "../../base/system/spawn.ts";
import type { Context } from "../../core/context/context.ts";
import { inContainer } from "../container-hint.ts";
import { INSTALL_ENGINE, installedEngine } from "../far/places/engine.ts";
import { AGENT_PREFIX, findBubblewrap, ISOLATION, WITHOUT_SANDBOX } from "./bubblewrap.ts";
import { remedyFor, thisMachine } from "./remedies.ts";

/** Makes a real sandbox and runs nothing in it, since no setting says for sure whether one can be made. */
export async function probeSandbox(env: Env, system: System = process): Promise<void> {
  if (!canHaveSandbox(system)) {
    const message = `On ${system.platform} with ${system.arch}, the sandbox is a container.`;
    const next = installedEngine(env)
      ? inContainer("Start a session")
      : `${INSTALL_ENGINE} Then run the command again.`;
    throw new HarnessError("no-sandbox", message, [next]);
  }
  const argv = [findBubblewrap(env), ...ISOLATION, "--", ...AGENT_PREFIX];
  const { status, stderr } = await capture({ argv, cwd: "/", env });
  if (status === 0) return;
  const complaint = stderr.trim() || `exit status ${status}`;
  throw new HarnessError("no-sandbox", `bubblewrap cannot make a sandbox here: ${complaint}`, [
    remedyFor(complaint, thisMachine()),
    ...WITHOUT_SANDBOX,
  ]);
}

/**
 * Throws "no-sandbox", with the fix, unless a sandbox can be made here. A trial that passed is remembered until the
 * machine restarts. If the answer has gone stale, the launch itself fails, and nothing runs unconfined.
 */
export async function requireSandbox({ layout, env }: Context): Promise<void> {
  const memory = join(layout.home, "sandbox-works");
  const situation = (): string => `${readText("/proc/sys/kernel/random/boot_id")} ${findBubblewrap(env)}`;
  if (exists(memory) && readText(memory) === situation()) return;
  await probeSandbox(env);
  unlessMissing(() => writeFileSync(memory, situation()));
}
