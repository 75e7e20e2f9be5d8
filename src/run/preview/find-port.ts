import { get } from "node:http";
import { portsOpenedBy } from "../../base/system/loopback.ts";
import { poll } from "../../base/system/poll.ts";
import { membersOf, type ProcessFamily } from "../../base/system/stop.ts";
import type { Ports } from "../../runners/runner.ts";
import { agentFor } from "./proxy.ts";

const LOOK_MS = 200;
/** How long an app whose API answers has to open the port of its pages. */
const GRACE_MS = 3000;

type Answer = "waiting" | "page" | "other";

/** Null if the port does not speak HTTP, or not yet. */
function askForPage(ports: Ports, port: number, signal: AbortSignal): Promise<Answer | null> {
  return new Promise((settle) => {
    get({ port, agent: agentFor(ports, port), headers: { Accept: "text/html" }, signal }, (response) => {
      const { statusCode = 0, headers } = response.destroy();
      const isPage = headers.location !== undefined || (statusCode < 400 && headers["content-type"]?.includes("html"));
      settle(isPage ? "page" : "other");
    }).on("error", () => settle(null));
  });
}

/** Of the ports that the app's own processes open, the first that serves a page. Null once the app has ended. */
export async function findAppPort(app: ProcessFamily, ports: Ports, ended: AbortSignal): Promise<number | null> {
  const answers = new Map<number, Answer | null>();
  const found = new AbortController();
  const portWith = (wanted: Answer): number | undefined => [...answers].find(([, answer]) => answer === wanted)?.[0];
  let deadline = Number.POSITIVE_INFINITY;
  const look = (): number | undefined => {
    for (const port of portsOpenedBy(membersOf(app).map(({ pid }) => pid))) {
      if (answers.get(port)) continue;
      answers.set(port, "waiting");
      void askForPage(ports, port, found.signal).then((answer) => answers.set(port, answer));
    }
    if (portWith("other") !== undefined) deadline = Math.min(deadline, Date.now() + GRACE_MS);
    return portWith("page") ?? (Date.now() > deadline ? portWith("other") : undefined);
  };
  return poll(look, { everyMs: LOOK_MS, signal: ended }).finally(() => found.abort());
}
