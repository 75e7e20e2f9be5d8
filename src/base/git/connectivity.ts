import { join } from "node:path";
import { exists, statOf } from "../system/files.ts";
import { DEVELOPERS_REFS } from "./commits.ts";
import { commonDirOf } from "./ref-files.ts";
import { type Checkout, git, runGit } from "./run.ts";

/** Longer than any command takes between writing an object and giving it a ref. */
const RECENT_MS = 10 * 60 * 1000;

/** A line for each object that only these reach: its id, and any path. Null if one is missing, or cannot be parsed. */
export async function objectsUnder(at: Checkout, tips: string[], flags: string[] = []): Promise<string[] | null> {
  const options = { input: tips.map((tip) => `${tip}\n`).join(""), expect: [128] };
  // What the developer's own refs reach is not walked: gz-ia never wrote it, and it may be large.
  const walk = ["--objects", "--missing=allow-promisor", ...flags, "--stdin", "--not", ...DEVELOPERS_REFS];
  const [walked, found] = await Promise.all([
    runGit(at, ["rev-list", ...walk], options),
    // With --missing, newer gits pass over a tip that is itself missing.
    runGit(at, ["rev-list", "--no-walk", "--quiet", "--stdin", ...DEVELOPERS_REFS], options),
  ]);
  if (walked.status !== 0 || found.status !== 0) return null;
  return walked.stdout.toString("latin1").split("\n").filter(Boolean);
}

/** Those of the trees that a ref, a reflog or an index reaches. All of them, if git cannot tell. */
export async function treesInUse(at: Checkout, trees: string[]): Promise<string[]> {
  const roots = ["--all", "--reflog", "--indexed-objects"];
  const walk = ["--objects", "--no-object-names", "--missing=allow-promisor", "--filter=object:type=tree"];
  const { status, stdout } = await runGit(at, ["rev-list", ...walk, ...roots], { expect: [128] });
  return trees.filter((tree) => status !== 0 || stdout.includes(tree));
}

const isGcRunning = (commonDir: string): boolean => exists(join(commonDir, "gc.pid"));

/** Told from the files that `git gc` writes, so that an ordinary command starts no process for it. */
export function isGcNear(at: Checkout): boolean {
  const commonDir = commonDirOf(at);
  const isRecent = (name: string): boolean => (statOf(join(commonDir, name))?.mtimeMs ?? 0) > Date.now() - RECENT_MS;
  return isGcRunning(commonDir) || ["packed-refs", "objects/info/packs"].some(isRecent);
}

/**
 * Call once refs name these objects. `git gc --prune=now` deletes whatever no ref reached when it looked, and one that
 * is still running may have looked already. It never deletes a pack that it has not seen, so they are put in one.
 */
export async function secureFromGc(at: Checkout, tips: string[]): Promise<boolean> {
  const commonDir = commonDirOf(at);
  const isRunning = isGcRunning(commonDir);
  const objects = await objectsUnder(at, tips, ["--no-object-names"]);
  if (objects === null || objects.length === 0 || !isRunning) return objects !== null;
  const args = ["pack-objects", "--quiet", "--window=0", join(commonDir, "objects/pack/pack")];
  return (await git(at, args, { input: `${objects.join("\n")}\n`, expect: [128] })) !== "";
}

/** For work that writes objects and then a ref, and may be done again. A `git gc` can take the objects in between. */
export async function despiteGc<T>(at: Checkout | null, work: () => Promise<T>, attempts = 4): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const isGits = (error as { code?: string }).code === "git-failed";
    if (attempts === 1 || !isGits || at === null || !isGcNear(at)) throw error;
    return despiteGc(at, work, attempts - 1);
  }
}
