import { HarnessError, hint } from "../../base/model/error.ts";
import type { Launch } from "../../base/model/launch.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { matchesWildcard } from "../../base/model/text.ts";
import { randomId } from "../../base/system/files.ts";
import { stopFamily } from "../../base/system/stop.ts";
import type { Context } from "../../core/context/context.ts";
import { type Link, readLink, updateLink } from "../../core/store/links.ts";
import { listRuns, liveRuns, requestStop } from "../../core/store/runs.ts";
import type { Started, StartOptions } from "../runner.ts";
import { connect, type Far, GLANCE_MS, PATIENT_MS } from "./connection.ts";
import { contact, hasFarSide, noteTrouble, tryExchangeWithRunner, warnOnce } from "./contact.ts";
import { placeOf } from "./places/place-of.ts";
import type { RunRequest } from "./protocol.ts";

export function requireLink({ layout }: Context, record: SessionRecord): Link {
  const link = readLink(layout, record.id);
  if (hasFarSide(link) && link.phase !== "missing") return link;
  throw new HarnessError("failed", `Runner ${record.runner?.name} no longer has session ${handleOf(record)}.`, [
    "Run the command again, and it is made anew from the mirror.",
  ]);
}

/** The only variables that leave this machine are those that the runner's `env` names. */
export function requestFor(
  { env }: Context,
  record: SessionRecord,
  run: Pick<RunRequest, "key" | "work" | "attached">,
): RunRequest {
  const { id, permission, sandboxed, network, start, synced, runner } = record;
  const patterns = runner?.settings.env ?? [];
  const carried = Object.entries(env).filter(([name]) => patterns.some((pattern) => matchesWildcard(pattern, name)));
  const variables = Object.fromEntries(carried);
  return { id, ...run, record: { permission, sandboxed, network, start, synced }, variables };
}

export const newRunKey = (): string => randomId() + randomId();

export const hasTerminal = (): boolean => process.stdin.isTTY === true && process.stdout.isTTY === true;

/** The second pipe, which gives a run that waits in `folder` its streams. */
export async function attachingLaunch(context: Context, far: Far, folder: string, terminal: boolean): Promise<Launch> {
  const place = await placeOf(far.address.settings);
  return place.launch(context, far.address, [far.node, far.script, "attach", folder], terminal);
}

/** Readies one process there. It gets this one's streams, and cannot outlive them. */
export async function startProcess(context: Context, record: SessionRecord, options: StartOptions): Promise<Started> {
  const { id } = record;
  const link = requireLink(context, record);
  const far = await contact(context, link, PATIENT_MS);
  const [key, terminal] = [newRunKey(), options.hasOwnStreams && hasTerminal()];
  const work = { kind: "process", ...options.process } as const;
  const folder = await far.call("start", requestFor(context, record, { key, work, attached: { terminal } }));
  const reconnect = (): Promise<Far> => connect(context, link.address, GLANCE_MS);
  return {
    launch: await attachingLaunch(context, far, folder, terminal),
    hasOwnGroup: !terminal,
    signal(name, child) {
      reconnect()
        .then((again) => again.call("signal", { id, key, name }))
        .catch(() => child.kill(name));
    },
    async explain(_status, wasStopped) {
      const run = await reconnect()
        .then(async (again) => {
          const found = (await again.call("status", { id, key }))?.run;
          if (found?.state !== "ended") await again.call("signal", { id, key, name: "stop" });
          return found;
        })
        .catch((error) => {
          if (!wasStopped) throw error;
        });
      const { error } = run?.state === "ended" ? run.outcome : { error: null };
      if (error) throw new HarnessError(error.code, `On runner ${far.address.runner}: ${error.message}`, error.hints);
      if (run?.state === "ended" || wasStopped) return;
      throw new HarnessError("failed", `The connection to runner ${far.address.runner} ended before the command had.`, [
        hint("The command was stopped. To let one outlive its connection", ["gz-ia", "run", "-b"], "..."),
      ]);
    },
    release: () => tryExchangeWithRunner(context, record, false),
  };
}

/** A stop that cannot be delivered now comes first at the next contact. */
export async function stopProcesses(context: Context, id: string): Promise<boolean> {
  const { layout } = context;
  const link = readLink(layout, id);
  const runs = listRuns(layout, id);
  for (const { key } of runs) requestStop(layout, key);
  if (!hasFarSide(link)) return false;
  // With no supervisor here, nothing else would note that the job is over.
  const isFollowed = liveRuns(layout, id).some(({ main }) => main);
  await updateLink(layout, id, { stopWanted: true, ...(!isFollowed && { run: null, pending: null }) });
  try {
    const hadAny = await (await connect(context, link.address, GLANCE_MS)).call("stop", { id });
    await updateLink(layout, id, { stopWanted: false });
    return hadAny;
  } catch (error) {
    await noteTrouble(context, id, error);
    warnOnce(context, error, "Whatever runs there is stopped at the next contact.");
    return stopFamily({ variable: "GZ_IA_RUN", value: id, roots: runs.flatMap(({ child }) => child ?? []) });
  }
}

/** One that cannot be asked may well be. */
export async function hasProcesses(context: Context, id: string): Promise<boolean> {
  const link = readLink(context.layout, id);
  if (!hasFarSide(link)) return false;
  return contact(context, link, GLANCE_MS)
    .then((far) => far.call("isAlive", { id }))
    .catch(() => true);
}
