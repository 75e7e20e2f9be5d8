import { lookup } from "node:dns/promises";
import { once } from "node:events";
import type { LookupFunction } from "node:net";
import {
  type PrepareRequestFunctionOpts as Opts,
  RequestError,
  type PrepareRequestFunctionResult as Route,
  Server,
} from "proxy-chain";
import type { Env } from "../../../base/model/session.ts";
import { type HostRule, isAllowed, LOOPBACK_NAMES, parseHostRule } from "./hosts.ts";
import { nearAddresses } from "./machine.ts";

/** The user's own proxy, if they need one to reach this host. */
function upstreamFor(env: Env, hostname: string, port: number, isHttp: boolean): string | null {
  const exempt = (env.no_proxy ?? env.NO_PROXY ?? "").split(/[\s,]+/).map((name) => name.replace(/^\*?\./, ""));
  const direct = [...LOOPBACK_NAMES, ...exempt.flatMap((name) => [name, `*.${name}`])].map(parseHostRule);
  if (exempt.includes("*") || isAllowed(direct, hostname, port)) return null;
  return (isHttp ? (env.http_proxy ?? env.HTTP_PROXY) : (env.https_proxy ?? env.HTTPS_PROXY)) || null;
}

export interface ProxyPolicy {
  /** These hosts are reached, wherever they are. */
  rules: HostRule[];
  /** These are reached unless they are this machine or link-local. */
  publicRules: HostRule[] | "all";
  /** The variables that name the user's own proxy. */
  env: Env;
  onRefusal(target: string): void;
}

/** Null refuses. A name is looked up once, or it could lead elsewhere by the time of the connection. */
async function routeTo(policy: ProxyPolicy, { hostname, port, isHttp }: Opts): Promise<Route | null> {
  const upstreamProxyUrl = upstreamFor(policy.env, hostname, port, isHttp);
  if (isAllowed(policy.rules, hostname, port)) return { upstreamProxyUrl };
  if (policy.publicRules !== "all" && !isAllowed(policy.publicRules, hostname, port)) return null;
  const found = await lookup(hostname.replace(/^\[|\]$/g, ""), { all: true }).catch(() => []);
  const isNear = nearAddresses();
  if (found.some(({ address }) => isNear(address))) return null;
  // Behind a proxy, only that one may know the name.
  if (upstreamProxyUrl !== null) return { upstreamProxyUrl };
  const [first] = found;
  if (first === undefined) throw new RequestError(`gz-ia: ${hostname} was not found.\n`, 502);
  const dnsLookup: LookupFunction = (_name, { all }, answer) => answer(null, all ? found : first.address, first.family);
  return { dnsLookup: dnsLookup as Route["dnsLookup"] };
}

/** An HTTP proxy on a Unix socket. Gives the function that stops it. */
export async function startProxy(socket: string, policy: ProxyPolicy): Promise<() => Promise<void>> {
  const proxy = new Server({
    async prepareRequestFunction(request) {
      const route = await routeTo(policy, request);
      if (route !== null) return route;
      const target = `${request.hostname}:${request.port}`;
      policy.onRefusal(target);
      throw new RequestError(`gz-ia: this session's network does not include ${target}.\n`, 403);
    },
  });
  // proxy-chain takes a connection with no peer address for a dead one, and a Unix socket never has one.
  proxy.server.prependListener("connection", (peer) => Object.defineProperty(peer, "remoteAddress", { value: socket }));
  await once(proxy.server.listen(socket), "listening");
  return () => proxy.close(true);
}
