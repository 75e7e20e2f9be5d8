import { once } from "node:events";
import type { Socket } from "node:net";
import { join } from "node:path";
import { HarnessError } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { entryPoint } from "../../base/system/entry-points.ts";
import { exists, randomId, removeTree } from "../../base/system/files.ts";
import { acquireLock, isLocked, withLock } from "../../base/system/lock.ts";
import { poll } from "../../base/system/poll.ts";
import { throwIfInterrupted } from "../../base/system/signals.ts";
import { startDetached } from "../../base/system/spawn.ts";
import { loadConfig, requireTrust } from "../../core/config/load.ts";
import type { Context } from "../../core/context/context.ts";
import { lastOutput, outputSize } from "../../core/store/output.ts";
import type { Ports } from "../runner.ts";
import { runnerOf } from "../runner-of.ts";
import { type Service, serviceLocks, servicesOf } from "./service.ts";

const LOOK_MS = 40;
const GREETING_MS = 1000;
/** Its length, the protocol's version and a user, as `pg_isready` sends. */
const POSTGRES_GREETING = Buffer.from("\0\0\0\x17\0\x03\0\0user\0postgres\0\0", "latin1");
const POSTGRES_IS_STARTING = "C57P03";

/** PostgreSQL opens its port before it takes queries. */
async function turnsQueriesAway({ name, command, env }: Service, socket: Socket): Promise<boolean> {
  if (!/postgres|\bpg/i.test(JSON.stringify([name, command, env]))) return false;
  socket.write(POSTGRES_GREETING);
  const [reply] = await once(socket.resume(), "data", { signal: AbortSignal.timeout(GREETING_MS) }).catch(() => [""]);
  return reply.includes(POSTGRES_IS_STARTING);
}

async function answers(ports: Ports, service: Service): Promise<boolean> {
  const socket = (await ports.connect(service.port))?.on("error", () => {});
  return socket !== undefined && !(await turnsQueriesAway(service, socket).finally(() => socket.destroy()));
}

/** Call under `locks.changing`. */
async function bringUp(context: Context, id: string, service: Service, ports: Ports): Promise<void> {
  const { layout, env } = context;
  const { name, port, timeoutMs } = service;
  const locks = serviceLocks(layout, id);
  const logged = outputSize(layout, id);
  const failure = (what: string, advice: string): HarnessError =>
    new HarnessError("failed", `Service ${name} ${what}\n${lastOutput(layout, id, logged, name)}`.trim(), [advice]);
  const isSupervised = (): boolean => isLocked(locks.running(name));
  if (!isSupervised()) {
    await locks.stopProcesses(name);
    if (await answers(ports, service))
      throw failure(`cannot start, as another program has port ${port}.`, "Stop that program, then try again.");
    context.notify({ level: "progress", message: `Starting service ${name}` });
    await withLock(locks.running(name), ({ descriptor }) => {
      const argv = [...entryPoint("worker"), "service", layout.base, id, name];
      startDetached({ argv, cwd: "/", env }, ["ignore", "ignore", "ignore", descriptor]);
    });
  }
  const advice = `Under [services.${name}], command must stay in the foreground and listen on $PORT.`;
  const look = (): Promise<boolean> => {
    throwIfInterrupted(`Interrupted while service ${name} was starting.`);
    if (!isSupervised()) throw failure(`ended before it had opened port ${port}.`, advice);
    return answers(ports, service);
  };
  if (await poll(look, { everyMs: LOOK_MS, limitMs: timeoutMs })) return;
  throw failure(`did not open port ${port} in ${timeoutMs / 1000} s.`, `${advice} If it is slow, add: timeout = "5m"`);
}

/** Call under `locks.changing`. The service's supervisor may not have started it yet, so one try is not enough. */
async function bringDown(locks: ReturnType<typeof serviceLocks>, { name }: Service): Promise<void> {
  const hasEnded = (): Promise<boolean> => locks.stopProcesses(name).then(() => !isLocked(locks.running(name)));
  await poll(hasEnded, { everyMs: LOOK_MS });
}

/** Starts those of the session's services that are not running, in order. Gives what to call when done with them. */
export async function holdServices(context: Context, record: SessionRecord): Promise<() => Promise<void>> {
  const { reachPorts } = runnerOf(record);
  const loaded = await loadConfig(context.layout, context.env);
  const services = servicesOf(loaded.values, record);
  // On a runner, the gz-ia there holds them.
  if (reachPorts === undefined || services.length === 0) return async () => {};
  requireTrust(loaded, "services");
  const locks = serviceLocks(context.layout, record.id);
  const file = join(locks.users, randomId());
  const use = await acquireLock(file);
  const release = async (): Promise<void> => {
    use.release();
    removeTree(file);
    // The session may have been deleted meanwhile.
    if (!exists(locks.folder)) return;
    await withLock(locks.changing, async () => {
      for (const service of locks.hasUsers() ? [] : services.toReversed()) await bringDown(locks, service);
    });
  };
  try {
    await withLock(locks.changing, async () => {
      const ports = await reachPorts(context, record);
      try {
        for (const service of services) await bringUp(context, record.id, service, ports);
      } finally {
        await ports.close();
      }
    });
    return release;
  } catch (error) {
    await release();
    throw error;
  }
}
