import { HarnessError } from "../../base/model/error.ts";
import type { Env } from "../../base/model/session.ts";
import { capture } from "../../base/system/spawn.ts";
import { canHaveSandbox, inContainer } from "../container-hint.ts";
import { AGENT_PREFIX, findBubblewrap, ISOLATION, WITHOUT_SANDBOX } from "./bubblewrap.ts";
import { remedyFor, thisMachine } from "./remedies.ts";

/** Makes a real sandbox and runs nothing in it, since no setting says for sure whether one can be made. */
export async function probeSandbox(
  env: Env,
  system: Pick<NodeJS.Process, "platform" | "arch"> = process,
): Promise<void> {
  if (!canHaveSandbox(system)) {
    const message = `The sandbox needs Linux on x64 or arm64, and this is ${system.platform} on ${system.arch}.`;
    throw new HarnessError("no-sandbox", message, [inContainer("Start a session")]);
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
