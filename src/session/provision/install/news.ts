import { basename } from "node:path";
import { readBlobs } from "../../../base/git/blobs.ts";
import type { TreeChange } from "../../../base/git/diff.ts";
import { type Checkout, fromRaw } from "../../../base/git/run.ts";
import { listOf, shellWord } from "../../../base/model/text.ts";
import { installCommandFor } from "../dependencies.ts";
import { dependencyReader, isRequirementsFile } from "./manifests.ts";

/** Where a project has no lock file. Cargo and Go fetch what they lack by themselves. */
function installCommandForManifest(path: string): string | undefined {
  if (isRequirementsFile(path)) return `pip install -r ${shellWord(path)}`;
  return { "package.json": "npm install", "pyproject.toml": "pip install -e ." }[basename(path)];
}

/** Names each dependency that the changes add, and says what to install once they have landed. */
export async function dependencyWarnings(checkout: Checkout, changes: TreeChange[]): Promise<string[]> {
  const kept = changes
    .filter(({ status }) => status !== "deleted")
    .map((change) => ({ ...change, path: fromRaw(change.path) }));
  const manifests = kept.filter(({ path }) => dependencyReader(path) !== null);
  const texts = await readBlobs(
    checkout,
    manifests.flatMap(({ oldId, newId }) => [oldId, newId]),
  );
  const advice = (path: string, command: string | undefined): string[] =>
    command ? [`Changes ${path}. Once it is integrated, update your dependencies: ${command}`] : [];
  const forLockFiles = kept.flatMap(({ path }) => advice(path, installCommandFor(path)));
  const forManifests = manifests.flatMap(({ path, oldId, newId }) => {
    const namesIn = (blob: string): Set<string> => new Set(dependencyReader(path)?.(texts.get(blob) ?? ""));
    const before = namesIn(oldId);
    const added = [...namesIn(newId)].filter((name) => !before.has(name));
    const isAdviceDue = forLockFiles.length === 0 && (added.length > 0 || isRequirementsFile(path));
    return [
      ...(added.length > 0
        ? [`New ${added.length === 1 ? "dependency" : "dependencies"} in ${path}: ${listOf(added)}.`]
        : []),
      ...(isAdviceDue ? advice(path, installCommandForManifest(path)) : []),
    ];
  });
  return [...forManifests, ...forLockFiles];
}
