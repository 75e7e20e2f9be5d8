import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { exists, readText, unlessMissing } from "../../base/system/files.ts";
import type { Context } from "../../core/context/context.ts";
import { findBubblewrap } from "./bubblewrap.ts";
import { probeSandbox } from "./probe.ts";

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
