import { mkdtempSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { dirname, join } from "node:path";
import { HarnessError, packError, type SentError, unpackError } from "../model/error.ts";
import { removeTree } from "./files.ts";

/**
 * The way from a session's processes to their supervisor: one JSON line each way on a Unix socket. Requests come
 * from the agent's side, so a handler must validate what it is given. `signal` aborts when the asker has gone.
 */
export type ChannelHandlers = Record<string, (payload: unknown, signal: AbortSignal) => unknown>;

export interface Channel {
  socket: string;
  close(): void;
}

const MESSAGE_LIMIT = 32 * 1024 * 1024;

function readMessage(connection: Socket): Promise<string> {
  return new Promise((resolve, reject) => {
    let text = "";
    connection.setEncoding("utf8");
    connection.on("error", reject).on("end", () => reject(new Error("The connection closed early.")));
    connection.on("data", (chunk: string) => {
      text += chunk;
      if (chunk.endsWith("\n")) resolve(text);
      else if (text.length > MESSAGE_LIMIT) connection.destroy(new Error("The message is larger than 32 MB."));
    });
  });
}

async function answer(connection: Socket, handlers: ChannelHandlers): Promise<void> {
  const gone = new AbortController();
  connection.on("close", () => gone.abort());
  let reply: object;
  try {
    const { kind, payload } = JSON.parse(await readMessage(connection));
    if (!Object.hasOwn(handlers, kind)) throw new HarnessError("usage", `This run does not offer "${kind}".`);
    reply = { result: (await handlers[kind]?.(payload, gone.signal)) ?? null };
  } catch (error) {
    reply = { error: packError(error) };
  }
  connection.end(`${JSON.stringify(reply)}\n`);
}

/** The socket has a private folder to itself, under /tmp because a socket's path is limited to about 100 bytes. */
export async function openChannel(handlers: ChannelHandlers): Promise<Channel> {
  const socket = join(mkdtempSync("/tmp/gz-ia-"), "socket");
  const server = createServer((connection) => void answer(connection.unref(), handlers));
  await new Promise<void>((resolve, reject) => server.once("error", reject).listen(socket, resolve));
  return {
    socket,
    close() {
      server.close();
      removeTree(dirname(socket));
    },
  };
}

export async function askSupervisor<T>(
  socket: string,
  kind: string,
  payload: unknown,
  signal?: AbortSignal,
): Promise<T> {
  const connection = connect({ path: socket, signal });
  connection.write(`${JSON.stringify({ kind, payload })}\n`);
  const { result, error } = JSON.parse(await readMessage(connection)) as { result: T; error?: SentError };
  connection.destroy();
  if (error) throw unpackError(error);
  return result;
}
