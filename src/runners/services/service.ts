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
export class ServiceLocks {
  readonly folder: string;
  /** Held while a service starts or stops. */
  readonly changing: string;
  /** Has a locked file for each process that needs the services. */
  readonly users: string;
  readonly #id: string;

  constructor(layout: Layout, id: string) {
    this.folder = join(stateFolder(layout, id), "services");
    this.changing = join(this.folder, "lock");
    this.users = join(this.folder, "users");
    this.#id = id;
  }

  /** Held by the service's supervisor. */
  running(name: string): string {
    return join(this.folder, `${name}.lock`);
  }

  hasUsers(): boolean {
    return listFolder(this.users).some((name) => isLocked(join(this.users, name)));
  }

  /** Marks the service's processes. It is the same each time, so that those of a killed supervisor can be found. */
  keyOf(name: string): string {
    return `${this.#id}-${checksumOf(this.running(name))}`;
  }

  stopProcesses(name: string): Promise<boolean> {
    return stopFamily({ variable: "GZ_IA_RUN", value: this.keyOf(name), roots: [] });
  }
}
