// An uplink is a program that carries a session's packets to the internet, as ordinary connections of the developer's.

import { closeSync, openSync, writeFileSync } from "node:fs";
import { isIPv4 } from "node:net";
import { join } from "node:path";
import type { Env } from "../../../base/model/session.ts";
import { readText } from "../../../base/system/files.ts";
import { poll } from "../../../base/system/poll.ts";
import { findProgram, startDetached } from "../../../base/system/spawn.ts";
import { SYSTEM_PATH, unavailable } from "../shared-namespaces.ts";
import { nearAddresses, nearRanges } from "./machine.ts";

/** Best first. */
export const UPLINKS = ["pasta", "slirp4netns"] as const;
export type Uplink = (typeof UPLINKS)[number];

/** A range that is reserved for protocols, so that no LAN or cloud has it. slirp4netns decides the last numbers. */
const SUBNET = "192.0.0";
const [GATEWAY, RESOLVER, ADDRESS] = [`${SUBNET}.2`, `${SUBNET}.3`, `${SUBNET}.100`];
const DEVICE = "tap0";
const PATIENCE_MS = 20_000;

/** Once its input has ended, which is when no supervisor holds the pipe, the subshell kills the process group. */
const UNTIL_INPUT_ENDS = 'exec 4<&0 </dev/null; (read -r _ <&4; kill -KILL 0) & "$@" 4<&-; echo failed >&3';

/** Each writes to `readyFile`, which is also descriptor 3, once the device is up. */
function optionsOf(uplink: Uplink, pid: string, readyFile: string): string[] {
  if (uplink === "slirp4netns")
    return [
      "--configure",
      `--cidr=${SUBNET}.0/24`,
      "--mtu=65520",
      "--disable-host-loopback",
      "--ready-fd=3",
      pid,
      DEVICE,
    ];
  return [
    ...["--foreground", "--quiet", "--config-net", "--ipv4-only", "--no-map-gw", "--no-netns-quit"],
    ...["-t", "none", "-u", "none", "-T", "none", "-U", "none", "--ns-ifname", DEVICE],
    ...["--address", ADDRESS, "--netmask", "24", "--gateway", GATEWAY, "--dns-forward", RESOLVER],
    ...["--runas", `${process.getuid?.()}:${process.getgid?.()}`, "--pid", readyFile, pid],
  ];
}

/** Joins the network of process `pid` to the internet, for as long as any process has `lifeline` open for writing. */
export async function startUplink(
  uplink: Uplink,
  pid: string,
  lifeline: string,
  scratch: string,
  env: Env,
): Promise<void> {
  const program = findProgram(uplink, env);
  if (program === null) throw unavailable("it is not installed");
  const [readyFile, logFile] = [join(scratch, `${uplink}.ready`), join(scratch, `${uplink}.log`)];
  const [input, log, ready] = [openSync(lifeline, "r"), openSync(logFile, "w"), openSync(readyFile, "w")];
  const argv = ["/bin/sh", "-c", UNTIL_INPUT_ENDS, "gz-ia", program, ...optionsOf(uplink, pid, readyFile)];
  startDetached({ argv, cwd: "/", env: { ...SYSTEM_PATH, HOME: env.HOME } }, [input, log, log, ready]);
  [input, log, ready].forEach(closeSync);
  const answer = await poll(() => readText(readyFile) || null, { everyMs: 2, limitMs: PATIENCE_MS });
  if (answer !== null && !answer.includes("failed")) return;
  const complaints = (readText(logFile) ?? "").split("\n").filter((line) => line !== "" && !line.includes("syslog"));
  throw unavailable(complaints.at(-1) ?? "it did not start");
}

/**
 * Writes the commands for `ip -batch` that keep this machine's addresses, and link-local ones, inside the sandbox. They
 * are local routes on the uplink's own device, as a socket that is bound to a device ignores a route that forbids.
 */
export function writeRoutes(scratch: string): string {
  const ranges = nearRanges().filter((range) => range !== `${ADDRESS}/32`);
  writeFileSync(join(scratch, "routes"), ranges.map((range) => `route append local ${range} dev ${DEVICE}\n`).join(""));
  return join(scratch, "routes");
}

const NAMESERVER = /^nameserver\s+(\S+).*\n?/gm;

export const hasResolver = (): boolean =>
  [...(readText("/etc/resolv.conf") ?? "").matchAll(NAMESERVER)].some(([, address = ""]) => isIPv4(address));

/** The text of resolv.conf inside. The uplink answers for a resolver that the sandbox cannot reach itself. */
export function resolverSettings(): string {
  const isNear = nearAddresses();
  return (readText("/etc/resolv.conf") ?? "").replace(NAMESERVER, (line, address: string) =>
    !isIPv4(address) ? "" : isNear(address) ? `nameserver ${RESOLVER}\n` : line,
  );
}
