// Answers the developer's side. It keeps nothing in memory that matters, so it may be cut off at any moment.

import { join } from "node:path";
import { toHarnessError } from "../../base/model/error.ts";
import { entryPoint } from "../../base/system/entry-points.ts";
import { parseJson, randomId, removeTree } from "../../base/system/files.ts";
import type { Context } from "../../core/context/context.ts";
import { type Answer, asLine, HEARTBEAT_MS, type Requests } from "../../runners/far/protocol.ts";
import { eraseClone, placeFiles, tips, updateClone } from "./clone.ts";
import { examine } from "./examine.ts";
import { readLogs } from "./logs.ts";
import { isAlive, signalRun, startRun, statusOf, stopRuns } from "./runs.ts";
import { apply, ignoredFiles, look, make, release } from "./session.ts";
import type { Host, Site } from "./site.ts";
import { put, take, unpack } from "./transfers.ts";

/** A laptop that sleeps closes nothing. It connects anew when it wakes. */
const FORGOTTEN_MS = 120_000;

type Handlers = {
  [Name in Exclude<keyof Requests, "hello">]: (
    site: Site,
    request: Requests[Name],
  ) => Promise<Answer<Name> extends null ? unknown : Answer<Name>>;
};

const HANDLERS: Handlers = {
  examine,
  tips,
  put,
  take,
  unpack,
  updateClone,
  placeFiles,
  make,
  look,
  apply,
  logs: readLogs,
  start: startRun,
  status: statusOf,
  signal: signalRun,
  stop: stopRuns,
  isAlive,
  release,
  ignoredFiles,
  erase: eraseClone,
};

function siteAt(root: string, { repository, slurm }: Requests["hello"], { env, openContext }: Host): Site {
  const clone = join(root, repository);
  let context: Context | undefined;
  const open = async (): Promise<Context> => (context ??= await openContext(clone, env, () => {}));
  return { clone, transfers: join(root, "transfers", randomId()), slurm, env, open };
}

export async function serve(root: string, lines: AsyncIterableIterator<string>, host: Host): Promise<void> {
  // The other end has gone, which the end of the input tells too.
  process.stdout.on("error", () => {});
  const reply = (message: object): unknown => process.stdout.write(asLine(message));
  const underWay = new Set<Promise<unknown>>();
  let bytesRead = 0;
  const silence = setTimeout(() => process.stdin.push(null), FORGOTTEN_MS).unref();
  const heartbeat = setInterval(() => {
    // On a slow line, a request takes a while to arrive.
    if (underWay.size > 0 || process.stdin.bytesRead > bytesRead) {
      reply({});
      silence.refresh();
    }
    bytesRead = process.stdin.bytesRead;
  }, HEARTBEAT_MS);
  let site: Site | undefined;
  const answer = async (name: keyof Requests, request: never): Promise<unknown> => {
    if (name !== "hello" && site) return HANDLERS[name](site, request);
    site = siteAt(root, request, host);
    const [node, script] = entryPoint("far");
    return { node, script };
  };
  for await (const line of lines) {
    // A connection that is cut leaves half a line.
    const { call, name, request } = (parseJson(line) ?? {}) as { call?: number; name: keyof Requests; request: never };
    if (call === undefined) continue;
    const work: Promise<unknown> = answer(name, request)
      .then(
        (result) => reply({ call, result }),
        (error) => reply({ call, error: toHarnessError(error) }),
      )
      .finally(() => underWay.delete(work));
    underWay.add(work);
  }
  await Promise.all(underWay);
  clearInterval(heartbeat);
  if (site) removeTree(site.transfers);
}
