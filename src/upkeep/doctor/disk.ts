import { join } from "node:path";
import { isWithin } from "../../base/model/path.ts";
import { hasWorktree } from "../../base/model/record.ts";
import type { Finding } from "../../base/model/upkeep.ts";
import { sizeOnDisk } from "../../base/system/disk.ts";
import { readText } from "../../base/system/files.ts";
import type { Context } from "../../core/context/context.ts";
import { garbageFolder, spareDraftFolder } from "../../core/store/layout.ts";
import { existingOutsideFolder } from "../../core/store/outside.ts";
import { scanRecords } from "../../core/store/records.ts";
import { kindOf } from "../../session/provision/builds/find.ts";
import { listSpares } from "../../session/provision/pool/shelf.ts";
import { finding } from "./finding.ts";

export async function diskFindings(context: Context): Promise<Finding[]> {
  const { layout } = context;
  const records = scanRecords(layout).records.filter(hasWorktree);
  const copies = records.flatMap(({ path, provisioned }) => provisioned.map((name) => join(path, name)));
  const folder = existingOutsideFolder(layout);
  const outside = (...names: string[]): string[] => (folder === null ? [] : names.map((name) => join(folder, name)));
  const sizeOf = (paths: string[]): Promise<number> => sizeOnDisk(paths, context.env);
  const [checkouts, dependencies, builds, state, spare, trash] = await Promise.all([
    sizeOf(records.map(({ path }) => path)),
    sizeOf(copies.filter((path) => path.endsWith("/node_modules"))),
    sizeOf(copies.filter(kindOf)),
    sizeOf([join(layout.home, "sessions"), ...outside("sandboxes")]),
    sizeOf([...listSpares(layout).map(({ folder }) => folder), spareDraftFolder(layout)]),
    sizeOf([join(layout.home, "trash"), garbageFolder(layout), ...outside("worktrees/.trash", "rubble")]),
  ]);
  const worktrees = Math.max(0, checkouts - dependencies - builds);
  const bytes = { worktrees, dependencies, builds, state, spare, trash };
  const parts = Object.entries(bytes).map(([kind, size]) => `${kind} ${(size / 2 ** 20).toFixed(1)} MB`);
  return [{ ...finding("ok", "disk", parts.join(", ")), bytes }];
}

/** WSL2 mounts a Windows drive over 9p or virtiofs with `drvfs` in its entry; WSL1 as `drvfs` itself. */
export function isOnWindowsDrive(path: string, mountTable: string): boolean {
  const mounts = mountTable.split("\n").map((line) => ({
    line,
    point: (line.split(" ")[1] ?? "").replace(/\\([0-7]{3})/g, (_, octal) =>
      String.fromCharCode(Number.parseInt(octal, 8)),
    ),
  }));
  const holding = mounts.filter(({ point }) => point !== "" && isWithin(point, path));
  return /drvfs/.test(holding.sort((one, other) => one.point.length - other.point.length).at(-1)?.line ?? "");
}

export function windowsDriveFindings({ layout }: Context): Finding[] {
  if (!isOnWindowsDrive(layout.base, readText("/proc/mounts") ?? "")) return [];
  return [
    finding(
      "warning",
      "disk",
      "the repository is on a Windows drive, where WSL2 is many times slower and file modes and locks are unreliable",
      ["Clone it under your Linux home folder, such as ~/projects."],
    ),
  ];
}
