import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { takeTrustedPack } from "../../base/git/clone-on-runner.ts";
import { makeFolder, readSlice, readText, removeTree, statOf, writeAtomically } from "../../base/system/files.ts";
import { requireRepository } from "../../core/context/context.ts";
import { CHUNK_BYTES, type Requests } from "../../runners/far/protocol.ts";
import type { Site } from "./site.ts";

/** Up to here a pack becomes loose objects, or each small change would leave one behind. */
const SMALL_PACK_BYTES = 100_000;

export function transferFile({ transfers }: Site, name: string): string {
  makeFolder(transfers);
  return join(transfers, name);
}

export async function put(site: Site, { name, data }: Requests["put"]): Promise<void> {
  appendFileSync(transferFile(site, name), data, { encoding: "base64", mode: 0o600 });
}

export async function take(site: Site, { name, offset }: Requests["take"]): Promise<string> {
  const file = transferFile(site, name);
  const chunk = readSlice(file, offset, CHUNK_BYTES);
  if (chunk.length < CHUNK_BYTES) removeTree(file);
  return chunk.toString("base64");
}

export async function unpack(site: Site, { name, shallow }: Requests["unpack"]): Promise<void> {
  const repository = requireRepository(await site.open());
  const [pack, list] = [transferFile(site, name), join(repository.commonDir, "shallow")];
  await takeTrustedPack(repository, pack, (statOf(pack)?.size ?? 0) < SMALL_PACK_BYTES);
  removeTree(pack);
  const ends = new Set([...(readText(list)?.match(/\w+/g) ?? []), ...shallow]);
  if (shallow.length > 0) writeAtomically(list, `${[...ends].join("\n")}\n`);
}
