import { once } from "node:events";
import { Agent, createServer } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { createProxyServer } from "httpxy";
import type { Ports } from "../../runners/runner.ts";

/** Makes its connections to this port of a session's loopback. */
export function agentFor(ports: Ports, port: number): Agent {
  const agent = new Agent();
  agent.createConnection = (_options, connected) => {
    void ports.connect(port).then((socket) => {
      connected?.(socket === null ? new Error(`Nothing answers on port ${port}.`) : null, socket?.resume() as Socket);
    });
    return undefined;
  };
  return agent;
}

/** Serves an app on the loopback, under a host name of its own, so that it shares no cookies with another. */
export async function serveApp(label: string, ports: Ports, port: number): Promise<{ url: string; close(): void }> {
  const proxy = createProxyServer({ target: `http://localhost:${port}`, agent: agentFor(ports, port) });
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `${label}.localhost:${(server.address() as AddressInfo).port}`;
  // An app may put tenants on names under its own. Any other name could be a web site's that now leads here.
  const isOurs = (asked = ""): boolean => `.${asked.toLowerCase()}`.endsWith(`.${host}`);

  server.on("request", (request, response) => {
    const refuse = (status: number, text: string): void => {
      if (response.headersSent) response.destroy();
      else response.writeHead(status, { "Content-Type": "text/plain" }).end(`gz-ia: ${text}\n`);
    };
    if (!isOurs(request.headers.host)) return refuse(403, `this preview is at http://${host}`);
    proxy.web(request, response).catch((error: Error) => refuse(502, `the app did not answer. ${error.message}`));
  });
  server.on("upgrade", (request, socket, head) => {
    if (!isOurs(request.headers.host)) return void socket.destroy();
    proxy.ws(request, socket as Socket, {}, head).catch(() => socket.destroy());
  });
  const connections = new Set<Socket>();
  server.on("connection", (socket) => connections.add(socket.once("close", () => connections.delete(socket))));
  return {
    url: `http://${host}`,
    close() {
      server.close();
      for (const socket of connections) socket.destroy();
    },
  };
}
