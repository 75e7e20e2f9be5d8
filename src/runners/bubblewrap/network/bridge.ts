import { once } from "node:events";
import { request } from "node:http";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

export interface Forward {
  /** Where it listens inside. */
  address: string;
  port: number;
  /** The host that it asks the proxy for. */
  name: string;
}

const RETRY_MS = 100;

export interface BridgeSettings {
  /** The proxy's socket. */
  socket: string;
  /** Allowed ports of the machine. Many programs never use a proxy for those, so they appear inside too. */
  forwarded: Forward[];
}

function join(one: Socket, other: Socket): void {
  one.on("error", () => other.destroy()).pipe(other);
  other.on("error", () => one.destroy()).pipe(one);
}

async function listen(port: number, address: string, serve: (client: Socket) => void): Promise<number> {
  const server = createServer({ allowHalfOpen: true }, serve).listen(port, address);
  await once(server, "listening");
  return (server.address() as AddressInfo).port;
}

function tunnel(client: Socket, socketPath: string, target: string): void {
  client.on("error", () => client.destroy());
  request({ socketPath, method: "CONNECT", path: target })
    .on("error", () => client.destroy())
    .on("connect", ({ statusCode }, upstream, firstBytes) => {
      if (statusCode !== 200) return void [client.destroy(), upstream.destroy()];
      client.write(firstBytes);
      join(client, upstream);
    })
    .end();
}

/** The bridge of another sandbox of the session may have the port, and this one takes over when that one ends. */
async function forward(socket: string, wanted: Forward): Promise<void> {
  const { address, port, name } = wanted;
  const target = `${name.includes(":") ? `[${name}]` : name}:${port}`;
  await listen(port, address, (client) => tunnel(client, socket, target)).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "EADDRINUSE") throw error;
    setTimeout(() => forward(socket, wanted), RETRY_MS);
  });
}

/** Runs inside the sandbox, whose loopback it joins to the proxy outside. Gives the proxy's port. */
export async function openBridge({ socket, forwarded }: BridgeSettings): Promise<number> {
  for (const wanted of forwarded) await forward(socket, wanted);
  return listen(0, "127.0.0.1", (client) => join(client, connect({ path: socket, allowHalfOpen: true })));
}
