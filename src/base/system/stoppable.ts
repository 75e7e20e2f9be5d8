import type { Env } from "../model/session.ts";
import { randomId } from "./files.ts";
import { processInfo } from "./process-table.ts";
import { holdSignals } from "./signals.ts";
import { stopFamily } from "./stop.ts";

/**
 * For other people's code, such as a hook, that runs while we hold signals back: a signal then stops it, so that we can
 * roll back and end. `work` must start its processes with `mark` in their environment.
 */
export async function stoppedBySignal<T>(work: (mark: Env) => Promise<T>): Promise<T> {
  const family = { variable: "GZ_IA_STEP", value: randomId(), roots: [] };
  let stopping: Promise<unknown> | undefined;
  const release = holdSignals((name) => {
    // Ctrl-C has reached them already, and a second signal would cut their clean-up short.
    if (name === "SIGINT" && processInfo(process.pid)?.inForeground) return;
    stopping ??= stopFamily(family).catch(() => {});
  });
  try {
    return await work({ [family.variable]: family.value });
  } finally {
    await stopping;
    release();
  }
}
