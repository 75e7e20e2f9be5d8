import { basename, dirname, join } from "node:path";
import { exists, listFolder, readText } from "../../../../base/system/files.ts";
import { entriesOf } from "../../../../base/system/untrusted-files.ts";

/** One thing that Cargo has done: a crate compiled, or a build script run. It is redone if its fingerprint is gone. */
export interface Unit {
  packageName: string;
  /** The hash that ends the names of its files. */
  id: string;
  fingerprint: string;
  /** The text of the fingerprint's JSON, in which JavaScript would round the numbers. */
  details: string;
  /** What stands for it in the `details` of the units that depend on it. */
  hash: string | null;
  /** Null if rustc left no `.d` file. */
  read: DepInfo | null;
  /** For a run of a build script, the folder that holds its `output` and `out/`. */
  runFolder: string | null;
}

/** What rustc read to compile a crate. The first file is the crate's root. */
interface DepInfo {
  files: string[];
  /** As `NAME=value`. */
  variables: string[];
}

function parseDepInfo(text: string): DepInfo {
  const lines = text.split("\n");
  return {
    files: lines.filter((line) => /^[^#].*:$/.test(line)).map((line) => line.slice(0, -1).replaceAll("\\ ", " ")),
    variables: lines.flatMap((line) => line.match(/^# env-dep:(.*)/)?.[1] ?? []),
  };
}

const foldersIn = (folder: string): string[] =>
  entriesOf(folder).flatMap(({ path, kind }) => (kind === "folder" ? path : []));

/** `debug`, `release` and the like, also under the name of a platform or of a tool such as rust-analyzer. */
export function profilesOf(target: string, depth = 3): string[] {
  if (exists(join(target, ".fingerprint"))) return [target];
  return depth === 0 ? [] : foldersIn(target).flatMap((folder) => profilesOf(folder, depth - 1));
}

export function unitsOf(profile: string): Unit[] {
  const outputs = [join(profile, "deps"), join(profile, "examples"), ...foldersIn(join(profile, "build"))];
  const depFiles = new Map(
    outputs.flatMap(entriesOf).flatMap(({ path }) => {
      const id = path.match(/-([0-9a-f]{16})\.d$/)?.[1];
      return id ? [[id, path] as const] : [];
    }),
  );
  return foldersIn(join(profile, ".fingerprint")).map((fingerprint) => {
    const [, packageName = "", id = ""] = basename(fingerprint).match(/^(.*)-([0-9a-f]+)$/) ?? [];
    const json = listFolder(fingerprint).find((name) => name.endsWith(".json")) ?? "none.json";
    const hex = readText(join(fingerprint, basename(json, ".json"))) ?? "";
    const depFile = depFiles.get(id);
    return {
      packageName,
      id,
      fingerprint,
      details: readText(join(fingerprint, json)) ?? "",
      hash: /^[0-9a-f]{16}$/.test(hex) ? Buffer.from(hex, "hex").readBigUInt64LE().toString() : null,
      read: depFile ? parseDepInfo(readText(depFile) ?? "") : null,
      runFolder: json.startsWith("run-") ? join(dirname(fingerprint), "../build", basename(fingerprint)) : null,
    };
  });
}

/** These units, and all that depend on them at any distance. */
export function withDependents(some: Unit[], all: Unit[]): Set<Unit> {
  const found = new Set(some);
  for (const { hash } of found) {
    for (const unit of all) if (hash !== null && unit.details.includes(`,${hash}]`)) found.add(unit);
  }
  return found;
}
