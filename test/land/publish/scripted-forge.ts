import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

/**
 * Answers `routes["GET /path?query"]`, or the same without the query, on a socket or on loopback. A route is a reply's
 * JSON or text, or a function of the request that gives `{ status, headers, body }`. As a proxy, it refuses everything.
 */
export async function scriptedForge(routes, socket) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const sent = Buffer.concat(await request.toArray()).toString();
    const line = `${request.method} ${request.url}`;
    const seen = { line, headers: request.headers, body: sent && JSON.parse(sent) };
    requests.push(seen);
    const route =
      routes[line] ?? routes[line.split("?")[0]] ?? (() => ({ status: 404, body: { message: "Not Found" } }));
    const { status = 200, headers, body } = typeof route === "function" ? route(seen) : { body: route };
    const isText = typeof body === "string";
    response.writeHead(status, { "content-type": isText ? "text/plain" : "application/json", ...headers });
    response.end(isText ? body : JSON.stringify(body));
  });
  server.on("connect", (_, connection) => connection.destroy());
  await once(socket ? server.listen(socket) : server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { requests, port: server.address().port };
}

/** Keeps `gh` and `glab` from reaching anything but the scripted forge. */
export async function closedNetwork() {
  const proxy = `http://127.0.0.1:${(await scriptedForge({})).port}`;
  const quiet = {
    // Looking for a keyring would start a dbus-daemon that outlives the test.
    DBUS_SESSION_BUS_ADDRESS: "disabled:",
    DO_NOT_TRACK: "1",
    GH_NO_UPDATE_NOTIFIER: "1",
    GLAB_CHECK_UPDATE: "false",
    GLAB_SEND_TELEMETRY: "false",
  };
  return { ...quiet, HTTPS_PROXY: proxy, HTTP_PROXY: proxy };
}

/** The server is in this process, so a command must not block it. */
export const jsonWith =
  (repo, env) =>
  async (...args) =>
    JSON.parse((await repo.startGz([args[0], "--json", ...args.slice(1)], { env }).done).stdout);
