import { closeSync, rmSync } from "node:fs";
import { join } from "node:path";
import { toHarnessError } from "../../../base/model/error.ts";
import type { Env } from "../../../base/model/session.ts";
import { findBubblewrap } from "../bubblewrap.ts";
import type { Site } from "../mounts.ts";
import {
  holdNamespaces,
  type Made,
  openAll,
  startSetUpShell,
  systemProgram,
  unavailable,
} from "../shared-namespaces.ts";
import { hasRoutes } from "./machine.ts";
import { hasResolver, startUplink, UPLINKS, type Uplink, writeRoutes } from "./uplink.ts";

/** The network that a session's sandboxes share. */
export interface SessionNamespace {
  /** Goes before a command that is to run in it. The command keeps its user and gains no capability. */
  enter: string[];
  /** Null if it has only a loopback. */
  uplink: Uplink | null;
  /** Why each better uplink is not in use. */
  passedOver: string[];
  release(): void;
}

type NamespaceRequest = Pick<Site, "sandbox" | "scratch" | "env"> & { wantsUplink: boolean };

// A server of the session's may take any port, as in a container.
const LOOPBACK_SCRIPT = "{ echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start; } 2>/dev/null";
// The uplink carries only IPv4, for which the routes are.
const UPLINK_SCRIPT = `${LOOPBACK_SCRIPT}
{ echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6; } 2>/dev/null
"$1" -m 600 "$2" && echo $$ && read -r _ && "$3" -batch "$4" && echo done`;

const namespacesOf = (pid: string): string[] => [`/proc/${pid}/ns/user`, `/proc/${pid}/ns/net`];

async function makeLoopback(env: Env): Promise<number[]> {
  const shell = startSetUpShell([findBubblewrap(env), "--unshare-net"], `${LOOPBACK_SCRIPT}; echo $$; read -r _`, []);
  try {
    return openAll(namespacesOf(await shell.answer()));
  } finally {
    shell.end();
  }
}

/** If any step fails the namespace is dropped, so that no sandbox gets an uplink without the routes. */
async function makeWithUplink(uplink: Uplink, { scratch, env }: NamespaceRequest): Promise<number[]> {
  if (!hasRoutes() || !hasResolver()) throw unavailable("this machine has no IPv4 route or name server");
  const lifeline = join(scratch, "lifeline");
  const args = [systemProgram("mkfifo", "coreutils"), lifeline, systemProgram("ip", "iproute2"), writeRoutes(scratch)];
  const shell = startSetUpShell([findBubblewrap(env), "--unshare-net"], UPLINK_SCRIPT, args);
  let descriptors: number[] = [];
  try {
    const pid = await shell.answer();
    descriptors = openAll([...namespacesOf(pid), lifeline]);
    await startUplink(uplink, pid, lifeline, scratch, env);
    shell.proceed();
    await shell.answer();
    return descriptors;
  } catch (error) {
    descriptors.forEach(closeSync);
    throw error;
  } finally {
    shell.end();
    rmSync(lifeline, { force: true });
  }
}

async function make(request: NamespaceRequest): Promise<Made> {
  const passedOver: string[] = [];
  for (const uplink of request.wantsUplink ? UPLINKS : []) {
    try {
      return { descriptors: await makeWithUplink(uplink, request), notes: [uplink, ...passedOver] };
    } catch (error) {
      passedOver.push(`${uplink}: ${toHarnessError(error).message}`);
    }
  }
  return { descriptors: await makeLoopback(request.env), notes: ["", ...passedOver] };
}

/** Joins the session's network, or makes it. Throws, with the reason, where the system forbids that. */
export async function holdSessionNamespace(request: NamespaceRequest): Promise<SessionNamespace> {
  const nsenter = systemProgram("nsenter");
  // A sandbox that is to have no internet must not join one that was started with it.
  const holders = join(request.sandbox, request.wantsUplink ? "network" : "loopback");
  const { paths, notes, release } = await holdNamespaces(holders, () => make(request));
  return {
    enter: [nsenter, "--preserve-credentials", `--user=${paths[0]}`, `--net=${paths[1]}`, "--"],
    uplink: UPLINKS.find((name) => name === notes[0]) ?? null,
    passedOver: notes.slice(1),
    release,
  };
}
