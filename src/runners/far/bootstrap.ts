// The far side starts as a bare `sh`, a word that needs no quoting whether or not a shell stands in between.
// Each end then waits for the other's line before it sends the next, so that `sh` reads nothing meant for Node.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { BUNDLE_FOLDER, CONTAINED_MARK } from "../../base/system/entry-points.ts";
import { listFolder } from "../../base/system/files.ts";

export const SAYS = {
  shell: "gz-ia:shell",
  noNode: "gz-ia:no-node",
  node: "gz-ia:node ",
  wantsBundle: "gz-ia:bundle",
  ready: "gz-ia:ready",
};

/** Stores the bundle unless it is there, and hands it the pipe. It must parse on a Node that is too old to go on. */
const LOADER = `
const fs = require("fs"), path = require("path");
const lines = require("readline").createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const ask = async (words) => { console.log(words); return JSON.parse((await lines.next()).value); };
(async () => {
  const { folder, bundle } = await ask("${SAYS.node}" + process.versions.node);
  const root = path.resolve(require("os").homedir(), folder.replace(/^~(\\/|$)/, ""));
  const place = path.join(root, "bundles", bundle);
  if (!fs.existsSync(place)) {
    const files = JSON.parse(require("zlib").gunzipSync(Buffer.from(await ask("${SAYS.wantsBundle}"), "base64")));
    fs.mkdirSync(path.dirname(place), { recursive: true, mode: 0o700 });
    const draft = fs.mkdtempSync(place + "-");
    for (const name in files) fs.writeFileSync(path.join(draft, name), files[name], "latin1");
    try { fs.renameSync(draft, place); } catch (error) { fs.rmSync(draft, { recursive: true }); }
  }
  const { serve } = require(path.join(place, "far.cjs"));
  console.log("${SAYS.ready}");
  await serve(root, lines);
})().catch((error) => { console.error(error.message); process.exit(1); });
`;

/** Clients install themselves in `~/.local/bin`, which only a login shell has on its PATH. */
export const SCRIPT = `echo; echo ${SAYS.shell}; PATH="$PATH:$HOME/.local/bin"; export PATH; if command -v node >/dev/null; then exec node -e '${LOADER.replace(/\n\s*/g, " ")}'; else echo ${SAYS.noNode}; exit; fi\n`;

export interface Bundle {
  name: string;
  packed(): string;
}

/** gz-ia's own programs, named by their content. */
export function ownBundle(isContained: boolean): Bundle {
  const names = listFolder(BUNDLE_FOLDER).filter((name) => /\.(cjs|node)$/.test(name));
  const files = names.map((name): [string, Buffer] => [name, readFileSync(join(BUNDLE_FOLDER, name))]);
  if (isContained) files.push([CONTAINED_MARK, Buffer.alloc(0)]);
  const hash = files.reduce((sum, [name, content]) => sum.update(name).update(content), createHash("sha256"));
  return {
    name: hash.digest("hex").slice(0, 16),
    packed: () =>
      gzipSync(
        JSON.stringify(Object.fromEntries(files.map(([name, content]) => [name, content.toString("latin1")]))),
      ).toString("base64"),
  };
}
