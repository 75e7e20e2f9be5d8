import { createReadStream, createWriteStream } from "node:fs";
import { basename, join, resolve } from "node:path";
import { exists, makeFolder, moveIfPresent, randomId, removeTree } from "../system/files.ts";
import { entriesUnder, openPlainFile } from "../system/untrusted-files.ts";
import { lastValue, readSettings } from "./config.ts";
import type { Checkout } from "./run.ts";

/** Copies the LFS objects of an untrusted git directory into a repository's store, if they are what their names say. */
export async function importLfsObjects(from: string, into: Checkout, commonDir: string): Promise<void> {
  const objects = entriesUnder(join(from, "lfs/objects")).filter(({ path }) => /\/[0-9a-f]{64}$/.test(path));
  if (objects.length === 0) return;
  const [{ createHash }, { pipeline }] = await Promise.all([import("node:crypto"), import("node:stream/promises")]);
  const store = resolve(commonDir, lastValue(await readSettings(into), "lfs.storage") || "lfs");
  for (const { path } of objects) {
    const id = basename(path);
    const destination = join(store, "objects", id.slice(0, 2), id.slice(2, 4), id);
    const fd = exists(destination) ? null : openPlainFile(path);
    if (fd === null) continue;
    makeFolder(join(store, "tmp"));
    const draft = join(store, "tmp", `gz-ia-${randomId()}`);
    const hash = createHash("sha256");
    await pipeline(
      createReadStream("", { fd }).on("data", (chunk) => hash.update(chunk)),
      createWriteStream(draft),
    );
    if (hash.digest("hex") === id) moveIfPresent(draft, destination);
    else removeTree(draft);
  }
}
