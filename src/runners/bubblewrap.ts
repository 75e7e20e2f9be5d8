import { localProcesses } from "./local-processes.ts";
import type { Runner } from "./runner.ts";

/** Bubblewrap, like a pipe to a runner, turns an end by HUP, INT, KILL or TERM into these. */
const SIGNAL_STATUSES = [129, 130, 137, 143];

export const wasSignalledInside: Runner["wasSignalled"] = ({ signal, status }) =>
  signal !== null || SIGNAL_STATUSES.includes(status);

const loadExchange = (): Promise<typeof import("./bubblewrap/git/exchange.ts")> =>
  import("./bubblewrap/git/exchange.ts");

/** Both directories are on this disk, so one pass serves both directions. */
const exchange: Runner["bringBack"] = async (context, record) => (await loadExchange()).exchange(context, record);

/** Runs a process in a sandbox, on a private git directory. The code in `bubblewrap/` loads on first use. */
export const bubblewrap: Runner = {
  confines: true,
  hasPrivateGit: true,
  hasMirror: false,
  probe: async (context) => (await import("./bubblewrap/probe.ts")).requireSandbox(context),
  start: async (...request) => (await import("./bubblewrap/confine.ts")).confine(...request),
  wasSignalled: wasSignalledInside,
  ...localProcesses,
  reachPorts: async (context, record) => (await import("./bubblewrap/network/door.ts")).openDoor(context, record),
  adviseOn: async ({ network }, output) =>
    (await import("./bubblewrap/network/refused-ports.ts")).howToLetIn(network, output),
  bringBack: exchange,
  catchUp: async () => {},
  sendIn: exchange,
  otherWork: async (context, record) => (await loadExchange()).otherWork(context, record),
  unfinishedCommand: async (context, record) => (await loadExchange()).unfinishedCommand(context, record),
  free: async (context, id) => (await import("./bubblewrap/home/drop-caches.ts")).dropSandboxCaches(context, id),
  findFault: async (context, record) => (await import("./bubblewrap/git/upkeep.ts")).findFault(context, record),
};
