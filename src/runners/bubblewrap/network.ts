import { join } from "node:path";
import type { SessionRecord } from "../../base/model/record.ts";
import type { Env } from "../../base/model/session.ts";
import { entryPoint } from "../../base/system/entry-points.ts";
import type { Context } from "../../core/context/context.ts";
import { appendEvent } from "../../core/store/events.ts";
import type { BridgeSettings } from "./bridge.ts";
import { type Confinement, INSIDE } from "./bubblewrap.ts";
import { LOOPBACK_NAMES, parseHostRule } from "./hosts.ts";
import type { MountTable } from "./mounts.ts";

export interface SessionNetwork extends Pick<Confinement, "sharesNetwork" | "bridge"> {
  env: Env;
  close?(): Promise<void>;
}

const NO_PROXY = Object.fromEntries(
  ["http_proxy", "https_proxy", "all_proxy"]
    .flatMap((name) => [name, name.toUpperCase()])
    .map((name) => [name, undefined]),
);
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

/** Starts the proxy if the session's network is a list of hosts. `scratch` will hold its socket. */
export async function openNetwork(
  context: Context,
  { id, network }: SessionRecord,
  providerHosts: string[],
  mounts: MountTable,
  scratch: string,
): Promise<SessionNetwork> {
  if (network === "open") return { sharesNetwork: true, env: {} };
  if (network === "none") return { sharesNetwork: false, env: NO_PROXY };
  const rules = [...network, ...providerHosts].map(parseHostRule);
  const refused = new Set<string>();
  const { startProxy } = await import("./proxy.ts");
  const close = await startProxy(join(scratch, "proxy"), rules, context.env, (what) => {
    if (refused.has(what) || refused.size >= MOST_REFUSALS_LOGGED) return;
    refused.add(what);
    appendEvent(context.layout, id, { type: "refused", layer: "network", what, reason: "not among the allowed hosts" });
  });
  const socket = `${INSIDE}/proxy`;
  mounts.add({ kind: "read-only", path: socket, source: join(scratch, "proxy") });

  const local = rules.filter(({ name }) => LOOPBACK_NAMES.includes(name));
  const forwarded = new Map<number, BridgeSettings["forwarded"][number]>();
  for (const { name, port } of local)
    if (port !== null && port >= FIRST_UNPRIVILEGED_PORT) forwarded.set(port, { name, port });
  // Loopback means the sandbox's own, for the agent's test servers, unless the list claims the name for the host's.
  const claimed = local.filter(({ port }) => port === null || !forwarded.has(port)).map(({ name }) => name);
  const direct = LOOPBACK_NAMES.filter((name) => !claimed.includes(name)).join(",");
  const settings: BridgeSettings = { socket, forwarded: [...forwarded.values()] };
  return {
    sharesNetwork: false,
    bridge: [...entryPoint("sandbox-init"), JSON.stringify(settings)],
    env: {
      ...NO_PROXY,
      NO_PROXY: direct,
      no_proxy: direct,
      NODE_USE_ENV_PROXY: "1",
      JAVA_TOOL_OPTIONS: javaOptions(context.env, claimed.length > 0),
    },
    close,
  };
}
