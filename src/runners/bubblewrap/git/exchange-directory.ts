import { renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { admit } from "../../../base/git/gate.ts";
import { copyIndex } from "../../../base/git/index-file.ts";
import { importLfsObjects } from "../../../base/git/lfs-store.ts";
import {
  applyIndexChanges,
  blobsOf,
  changedEntries,
  type IndexListing,
  indexChanges,
  packObjects,
  readIndexListing,
  readRefListing,
} from "../../../base/git/mirror.ts";
import { findOddFile } from "../../../base/git/private-directory.ts";
import { type Checkout, fromRaw, type RawPath, withIndex } from "../../../base/git/run.ts";
import { lines, Unsound } from "../../../base/git/side.ts";
import { isAccessible, moveIfPresent, removeTree } from "../../../base/system/files.ts";
import { readPlainFile } from "../../../base/system/untrusted-files.ts";
import { keepBorrowed, ownTips } from "./borrowed.ts";
import {
  type GitDirs,
  gateOf,
  innerSide,
  type LastExchange,
  type PrivateGit,
  stampsOf,
  writeLastExchange,
} from "./directories.ts";
import {
  type BothSides,
  exchangeBranch,
  exchangeHead,
  exchangeOtherRefs,
  findOtherSandboxWork,
} from "./exchange-refs.ts";

interface IndexPlan {
  inward: IndexListing;
  outward: IndexListing;
}

const lastIndex = ({ notes }: GitDirs): string => join(notes, "index");
const nextIndex = ({ notes }: GitDirs): string => join(notes, "index-next");

/** Each side gets the entries that the other changed. Where both changed one, the outer side wins. */
async function planIndex(dirs: GitDirs, inner: Checkout): Promise<IndexPlan> {
  for (const stale of [nextIndex(dirs), `${nextIndex(dirs)}.lock`]) removeTree(stale);
  if (!copyIndex(join(dirs.outer.gitDir, "index"), nextIndex(dirs))) copyIndex(lastIndex(dirs), nextIndex(dirs));
  const [last, outside, inside] = await Promise.all([
    readIndexListing(withIndex(dirs.outer, lastIndex(dirs))),
    readIndexListing(withIndex(dirs.outer, nextIndex(dirs))),
    readIndexListing(inner),
  ]);
  const [inward, outward] = [indexChanges(last, outside), indexChanges(last, inside)];
  for (const [path, entries] of inward) {
    if (outward.get(path) === entries) inward.delete(path);
    outward.delete(path);
  }
  return { inward, outward };
}

async function applyIndexPlan({ dirs, inner }: BothSides, plan: IndexPlan, idLength: number): Promise<void> {
  await applyIndexChanges(inner, plan.inward, idLength);
  await applyIndexChanges(dirs.outer, plan.outward, idLength);
  await applyIndexChanges(withIndex(dirs.outer, nextIndex(dirs)), plan.outward, idLength);
  moveIfPresent(nextIndex(dirs), lastIndex(dirs));
}

function mergeHeadIn(gitDir: string): string | null {
  const text = readPlainFile(join(gitDir, "MERGE_HEAD"));
  return text !== null && /^([0-9a-f]{40}([0-9a-f]{24})?(\n|$)){1,100}$/.test(text) ? text : null;
}

/** A merge begun on one side can be concluded on the other. A rename never follows a symlink that is in its way. */
function copyMergeState({ notes }: GitDirs, from: string, to: string): void {
  for (const name of ["MERGE_MSG", "MERGE_MODE", "MERGE_HEAD"]) {
    const text = mergeHeadIn(from) === null ? null : readPlainFile(join(from, name));
    if (text === null) {
      rmSync(join(to, name), { force: true });
    } else {
      writeFileSync(join(notes, name), text);
      renameSync(join(notes, name), join(to, name));
    }
  }
}

function exchangeMergeState(dirs: GitDirs, last: string | null, inside: string | null): string | null {
  const outside = mergeHeadIn(dirs.outer.gitDir);
  if (dirs.branch === null || inside === outside) return outside;
  const [from, to] = outside === last ? [dirs.innerPath, dirs.outer.gitDir] : [dirs.outer.gitDir, dirs.innerPath];
  copyMergeState(dirs, from, to);
  return outside === last ? inside : outside;
}

/** Takes all that is about to cross out through the gate. Gives the paths whose entries it refused. */
async function importObjects(
  { dirs, last, inner, inside, outside }: BothSides,
  merging: string[],
  staged: IndexListing,
): Promise<Set<RawPath>> {
  const known = [last.tip, last.head].flatMap((id) => (id === null || id === dirs.branch ? [] : id));
  const tips = [inside.refs.get(dirs.branch ?? "") ?? [], inside.head.commit ?? []].flat();
  const commits = [...new Set(tips)].filter((id) => !known.includes(id) && id !== outside.head.commit);
  const entries = changedEntries(staged);
  if (commits.length + merging.length + entries.length === 0) return new Set();
  const pack = join(dirs.notes, "incoming.pack");
  try {
    await packObjects(inner, [...commits, ...merging, ...(await blobsOf(inner, entries))], known, pack);
    const refused = await admit(gateOf(dirs, known), { pack, commits, merging, entries });
    await importLfsObjects(dirs.innerPath, dirs.outer, dirs.commonDir);
    return refused;
  } finally {
    removeTree(pack);
  }
}

/** A shallow fetch outside brings commits without their parents. Each goes in once, since the agent may fetch deeper. */
function copyNewShallowRoots({ commonDir, innerPath, notes }: GitDirs): void {
  const rootsIn = (folder: string): string[] => readPlainFile(join(folder, "shallow"))?.match(/\S+/g) ?? [];
  const [outside, copied] = [rootsIn(commonDir), new Set(rootsIn(notes))];
  const added = outside.filter((id) => !copied.has(id));
  if (added.length === 0) return;
  writeFileSync(join(notes, "shallow-next"), lines([...new Set([...rootsIn(innerPath), ...added])]));
  renameSync(join(notes, "shallow-next"), join(innerPath, "shallow"));
  writeFileSync(join(notes, "shallow"), lines(outside));
}

function requireOpenable(gitDir: string): void {
  const odd = findOddFile(gitDir);
  if (odd !== undefined) throw new Unsound(`${odd} is not a plain file.`);
  if (!isAccessible(`${gitDir}/.`, "write")) throw new Unsound(`${gitDir} cannot be written.`);
}

/** Every step can be repeated, so an exchange that is killed or loses a race is finished by the next. */
export async function exchangeDirectory(session: PrivateGit, dirs: GitDirs, last: LastExchange): Promise<void> {
  // Taken first: whatever moves from here on is left for the next exchange to notice.
  const stamps = stampsOf(dirs);
  writeLastExchange(dirs, { ...last, stamps: null });
  requireOpenable(dirs.innerPath);
  const inner = innerSide(session, dirs);
  const [inside, outside, index] = await Promise.all([
    readRefListing(inner),
    readRefListing(dirs.outer),
    stamps.index === last.stamps?.index ? null : planIndex(dirs, inner),
  ]);
  copyNewShallowRoots(dirs);
  const comparison = { dirs, last, inner, inside, outside };
  const merging = dirs.branch === null ? null : mergeHeadIn(dirs.innerPath);
  const merged = merging === last.mergeHead ? [] : (merging?.trim().split("\n") ?? []);
  const refused = await importObjects(comparison, merged, index?.outward ?? new Map());
  for (const path of refused) index?.outward.delete(path);

  const next = { ...last, stamps: null, tip: await exchangeBranch(comparison), head: await exchangeHead(comparison) };
  writeLastExchange(dirs, next);
  if (index) await applyIndexPlan(comparison, index, session.record.baseCommit?.length ?? 40);
  const mergeHead = exchangeMergeState(dirs, last.mergeHead, merging);
  const holdsOtherWork = await findOtherSandboxWork(comparison);
  // The developer's `git gc` does not reach a submodule's objects.
  const keptFor = dirs.branch === null ? [] : ownTips(comparison);
  if (keptFor.some((tip) => !last.keptFor?.includes(tip))) await keepBorrowed(session, comparison, keptFor);
  await exchangeOtherRefs(comparison);
  const leftInside = index ? [...refused].map(fromRaw) : last.refused;
  writeLastExchange(dirs, { ...next, mergeHead, holdsOtherWork, refused: leftInside, keptFor, stamps });
}
