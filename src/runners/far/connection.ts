import * as v from "valibot";
import { HarnessError, OutOfReach, toHarnessError } from "../../base/model/error.ts";
import { type Address, isContainer } from "../../base/model/runner.ts";
import { parseJson } from "../../base/system/files.ts";
import type { Context } from "../../core/context/context.ts";
import { ownBundle, SAYS, SCRIPT } from "./bootstrap.ts";
import { Pipe } from "./pipe.ts";
import type { Opened } from "./place.ts";
import { placeOf } from "./places/place-of.ts";
import { type Answer, asLine, CALLS, errorSchema, type Requests } from "./protocol.ts";

/** How long the far side may keep silent: for a command that can do without it, and for one that cannot. */
export const GLANCE_MS = 5000;
export const PATIENT_MS = 30_000;
/** One command makes several contacts, and should wait only once. */
const HUNG_FOR_MS = 10_000;
const IDLE_MS = 30_000;

export interface Far extends Opened, Answer<"hello"> {
  address: Address;
  call<Name extends keyof Requests>(name: Name, request: Requests[Name]): Promise<Answer<Name>>;
}

type Connection = Awaited<ReturnType<typeof open>>;

const replySchema = v.object({ call: v.number(), result: v.optional(v.unknown()), error: v.optional(errorSchema) });

function requireNode({ runner }: Address, version: string | null): void {
  const [major = 0, minor = 0] = version?.split(".").map(Number) ?? [];
  if (major > 20 || (major === 20 && minor >= 12)) return;
  const has = version === null ? "no Node" : `Node ${major}.${minor}`;
  throw new HarnessError("failed", `Runner ${runner} has ${has}, and gz-ia needs 20.12 or later there.`, [
    "Install it where a shell that is not interactive finds it, such as /usr/local/bin or ~/.local/bin.",
  ]);
}

/** Passes over whatever else is printed first, such as a login script's greeting. */
function loadBundle(pipe: Pipe, address: Address, folder: string, patienceMs: number): Promise<void> {
  const bundle = ownBundle(isContainer(address.settings));
  let hasAnswered = false;
  const loaded = new Promise<void>((resolve, reject) => {
    pipe.onLine = (line) => {
      try {
        hasAnswered ||= line === SAYS.shell;
        if (line === SAYS.noNode) requireNode(address, null);
        if (line === SAYS.wantsBundle) pipe.send(asLine(bundle.packed()));
        if (line === SAYS.ready) resolve();
        if (!line.startsWith(SAYS.node)) return;
        requireNode(address, line.slice(SAYS.node.length));
        pipe.send(asLine({ folder, bundle: bundle.name }));
      } catch (error) {
        reject(error);
      }
    };
  });
  pipe.send(SCRIPT);
  return pipe.wait(loaded, () => (hasAnswered ? 2 * PATIENT_MS : patienceMs));
}

/** Those that were closed for no other fault than that nothing was asked. */
const idledOut = new WeakSet<Pipe>();

function callsOver(pipe: Pipe, { runner }: Address) {
  const listeners = new Map<number, (reply: v.InferOutput<typeof replySchema>) => void>();
  const idle = setTimeout(() => {
    if (!pipe.isIdle || pipe.failure) return;
    idledOut.add(pipe);
    pipe.close("the connection was closed.");
  }, IDLE_MS).unref();
  let calls = 0;
  pipe.onLine = (line) => {
    const { success, output } = v.safeParse(replySchema, parseJson(line));
    if (success) listeners.get(output.call)?.(output);
  };
  return async <Name extends keyof Requests>(name: Name, request: Requests[Name], patienceMs: number) => {
    const call = ++calls;
    const reply = new Promise<v.InferOutput<typeof replySchema>>((resolve) => listeners.set(call, resolve));
    pipe.send(asLine({ call, name, request }));
    const { result, error } = await pipe.wait(reply, () => patienceMs).finally(() => listeners.delete(call));
    idle.refresh();
    if (error) throw new HarnessError(error.code, `On runner ${runner}: ${error.message}`, error.hints);
    const answer = v.safeParse(CALLS[name](request as never), result ?? null);
    if (answer.success) return answer.output as Answer<Name>;
    throw new HarnessError("failed", `Runner ${runner} gave an answer to "${name}" that cannot be right.`, [
      "Nothing of it was used. Look at what is running there.",
    ]);
  };
}

async function open(context: Context, address: Address, patienceMs: number) {
  const { settings, repository } = address;
  const place = await placeOf(settings);
  const opened = await place.open?.(context, address, patienceMs);
  const pipe = new Pipe(address.runner, place.launch(context, address, ["sh"], false));
  try {
    await loadBundle(pipe, address, settings.folder ?? place.folder, patienceMs);
    const ask = callsOver(pipe, address);
    return { ...opened, ...(await ask("hello", { repository, slurm: settings.slurm ?? null }, PATIENT_MS)), ask, pipe };
  } catch (error) {
    pipe.close(toHarnessError(error).message);
    throw error;
  }
}

const connections = new Map<string, Promise<Connection>>();
const hangs = new Map<string, { error: OutOfReach; until: number }>();

/** Each session has a container of its own. All others of a runner share one connection. */
const keyOf = ({ runner, settings, repository, id }: Address): string =>
  JSON.stringify([runner, settings, repository, isContainer(settings) && id]);

async function connectionTo(context: Context, address: Address, patienceMs: number): Promise<Connection> {
  const key = keyOf(address);
  const known = connections.get(key);
  const pending = known ?? open(context, address, patienceMs);
  connections.set(key, pending);
  let connection: Connection | undefined;
  try {
    connection = await pending;
  } finally {
    if (connection?.pipe.failure !== null && connections.get(key) === pending) connections.delete(key);
  }
  return known && connection.pipe.failure ? connectionTo(context, address, patienceMs) : connection;
}

export async function connect(context: Context, address: Address, patienceMs: number): Promise<Far> {
  const key = keyOf(address);
  const hang = hangs.get(key);
  if (patienceMs === GLANCE_MS && hang && Date.now() < hang.until) throw hang.error;
  const noteHang = (error: unknown): never => {
    if (error instanceof OutOfReach && error.hasHung) hangs.set(key, { error, until: Date.now() + HUNG_FOR_MS });
    throw error;
  };
  const reach = (): Promise<Connection> => connectionTo(context, address, patienceMs).catch(noteHang);
  let connection = await reach();
  hangs.delete(key);
  let isUploading = false;
  const call: Far["call"] = async (name, request) => {
    // Slow work here, such as packing, outlasts a connection. A file on its way lives only as long as its own one.
    if (idledOut.has(connection.pipe) && !isUploading && name !== "take") connection = await reach();
    isUploading = name === "put";
    return connection.ask(name, request, patienceMs).catch(noteHang);
  };
  const { node, script, setup } = connection;
  return { address, node, script, setup, call };
}

export async function disconnect(address: Address): Promise<void> {
  const connection = await connections.get(keyOf(address))?.catch(() => null);
  connection?.pipe.close("the connection was closed.");
}
