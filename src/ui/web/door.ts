import type { HttpBindings } from "@hono/node-server";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { secureHeaders } from "hono/secure-headers";
import { CODE_SCRIPT_HASH, CODE_STYLE_HASH, codeDocument, pageDocument } from "./documents.ts";
import type { Secret } from "./secret.ts";

const NONE = ["'none'"];
const SELF = ["'self'"];

const HEADERS = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: [...SELF, CODE_SCRIPT_HASH],
    styleSrc: [...SELF, CODE_STYLE_HASH],
    imgSrc: [...SELF, "data:"],
    connectSrc: SELF,
    formAction: SELF,
    baseUri: NONE,
    frameAncestors: NONE,
    // The browser then refuses to turn any string into markup or a script.
    requireTrustedTypesFor: ["'script'"],
    trustedTypes: NONE,
  },
  // With "no-referrer" a form's Origin is "null".
  referrerPolicy: "same-origin",
  strictTransportSecurity: false,
  xFrameOptions: "DENY",
});

/**
 * An app that lets a request through to later routes only with our Host, no other Origin, and the secret.
 * There is no cookie, since a browser sends those to every port of a host, an agent's dev server included.
 */
export function door(secret: Secret): Hono<{ Bindings: HttpBindings }> {
  const app = new Hono<{ Bindings: HttpBindings }>();
  app.use(HEADERS, async (c, next) => {
    c.header("Cache-Control", "no-store");
    const { host = "", origin, "sec-fetch-site": site = "none" } = c.req.header();
    const port = c.env.incoming.socket.localPort;
    const ours = ["127.0.0.1", "localhost"].map((name) => new URL(`http://${name}:${port}`).host);
    if (!ours.includes(host)) return c.text("Refused: another Host.", 403);
    // A link from elsewhere, such as a terminal that runs in a browser, may open the page and nothing else.
    const isOpening = c.req.method === "GET" && c.req.path === "/" && c.req.header("sec-fetch-dest") === "document";
    const isOurs = origin ? origin === `http://${host}` : isOpening || ["none", "same-origin"].includes(site);
    return isOurs ? next() : c.text("Refused: another origin.", 403);
  });

  app.post("/code", bodyLimit({ maxSize: 100 }), async (c) => {
    const typed = new URLSearchParams(await c.req.text()).get("code") ?? "";
    if (secret.redeem(typed)) return c.redirect(secret.newLink(), 303);
    return c.html(codeDocument(secret.isCodeSpent ? "spent" : "wrong"), 401);
  });

  app.get("/", (c) => {
    if (secret.useToken(c.req.query("token"))) return c.html(pageDocument(secret.key));
    return c.html(codeDocument(secret.isCodeSpent ? "spent" : "asking"), 401);
  });

  app.use(async (c, next) => {
    const given = c.req.header("authorization")?.replace(/^Bearer /, "") ?? c.req.query("key");
    return secret.admits(given) ? next() : c.text("Refused: no secret.", 401);
  });

  app.post("/link", (c) => c.text(secret.newLink()));
  return app;
}
