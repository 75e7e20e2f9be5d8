import { isIPv4 } from "node:net";
import { join } from "node:path";
import { hostsIn, isPublicName, reachesInternet } from "../../../base/model/network.ts";
import type { SessionRecord } from "../../../base/model/record.ts";
import type { Env } from "../../../base/model/session.ts";
import { entryPoint } from "../../../base/system/entry-points.ts";
import type { Context } from "../../../core/context/context.ts";
import { hostsOf } from "../../../core/providers/injection.ts";
import { appendEvent } from "../../../core/store/events.ts";
import { type Confinement, INSIDE } from "../bubblewrap.ts";
import { type MountTable, realPaths, type Site, standIn } from "../mounts.ts";
import type { BridgeSettings, Forward } from "./bridge.ts";
import { type HostRule, LOOPBACK_NAMES, parseHostRule } from "./hosts.ts";
import { addressOf, nearAddresses } from "./machine.ts";
import { holdSessionNamespace } from "./namespace.ts";
import type { ProxyPolicy } from "./proxy.ts";
import { resolverSettings } from "./uplink.ts";

type SessionNetwork = Pick<Confinement, "enter" | "unsharesNetwork" | "bridge"> & { env: Env };

export interface NetworkRequest extends Pick<Site, "sandbox" | "scratch"> {
  /** The hosts of the client's model. */
  providerHosts: string[];
  /** These are never brought in, or the developer's database could stand in for the session's. */
  servicePorts: number[];
  mounts: MountTable;
  /** Takes what is to be closed when the sandbox has ended, or has failed to start. */
  atEnd(close: () => unknown): void;
}

const PROXY_VARIABLES = ["http_proxy", "https_proxy", "all_proxy"].flatMap((name) => [name, name.toUpperCase()]);
const NO_PROXY = Object.fromEntries(PROXY_VARIABLES.map((name) => [name, undefined]));
const FIRST_UNPRIVILEGED_PORT = 1024;
const MOST_REFUSALS_LOGGED = 1000;

/** The proxy's own address is added inside, where its port is known. */
function javaOptions(env: Env, proxiesLoopback: boolean): string {
  return [
    env.JAVA_TOOL_OPTIONS ?? [],
    // The JVM adds every loopback name to a list that is not empty.
    `-Dhttp.nonProxyHosts=${proxiesLoopback ? "" : "localhost"}`,
    // Maven 3.9 and 4 ignore the JVM's proxy unless told.
    "-Daether.connector.http.useSystemProperties=true",
    "-Daether.transport.apache.useSystemProperties=true",
  ]
    .flat()
    .join(" ");
}

/** Points programs at the proxy. Loopback means the sandbox's own, unless a rule claims the name for the machine's. */
function proxyVariables(env: Env, rules: HostRule[], forwarded: Forward[]): Env {
  const isForwarded = (rule: HostRule): boolean => forwarded.some(({ port }) => port === rule.port);
  const claimed = rules
    .filter((rule) => LOOPBACK_NAMES.includes(rule.name) && !isForwarded(rule))
    .map(({ name }) => name);
  const direct = LOOPBACK_NAMES.filter((name) => !claimed.includes(name)).join(",");
  const java = javaOptions(env, claimed.length > 0);
  return { ...NO_PROXY, NO_PROXY: direct, no_proxy: direct, NODE_USE_ENV_PROXY: "1", JAVA_TOOL_OPTIONS: java };
}

const usersProxies = (env: Env): string[] =>
  hostsOf(...PROXY_VARIABLES.map((name) => env[name]?.replace(/^(?!\w+:\/\/)/, "http://")));

/** The rules that name a port of this machine. With an uplink the sandbox has all its addresses, and not just loopback. */
async function forwardsFor(rules: HostRule[], hasUplink: boolean): Promise<Forward[]> {
  const addresses = await Promise.all(rules.map(addressOf));
  const isNear = nearAddresses();
  const forwards = rules.flatMap(({ name, port }, index) => {
    const address = addresses[index] ?? "";
    if (!/^(127\.|::1$)/.test(address) && !(hasUplink && isIPv4(address) && isNear(address))) return [];
    const ports = port === null ? [80, 443] : [port];
    return ports
      .filter((each) => hasUplink || each >= FIRST_UNPRIVILEGED_PORT)
      .map((each) => ({ address, name, port: each }));
  });
  return [...new Map(forwards.map((forward) => [`${forward.address} ${forward.port}`, forward])).values()];
}

/** Starts the proxy, and a bridge to it, if there is no uplink or a port of the machine is to be brought in. */
async function openWayOut(
  context: Context,
  { id, network }: SessionRecord,
  { providerHosts, servicePorts, mounts, scratch, atEnd }: NetworkRequest,
  hasUplink: boolean,
): Promise<Pick<SessionNetwork, "bridge" | "env">> {
  if (network === "none") return { env: NO_PROXY };
  const { env } = context;
  const hosts = hostsIn(network);
  const publicRules = reachesInternet(network) ? "all" : hosts.filter(isPublicName).map(parseHostRule);
  const rules = [
    ...hosts.filter((host) => !isPublicName(host)),
    ...providerHosts,
    ...(hasUplink ? usersProxies(env) : []),
  ].map(parseHostRule);
  const named = await forwardsFor(rules, hasUplink);
  const forwarded = named.filter(({ port }) => !servicePorts.includes(port));
  if (hasUplink && forwarded.length === 0) return { env: {} };
  const refused = new Set<string>();
  const onRefusal = (what: string): void => {
    if (refused.has(what) || refused.size >= MOST_REFUSALS_LOGGED) return;
    refused.add(what);
    appendEvent(context.layout, id, { type: "refused", layer: "network", what, reason: "not among the allowed hosts" });
  };
  const policy: ProxyPolicy = hasUplink
    ? { rules: forwarded, publicRules: [], env: {}, onRefusal }
    : { rules, publicRules, env, onRefusal };
  atEnd(await (await import("./proxy.ts")).startProxy(join(scratch, "proxy"), policy));
  const settings: BridgeSettings = { socket: `${INSIDE}/proxy`, forwarded };
  mounts.add({ kind: "read-only", path: settings.socket, source: join(scratch, "proxy") });
  return {
    bridge: { command: [...entryPoint("sandbox-init"), JSON.stringify(settings)], isProxy: !hasUplink },
    env: hasUplink ? {} : proxyVariables(env, rules, named),
  };
}

/** Readies the network of one sandbox. Whatever fails, that is never the machine's own, unless it was asked for. */
export async function openNetwork(
  context: Context,
  record: SessionRecord,
  request: NetworkRequest,
): Promise<SessionNetwork> {
  if (record.network === "host") return { enter: [], unsharesNetwork: false, env: {} };
  const wantsUplink = reachesInternet(record.network);
  // Where no namespace can be shared, bubblewrap makes one for this sandbox alone.
  const shared = await holdSessionNamespace({ ...request, wantsUplink, env: context.env }).catch(() => null);
  if (shared) request.atEnd(shared.release);
  const hasUplink = Boolean(shared?.uplink);
  for (const path of hasUplink ? realPaths(["/etc/resolv.conf"]) : [])
    request.mounts.add({ kind: "read-only", path, source: standIn(request.scratch, resolverSettings()) });
  const wayOut = await openWayOut(context, record, request, hasUplink);
  return { ...wayOut, enter: shared?.enter ?? [], unsharesNetwork: shared === null };
}
