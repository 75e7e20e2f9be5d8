import type { Finding } from "../../base/model/upkeep.ts";
import { findScanners, scannedFolder } from "../../session/provision/scanners.ts";
import { finding } from "./finding.ts";

export function scannerFindings(base: string, worktrees: string): Finding[] {
  const found = findScanners(base, worktrees).map(({ message, hints }) => finding("warning", "tools", message, hints));
  if (found.length > 0) return found;
  const folder = scannedFolder(base, worktrees);
  const message =
    folder === null ? "the worktrees are outside the project" : `no config found that lacks an exclusion of ${folder}/`;
  return [finding("ok", "tools", message)];
}
