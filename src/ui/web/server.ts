import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { getRequestListener } from "@hono/node-server";
import { bodyLimit } from "hono/body-limit";
import type { ServeWeb } from "../../api/web.ts";
import { errnoOf, HarnessError, packError } from "../../base/model/error.ts";
import { answer } from "./answer.ts";
import { door } from "./door.ts";
import { Live } from "./live.ts";
import { Secret } from "./secret.ts";

const ASSETS = { "page.js": "text/javascript", "page.css": "text/css", "icon.svg": "image/svg+xml" };

export const serveWeb: ServeWeb = async (setting) => {
  const { port, assets, harnessWith } = setting;
  const secret = new Secret();
  const live = new Live(harnessWith(() => {}));
  const app = door(secret);

  // Read now, so that an upgrade under a running server cannot give it another version's page.
  for (const [name, type] of Object.entries(ASSETS)) {
    const text = readFileSync(join(assets, name), "utf8");
    app.get(`/page/${name}`, (c) => c.body(text, 200, { "Content-Type": `${type}; charset=utf-8` }));
  }

  const tooLong = { error: packError(new HarnessError("usage", "That is over 1 MB of text.")), notices: [] };
  app.post("/api/:call", bodyLimit({ maxSize: 1_000_000, onError: (c) => c.json(tooLong, 413) }), async (c) => {
    const inBackground = c.req.query("background") !== undefined;
    const reply = await answer({ name: c.req.param("call"), body: await c.req.text(), inBackground }, setting, live);
    return c.json(reply, "error" in reply ? 400 : 200);
  });

  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error) => {
    const cause = errnoOf(error) === "EADDRINUSE" ? "is in use" : `cannot be used (${errnoOf(error)})`;
    throw new HarnessError("failed", `Port ${port} ${cause}.`, [
      "Name another, or leave --port out to get a free one.",
    ]);
  });
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  return {
    url: new URL(secret.newLink(), address).href,
    address,
    code: secret.code,
    async close() {
      live.stop();
      await Promise.all(live.jobs.list().map(({ id }) => live.jobs.dismiss(id)));
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
};
