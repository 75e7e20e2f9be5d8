import { join } from "node:path";
import { HarnessError } from "../model/error.ts";
import { listFolder, makeFolder, moveFile, readSlice, removeTree, writeAtomically } from "../system/files.ts";
import { ended, start } from "../system/spawn.ts";
import { refusedEntries } from "./fsck-rules.ts";
import { type Checkout, gitLaunch, type RawPath } from "./run.ts";
import { ask, objectTypes, range, Unsound, withPackFile } from "./side.ts";
import type { IndexEntry } from "./status.ts";

// The one way into a repository for what an untrusted git has written. Objects wait in a quarantine, as in a push,
// because `git fsck` fails on a malformed one even if nothing refers to it.

/** What is about to get a ref or enter an index. Nothing in it is believed. */
export interface Incoming {
  /** A pack with the objects that the repository lacks, or null if it is said to have them all. */
  pack: string | null;
  /** For a branch or HEAD. */
  commits?: string[];
  /** For MERGE_HEAD: commits, or tags of commits. */
  merging?: string[];
  /** For refs of our own, which may name any type. */
  objects?: string[];
  entries?: OfferedEntry[];
}

export interface OfferedEntry extends IndexEntry {
  /** 0, or a side of a conflict. */
  stage: string;
}

export interface Gate {
  into: Checkout;
  commonDir: string;
  /** A folder that the gate may make and remove. */
  quarantine: string;
  /** Commits that passed earlier, whose history needs no second look. */
  known: string[];
  /** For a submodule, whose history is someone else's and is kept apart from the developer's objects. */
  toleratesOldFlaws: boolean;
}

/** `git fsck` only warns of the first. It fails on the others, which some well-known histories have. */
const HARMLESS_FLAWS = ["zeroPaddedFilemode"];
const OLD_FLAWS = ["badTimezone", "missingEmail", "missingSpaceBeforeDate"];
/** The commit graph that `git gc` writes has 34 bits for a date, and `git fsck` then finds that a later one differs. */
const LATEST_DATE = 2 ** 34 - 1;
/** No file system takes a longer one, and it bounds how deeply trees nest, which newer git limits. */
const LONGEST_PATH = 4095;
/** A few trees that name each other many times can stand for billions of paths. */
const MOST_NEW_PATHS = 1_000_000;
const FEWEST_OBJECTS_FOR_A_PACK = 100;

function objectCount(pack: string): number {
  const count = readSlice(pack, 8, 4);
  return count.length === 4 ? count.readUInt32BE() : 0;
}

function isPartialClone({ commonDir }: Gate): boolean {
  return listFolder(join(commonDir, "objects/pack")).some((name) => name.endsWith(".promisor"));
}

/**
 * An index may have been given any mode, a path that leads out of the worktree, or a path that is both merged and in
 * conflict. That last one stops `git fsck`, which reads the index of every worktree.
 */
function impossibleEntries(entries: OfferedEntry[]): RawPath[] {
  const conflicted = new Set(entries.filter(({ stage }) => stage !== "0").map(({ path }) => path));
  const isPossible = ({ mode, path, stage }: OfferedEntry): boolean =>
    ["100644", "100755", "120000", "160000"].includes(mode) &&
    path.length <= LONGEST_PATH &&
    path.split("/").every((name) => !["", ".", ".."].includes(name)) &&
    !(stage === "0" && conflicted.has(path));
  return entries.filter((entry) => !isPossible(entry)).map(({ path }) => path);
}

/** The repository as it would be with the quarantine's objects in it, and with no file of the worktree in sight. */
function openQuarantine({ into, commonDir, quarantine }: Gate): Checkout {
  removeTree(quarantine);
  makeFolder(join(quarantine, "pack"));
  writeAtomically(join(quarantine, "info/alternates"), `${join(commonDir, "objects")}\n`);
  const env = { ...into.env, GIT_OBJECT_DIRECTORY: quarantine, LANGUAGE: "en" };
  return { gitDir: into.gitDir, workTree: quarantine, env };
}

async function requireCommits(at: Checkout, { commits = [], merging = [] }: Incoming): Promise<void> {
  const names = [...commits, ...merging.map((id) => `${id}^{}`)];
  const types = await objectTypes(at, names);
  const wrong = names.find((name) => types.get(name) !== "commit");
  if (wrong !== undefined) throw new Unsound(`${wrong.replace("^{}", "")} is not a commit.`);
}

async function requireConnected(at: Checkout, tips: string[], known: string[]): Promise<void> {
  if (tips.length === 0) return;
  const walk = ["rev-list", "--objects", "--timestamp", "--missing=allow-promisor", "--stdin", "--not", "--branches"];
  for (const line of (await ask(at, walk, range(tips, known))).split("\n")) {
    const [, date, commit] = line.match(/^(\d{1,20}) ([0-9a-f]+)$/) ?? [];
    if (Number(date) > LATEST_DATE) throw new Unsound(`Commit ${commit} is dated later than git can store.`);
    const [id = ""] = line.split(" ", 1);
    if (line.length - id.length - 1 > LONGEST_PATH) throw new Unsound(`The path of object ${id} is too long.`);
  }
}

/** Stops counting once past the limit. */
async function countPaths(at: Checkout, commit: string, limit: number): Promise<number> {
  const args = ["--no-replace-objects", "ls-tree", "-r", "-t", "-z", "--name-only", "--full-tree", commit];
  const child = start(gitLaunch(at, args), ["ignore", "pipe", "ignore"]);
  let count = 0;
  child.stdout?.on("data", (chunk: Buffer) => {
    for (let end = chunk.indexOf(0); end >= 0; end = chunk.indexOf(0, end + 1)) count++;
    if (count > limit) child.kill();
  });
  const { status } = await ended(child, "close");
  if (status !== 0 && count <= limit) throw new Unsound(`The files of commit ${commit} cannot be listed.`);
  return count;
}

async function requireListable(at: Checkout, commit: string, [before]: string[]): Promise<void> {
  if ((await countPaths(at, commit, MOST_NEW_PATHS)) <= MOST_NEW_PATHS) return;
  const limit = MOST_NEW_PATHS + (before ? await countPaths(at, before, Number.POSITIVE_INFINITY) : 0);
  if ((await countPaths(at, commit, limit)) > limit) throw new Unsound(`Commit ${commit} adds over a million paths.`);
}

async function examine(at: Checkout, offer: Incoming, known: string[]): Promise<RawPath[]> {
  const { commits = [], merging = [], objects = [], entries = [] } = offer;
  const tips = [...new Set([...commits, ...merging])];
  // All end before the quarantine is removed, and the first complaint is the most telling.
  const refused = refusedEntries(at, entries);
  const checks = [
    requireCommits(at, offer),
    requireConnected(at, [...tips, ...objects], known),
    ...tips.map((tip) => requireListable(at, tip, known)),
  ];
  await Promise.allSettled([...checks, refused]);
  for (const check of checks) await check;
  return [...(await refused), ...impossibleEntries(entries)];
}

/** If git fails on these objects they are unsound, unless the disk is full. */
function asUnsound(error: unknown): never {
  const isFromGit = error instanceof HarnessError && error.code === "git-failed";
  throw isFromGit && !/No space left|quota exceeded/.test(error.message) ? new Unsound(error.message) : error;
}

/**
 * Admits the pack's objects if all are well-formed and what is offered has the right types and lacks nothing.
 * Otherwise throws `Unsound`, having changed nothing. Gives the paths whose entries must stay out of the index.
 */
export async function admit(gate: Gate, offer: Incoming): Promise<Set<RawPath>> {
  const tolerated = [...HARMLESS_FLAWS, ...(gate.toleratesOldFlaws ? OLD_FLAWS : [])];
  const strict = `--strict=${tolerated.map((flaw) => `${flaw}=ignore`).join()}`;
  const count = offer.pack === null ? 0 : objectCount(offer.pack);
  const pack = count === 0 ? null : offer.pack;
  // Only `unpack-objects` fetches an object that a partial clone has been promised, in order to check its type.
  const staysPacked = count >= FEWEST_OBJECTS_FOR_A_PACK && !isPartialClone(gate);
  const unpack = staysPacked ? ["index-pack", "--stdin"] : ["unpack-objects", "-q"];
  const held = openQuarantine(gate);
  try {
    if (pack !== null) await withPackFile(held, [...unpack, strict], pack).catch(asUnsound);
    const refused = await examine(held, offer, gate.known).catch(asUnsound);
    if (staysPacked) movePacks(gate);
    else if (pack !== null) await withPackFile({ ...held, env: gate.into.env }, [...unpack, strict], pack);
    return new Set(refused);
  } finally {
    removeTree(gate.quarantine);
  }
}

/** Git sees a pack once its index is there, so that goes last. */
function movePacks({ quarantine, commonDir }: Gate): void {
  const names = listFolder(join(quarantine, "pack"));
  const isIndex = (name: string): boolean => name.endsWith(".idx");
  for (const name of [...names.filter((other) => !isIndex(other)), ...names.filter(isIndex)])
    moveFile(join(quarantine, "pack", name), join(commonDir, "objects/pack", name));
}
