import { HarnessError } from "../../base/model/error.ts";
import type { Env } from "../../base/model/session.ts";
import { canHaveSandbox, type System } from "../../base/system/platform.ts";
import { capture } from "../../base/system/spawn.ts";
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
