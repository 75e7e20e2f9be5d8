import { once } from "node:events";
import { RequestError, Server } from "proxy-chain";
import type { Env } from "../../base/model/session.ts";
import { type HostRule, isAllowed, LOOPBACK_NAMES, parseHostRule } from "./hosts.ts";

/** The user's own proxy, if they need one to reach this host. */
function upstreamFor(env: Env, hostname: string, port: number, isHttp: boolean): string | null {
  const exempt = (env.no_proxy ?? env.NO_PROXY ?? "").split(/[\s,]+/).map((name) => name.replace(/^\*?\./, ""));
  const direct = [...LOOPBACK_NAMES, ...exempt.flatMap((name) => [name, `*.${name}`])].map(parseHostRule);
  if (exempt.includes("*") || isAllowed(direct, hostname, port)) return null;
  return (isHttp ? (env.http_proxy ?? env.HTTP_PROXY) : (env.https_proxy ?? env.HTTPS_PROXY)) || null;
}

/** An HTTP proxy on a Unix socket that reaches these hosts and no others. Gives the function that stops it. */
export async function startProxy(
  socket: string,
  rules: HostRule[],
  env: Env,
  onRefusal: (target: string) => void,
): Promise<() => Promise<void>> {
  const proxy = new Server({
    prepareRequestFunction({ hostname, port, isHttp }) {
      if (isAllowed(rules, hostname, port)) return { upstreamProxyUrl: upstreamFor(env, hostname, port, isHttp) };
      onRefusal(`${hostname}:${port}`);
      throw new RequestError(`gz-ia: this session's network does not include ${hostname}:${port}.\n`, 403);
    },
  });
  // proxy-chain takes a connection with no peer address for a dead one, and a Unix socket never has one.
  proxy.server.prependListener("connection", (peer) => Object.defineProperty(peer, "remoteAddress", { value: socket }));
  await once(proxy.server.listen(socket), "listening");
  return () => proxy.close(true);
}
