import { foldersAbove } from "../model/path.ts";
import { type Checkout, fromRaw, gitFields } from "./run.ts";
import { listIndex } from "./status.ts";

/** The paths in the index, plain files apart from symbolic links. Submodules are left out. */
export async function trackedFilesAndLinks(at: Checkout): Promise<{ files: string[]; links: string[] }> {
  const entries = await listIndex(at);
  const withMode = (start: string): string[] =>
    entries.filter(({ mode }) => mode.startsWith(start)).map(({ path }) => decoded(path));
  return { files: withMode("100"), links: withMode("120") };
}

/** Decoding every name of a large repository would take longer than git does to list them. */
const decoded = (path: string): string => (/[\x80-\xff]/.test(path) ? fromRaw(path) : path);

const TRACKED_FILE = /^[^?K] (?!160000)\d+ \w+ \d\t/;
const OTHER = /^([?K] |. 160000 \w+ \d\t)/;

/**
 * The fewest files and folders that hold a checkout's tracked files and nothing else, the shallowest first. A submodule
 * is left out, as it has ignored files of its own.
 */
export async function trackedParts(checkout: Checkout): Promise<string[]> {
  const lines = await gitFields(checkout, ["ls-files", "-z", "-t", "--stage", "--others", "--killed", "--directory"]);
  const others = lines.filter((line) => OTHER.test(line)).map((line) => line.replace(OTHER, "").replace(/\/$/, ""));
  const mixed = new Set(others.flatMap(foldersAbove));
  const parts = new Set<string>();
  for (const line of lines) {
    const prefix = TRACKED_FILE.exec(line)?.[0];
    if (prefix === undefined) continue;
    const path = line.slice(prefix.length);
    let end = path.indexOf("/");
    while (end >= 0 && mixed.has(path.slice(0, end))) end = path.indexOf("/", end + 1);
    parts.add(end < 0 ? path : path.slice(0, end));
  }
  const depthOf = (path: string): number => path.split("/").length;
  // A tracked file that has been replaced by a folder is listed as both.
  const sound = [...parts].filter((path) => !mixed.has(path));
  const replaced = new Set(others);
  return sound
    .filter((path) => !replaced.has(path))
    .sort((one, other) => depthOf(one) - depthOf(other))
    .map(fromRaw);
}
