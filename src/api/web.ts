import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { shortBranch, symbolicTarget } from "../base/git/refs.ts";
import { listRemotes } from "../base/git/remotes.ts";
import { HarnessError } from "../base/model/error.ts";
import type { Harness, HarnessOptions } from "../base/model/harness.ts";
import type { Project, ProjectReader, WebOptions, WebServer } from "../base/model/web.ts";
import { openInBrowser } from "../base/system/browser.ts";
import { BUNDLE_FOLDER } from "../base/system/entry-points.ts";
import { loadConfig } from "../core/config/load.ts";
import { requireHuman } from "../core/context/caller.ts";
import { type Context, requireRepository } from "../core/context/context.ts";
import { readHandedIn } from "../core/store/lists.ts";
import { NAMES } from "./names.ts";

async function readProject(context: Context): Promise<Project> {
  const { provider, check, preview } = (await loadConfig(context.layout, context.env)).values;
  const base = requireRepository(context);
  const [head, remotes] = await Promise.all([symbolicTarget(base, "HEAD"), listRemotes(base)]);
  const { startScriptIn } = await import("../run/preview/command.ts");
  const hasApp = Boolean(preview || startScriptIn(context.layout.base));
  return { provider, check, hasApp, branch: shortBranch(head), hasRemote: remotes.length > 0 };
}

/** Those that were handed in, the latest first, and then the Markdown files at the top of the checkout. */
function likelyLists({ layout }: Context): string[] {
  const handedIn = readHandedIn(layout).flatMap(({ list, file }) => (file === null ? [] : list));
  return [...new Set([...handedIn.reverse(), ...readdirSync(layout.base).filter((name) => /\.md$/i.test(name))])];
}

/** What the page's server is given. */
export interface WebSetting extends ProjectReader {
  port: number;
  /** The folder of the built page. */
  assets: string;
  /** Each request has a harness of its own, so that the notices go to whoever asked. */
  harnessWith(onNotice: NonNullable<HarnessOptions["onNotice"]>): Harness;
}

export type ServeWeb = (setting: WebSetting) => Promise<WebServer>;

/** The server is a front end, so it is started as the other programs in `bin/` are: by its bundle's name. */
export async function startWeb(
  context: Context,
  harnessFor: (context: Context) => Harness,
  { port = 0, open = false }: WebOptions,
): Promise<WebServer> {
  requireHuman(context, "web");
  requireRepository(context);
  if (!Number.isInteger(port) || port < 0 || port > 65535)
    throw new HarnessError("usage", "A port is a whole number up to 65535.", ["Leave --port out to get a free one."]);
  const { serveWeb }: { serveWeb: ServeWeb } = createRequire(import.meta.url)(join(BUNDLE_FOLDER, "web.cjs"));
  const server = await serveWeb({
    port,
    assets: join(BUNDLE_FOLDER, "page"),
    harnessWith: (notify) => harnessFor({ ...context, notify }),
    choices: async () => ({
      providers: await NAMES.provider(context),
      runners: await NAMES.runner(context),
      lists: likelyLists(context),
    }),
    readProject: () => readProject(context),
  });
  // Never `url`: any process of this user can read the browser's arguments.
  if (open && !openInBrowser(server.address, context.env))
    context.notify({ level: "info", message: "No browser was opened, as neither $BROWSER nor xdg-open was found." });
  return server;
}
