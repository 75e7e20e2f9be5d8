import { createHash } from "node:crypto";
import { basename, join } from "node:path";
import type { SessionRecord } from "../../base/model/record.ts";
import { type Address, addressSchema } from "../../base/model/runner.ts";
import { listFolder, writeJson } from "../../base/system/files.ts";
import { machineName } from "../../base/system/platform.ts";
import type { Layout } from "../../core/store/layout.ts";
import { linksFolder } from "../../core/store/links.ts";
import { readStateFile } from "../../core/store/state-file.ts";

const digest = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 12);

/** For a session that has no far side yet. One that has keeps its address, wherever the repository is moved. */
export function newAddress(
  layout: Layout,
  { id, runner, network }: Pick<SessionRecord, "id" | "runner" | "network">,
): Address {
  const name =
    basename(layout.base)
      .replace(/[^A-Za-z0-9]+/g, "-")
      .replace(/^-|-$/g, "")
      .slice(0, 20) || "repo";
  const repository = `${name}-${digest([machineName(), layout.base, runner?.name])}`;
  return { runner: runner?.name ?? "", settings: runner?.settings ?? {}, repository, id, network };
}

const clonesFolder = (layout: Layout): string => join(linksFolder(layout), "clones");

const cloneOf = (address: Address): string => digest({ ...address, id: null });

/** So that `uninstall` finds each clone, also once its sessions have gone. */
export function noteClone(layout: Layout, address: Address): void {
  writeJson(join(clonesFolder(layout), cloneOf(address)), address);
}

export function knownClones(layout: Layout): Address[] {
  return listFolder(clonesFolder(layout)).flatMap(
    (name) => readStateFile(join(clonesFolder(layout), name), addressSchema) ?? [],
  );
}
