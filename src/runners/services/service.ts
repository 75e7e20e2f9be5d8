import { join } from "node:path";
import type { Config, ServiceSettings } from "../../base/model/config.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import type { Env } from "../../base/model/session.ts";
import { checksumOf } from "../../base/model/text.ts";
import { listFolder } from "../../base/system/files.ts";
import { isLocked } from "../../base/system/lock.ts";
import { stopFamily } from "../../base/system/stop.ts";
import { type Layout, stateFolder } from "../../core/store/layout.ts";
import { runnerOf } from "../runner-of.ts";

/** A service as one session has it. */
export interface Service extends ServiceSettings {
  name: string;
}

/** Services count down from the last of a session's ten ports, which leaves `GZ_IA_PORT` to its app. */
const LAST_PORT = 9;

export const hasOwnLoopback = (record: SessionRecord): boolean =>
  runnerOf(record).confines && record.network !== "host";

export function servicesOf(config: Config, record: SessionRecord): Service[] {
  return Object.entries({ ...config.services }).map(([name, settings], index) => ({
    ...settings,
    name,
    port: hasOwnLoopback(record) ? settings.port : (record.port ?? 0) + LAST_PORT - index,
  }));
}

/** What tells a session's processes where its services are. */
export function variablesFor(services: Service[]): Env {
  return Object.fromEntries(
    services.flatMap(({ name, port, env }) => [
      [`GZ_IA_PORT_${name.toUpperCase().replaceAll("-", "_")}`, String(port)],
      ...Object.entries(env).map(([key, value]) => [key, value.replace(/\$PORT\b|\$\{PORT\}/g, String(port))]),
    ]),
  );
}

/** The locks by which a session's processes share its services. */
export function serviceLocks(layout: Layout, id: string) {
  const folder = join(stateFolder(layout, id), "services");
  const users = join(folder, "users");
  const running = (name: string): string => join(folder, `${name}.lock`);
  const keyOf = (name: string): string => `${id}-${checksumOf(running(name))}`;
  return {
    folder,
    /** Held while a service starts or stops. */
    changing: join(folder, "lock"),
    /** Has a locked file for each process that needs the services. */
    users,
    hasUsers: () => listFolder(users).some((name) => isLocked(join(users, name))),
    /** Held by the service's supervisor. */
    running,
    /** Marks the service's processes. It is the same each time, so that those of a killed supervisor can be found. */
    keyOf,
    stopProcesses: (name: string) => stopFamily({ variable: "GZ_IA_RUN", value: keyOf(name), roots: [] }),
  };
}
