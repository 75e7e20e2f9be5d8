import { type DiffDisplay, diffDisplay } from "../base/git/config.ts";
import type { Env } from "../base/model/session.ts";
import { forwardSignals } from "../base/system/signals.ts";
import { ended, findProgram, start } from "../base/system/spawn.ts";
import { requireRepository } from "../core/context/context.ts";
import { openContext } from "./open.ts";

export type { DiffDisplay };

export async function diffDisplayFor(root: string, env: Env): Promise<DiffDisplay> {
  const display = await diffDisplay(requireRepository(await openContext(root, env, () => {})));
  // Git names a default pager whether or not it is installed.
  const isMissing = /^[\w-]+$/.test(display.pager ?? "") && findProgram(display.pager ?? "", env) === null;
  return isMissing ? { ...display, pager: null } : display;
}

/** `pager` is a shell command from the user's own git config, and is run as git runs it. */
export async function withPager(
  pager: string,
  root: string,
  env: Env,
  write: (input: NodeJS.WritableStream | undefined) => Promise<void>,
): Promise<void> {
  const launch = { argv: ["sh", "-c", pager], cwd: root, env: { LESS: "FRX", LV: "-c", ...env } };
  const child = start(launch, ["pipe", "inherit", "inherit"]);
  const stopForwarding = forwardSignals((name) => child.kill(name));
  const exit = ended(child);
  try {
    await write(child.stdin ?? undefined);
  } finally {
    child.stdin?.end();
    await exit.finally(stopForwarding);
  }
}
