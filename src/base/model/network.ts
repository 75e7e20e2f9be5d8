import { HarnessError } from "./error.ts";
import type { Network } from "./session.ts";

const HOST = /^(?:\*\.)?(?:[\w-]+(?:\.[\w-]+)*\.?|\[[\da-f:]+\])(?::(\d+))?$|^[\da-f]*:[\da-f]*:[\da-f:]*$/i;
const HIGHEST_PORT = 65_535;

/** The kinds of network are no hosts: as such they would allow a machine of that name, and not what they say. */
export function isHost(text: string): boolean {
  const match = HOST.exec(text);
  const port = Number(match?.[1] ?? 1);
  return match !== null && port >= 1 && port <= HIGHEST_PORT && !/^(open|none|host)$/i.test(text);
}

export const reachesInternet = (network: Network): boolean => network === "host" || [network].flat().includes("open");
export const hostsIn = (network: Network): string[] => (Array.isArray(network) ? network.filter(isHost) : []);

/** The first entry that cannot be in this list. Beside `open` a host needs a port, which is then brought in. */
export function wrongEntryIn(list: string[]): string | undefined {
  const fits = (text: string): boolean =>
    isHost(text) && (!list.includes("open") || HOST.exec(text)?.[1] !== undefined);
  return list.find((text) => text !== "open" && !fits(text));
}

export function checkNetwork(network: Network): Network {
  if (network === "open" || network === "none" || network === "host") return network;
  const wrong = Array.isArray(network) ? wrongEntryIn(network) : network;
  if (wrong === undefined) return network;
  throw new HarnessError("usage", `"${network}" is not a network: "${wrong}" cannot be in this list.`, [
    "Give open, none or host alone, or hosts such as: --network example.com,*.example.org:443",
    "Or the internet and a port of your machine: --network open,127.0.0.1:5432",
  ]);
}

/** Such a name never lets a sandbox reach the machine, wherever it leads: anyone can have one point at the loopback. */
export const isPublicName = (host: string): boolean =>
  /^[^[]*\.[a-z][\w-]*\.?(:\d+)?$/i.test(host) && !/\.local(host)?\.?(:|$)/i.test(host);

function reaches(network: Network, entry: string): boolean {
  return network === "host" || [network].flat().includes(entry) || (reachesInternet(network) && isPublicName(entry));
}

/** What both networks reach. */
export function narrowerNetwork(wanted: Network, allowed: Network): Network {
  if (allowed === "host" || wanted === "none") return wanted;
  if (wanted === "host" || allowed === "none") return allowed;
  const common = [...new Set([wanted, allowed].flat())].filter(
    (entry) => reaches(wanted, entry) && reaches(allowed, entry),
  );
  return common.length === 1 && common[0] === "open" ? "open" : common;
}

export function widensNetwork(before: Network, after: Network): boolean {
  if (before === "host" || after === "none") return false;
  // Even an empty list lets the agent's own API through.
  return before === "none" || [after].flat().some((entry) => !reaches(before, entry));
}
