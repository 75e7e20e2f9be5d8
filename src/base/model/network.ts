import { HarnessError } from "./error.ts";
import type { Network } from "./session.ts";

const HOST = /^(?:\*\.)?(?:[\w-]+(?:\.[\w-]+)*\.?|\[[\da-f:]+\])(?::(\d+))?$|^[\da-f]*:[\da-f]*:[\da-f:]*$/i;
const HIGHEST_PORT = 65_535;

/** `open` and `none` are no hosts: in a list they would allow a machine of that name, and not what they say. */
export function isHost(text: string): boolean {
  const match = HOST.exec(text);
  const port = Number(match?.[1] ?? 1);
  return match !== null && port >= 1 && port <= HIGHEST_PORT && !/^(open|none)$/i.test(text);
}

export function checkNetwork(network: Network): Network {
  if (network === "open" || network === "none") return network;
  const wrong = Array.isArray(network) ? network.find((host) => !isHost(host)) : network;
  if (wrong === undefined) return network;
  throw new HarnessError("usage", `"${network}" is not a network: "${wrong}" cannot be in a list of hosts.`, [
    "Give open alone, none alone, or hosts such as: --network example.com,*.example.org:443",
  ]);
}
