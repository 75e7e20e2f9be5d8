// Each service has a supervisor of its own, because the agent, an `exec` and a preview share the service, and any of
// them may end first.

import { join } from "node:path";
import { createInterface } from "node:readline";
import { hint, toHarnessError } from "../../base/model/error.ts";
import { makeFolder } from "../../base/system/files.ts";
import { type Lock, lockOn, tryLock } from "../../base/system/lock.ts";
import { loadConfig, requireTrust } from "../../core/config/load.ts";
import { type Context, warnInSession } from "../../core/context/context.ts";
import { stateFolder } from "../../core/store/layout.ts";
import { openOutputLog, servicePrefix } from "../../core/store/output.ts";
import { sandboxFolder } from "../../core/store/outside.ts";
import { readRecord } from "../../core/store/records.ts";
import { type Program, runProcess } from "../launch.ts";
import { runnerOf } from "../runner-of.ts";
import { serviceLocks, servicesOf } from "./service.ts";

/** The supervisor is born holding its lock, as this descriptor. */
const LOCK_DESCRIPTOR = 3;
const LOOK_MS = 200;

/**
 * A sandbox ends with its first process, so this shell stays until the server has saved its data: `cat` ends only when
 * every process has closed the output. It also keeps the variable by which a service is found, where PostgreSQL and
 * Redis overwrite theirs.
 */
const OUTER_SHELL = `trap 'exit 143' TERM
{ sh -c "$1"; echo "It ended with exit status $?."; } 2>&1 | (trap '' TERM; exec cat)`;

async function programOf({ layout, env }: Context, id: string, name: string): Promise<Program> {
  const record = readRecord(layout, id);
  const loaded = await loadConfig(layout, env);
  requireTrust(loaded, "services");
  const service = servicesOf(loaded.values, record).find((one) => one.name === name);
  if (service === undefined) throw new Error("It is no longer in the config.");
  const data = join((runnerOf(record).hasPrivateGit ? sandboxFolder : stateFolder)(layout, id), "data", name);
  makeFolder(data);
  return {
    argv: ["sh", "-c", OUTER_SHELL, "gz-ia", service.command],
    env: { PORT: String(service.port), GZ_IA_DATA: data },
    data,
    read({ stdout, stderr }, log) {
      for (const input of [stdout, stderr])
        createInterface({ input }).on("line", (line) => log(`${servicePrefix(name)}${line}\n`));
      return () => {};
    },
  };
}

/** The last user stops the service. This process does so only if that one was killed. */
export async function superviseService(context: Context, id: string, name: string): Promise<void> {
  const locks = serviceLocks(context.layout, id);
  const unused = new AbortController();
  let changing: Lock | null = null;
  const watch = setInterval(() => {
    if (changing !== null || locks.hasUsers()) return;
    changing = tryLock(locks.changing);
    if (changing === null) return;
    if (!locks.hasUsers()) return unused.abort();
    changing.release();
    changing = null;
  }, LOOK_MS);
  try {
    const program = { ...(await programOf(context, id, name)), halt: unused.signal };
    const options = { stdio: "log", key: locks.keyOf(name), endsOnSignal: true } as const;
    const { status } = await runProcess(context, readRecord(context.layout, id), program, options);
    // The outer shell has any other status only if it was told to stop.
    if (status === 0) {
      const hints = [hint("See why", ["gz-ia", "logs", id, "--output"])];
      warnInSession(context, id, { message: `Service ${name} has ended by itself.`, hints });
    }
  } catch (error) {
    openOutputLog(context.layout, id).write(`${servicePrefix(name)}${toHarnessError(error).message}\n`);
  } finally {
    clearInterval(watch);
    await locks.stopProcesses(name);
    lockOn(LOCK_DESCRIPTOR).release();
  }
}
