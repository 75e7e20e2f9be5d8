import type { Network } from "../../../base/model/session.ts";
import { listeners } from "../../../base/system/loopback.ts";

/** As libc, Node, curl and the JVM put it. */
const REFUSAL = /connection refused|ECONNREFUSED|(failed to|could not|couldn't|cannot|can't) connect/i;

/** If a command's output tells of a refused connection and names a port that is open outside, how to let that in. */
export function howToLetIn(network: Network, output: string): string | null {
  if (network === "host" || !REFUSAL.test(output)) return null;
  const named = new Set(output.match(/(?<![\w.])\d{2,5}(?!\w|\.\d)/g));
  const given = network === "none" ? [] : [network].flat();
  const ports = [...new Set(listeners("self").map(({ port }) => port))].filter(
    (port) => named.has(`${port}`) && !given.some((host) => host.endsWith(`:${port}`)),
  );
  if (ports.length === 0) return null;
  const wider = [...given, ...ports.map((port) => `127.0.0.1:${port}`)];
  return (
    `Port ${ports.join(" and ")} is open on your machine, which the sandbox does not reach. To let it in, start a ` +
    `session with --network ${wider.join(",")}, or put network = ${JSON.stringify(wider)} under [sandbox] in the config.`
  );
}
