import { GITLINK_MODE } from "./diff.ts";
import type { OfferedEntry } from "./gate.ts";
import { type Checkout, type RawPath, rawInput } from "./run.ts";
import { ask, lines, objectTypes, range, withPackFile } from "./side.ts";
import type { IndexEntry } from "./status.ts";

export interface RefListing {
  refs: Map<string, string>;
  /** Such as `refs/remotes/origin/HEAD`, with their targets. */
  symbolic: Map<string, string>;
  /** `ref` is null when detached, and `commit` too on a branch with no commits. */
  head: { ref: string | null; commit: string | null };
}

export async function readRefListing(side: Checkout): Promise<RefListing> {
  const listing: RefListing = { refs: new Map(), symbolic: new Map(), head: { ref: null, commit: null } };
  const output = await ask(side, ["for-each-ref", "--format=%(HEAD)%(objectname) %(refname) %(symref)"]);
  for (const line of output.split("\n").filter(Boolean)) {
    const [id = "", ref = "", target = ""] = line.slice(1).split(" ");
    if (target === "") listing.refs.set(ref, id);
    else listing.symbolic.set(ref, target);
    if (line.startsWith("*")) listing.head = { ref, commit: id };
  }
  listing.head.commit ??=
    (await ask(side, ["rev-parse", "-q", "--verify", "HEAD^{commit}"], undefined, [1])).trim() || null;
  return listing;
}

/** An undefined `from` means that the ref must not exist, and an undefined `to` deletes it. */
export interface RefMove {
  ref: string;
  from: string | undefined;
  to: string | undefined;
}

export async function moveRefs(side: Checkout, moves: RefMove[]): Promise<void> {
  if (moves.length === 0) return;
  const commands = moves.map(({ ref, from, to }) => {
    if (to === undefined) return `delete ${ref} ${from}`;
    return from === undefined ? `create ${ref} ${to}` : `update ${ref} ${to} ${from}`;
  });
  await ask(side, ["update-ref", "--no-deref", "-m", "gz-ia: sandbox", "--stdin"], lines(commands));
}

/** Points HEAD at a branch, given by its full name, or detaches it at a commit. */
export async function placeHead(side: Checkout, position: string): Promise<void> {
  const command = position.startsWith("refs/") ? ["symbolic-ref"] : ["update-ref", "--no-deref"];
  await ask(side, [...command, "-m", "gz-ia: sandbox", "HEAD", position]);
}

/** Each path's entries, one a line: a tag, mode, object and stage, as `ls-files` gives them. */
export type IndexListing = Map<string, string>;

export async function readIndexListing(side: Checkout): Promise<IndexListing> {
  const listing: IndexListing = new Map();
  for (const field of (await ask(side, ["ls-files", "-z", "-t", "--stage"])).split("\0").slice(0, -1)) {
    const tab = field.indexOf("\t");
    const path = field.slice(tab + 1);
    listing.set(path, `${listing.get(path) ?? ""}${field.slice(0, tab)}\n`);
  }
  return listing;
}

/** The paths whose entries differ, with their entries in `to`: none for a path that is gone. */
export function indexChanges(from: IndexListing, to: IndexListing): IndexListing {
  const changes: IndexListing = new Map();
  for (const [path, entries] of to) if (from.get(path) !== entries) changes.set(path, entries);
  for (const path of from.keys()) if (!to.has(path)) changes.set(path, "");
  return changes;
}

const entriesIn = (entries: string): string[] => entries.split("\n").slice(0, -1);

export function changedEntries(changes: IndexListing): OfferedEntry[] {
  return [...changes].flatMap(([path, entries]) =>
    entriesIn(entries).map((entry) => {
      const [, mode = "", id = "", stage = ""] = entry.split(" ");
      return { path: path as RawPath, mode, id, stage };
    }),
  );
}

/** The blobs that these entries name. One that is missing or of another type is for the gate to refuse. */
export async function blobsOf(side: Checkout, entries: IndexEntry[]): Promise<string[]> {
  const ids = [...new Set(entries.flatMap(({ mode, id }) => (mode === GITLINK_MODE ? [] : id)))];
  return [...(await objectTypes(side, ids))].flatMap(([id, type]) => (type === "blob" ? id : []));
}

/** Entry by entry, so that git checks each path and keeps what it knows of the other files. */
export async function applyIndexChanges(side: Checkout, changes: IndexListing, idLength: number): Promise<void> {
  if (changes.size === 0) return;
  const removals = [...changes.keys()].map((path) => `0 ${"0".repeat(idLength)}\t${path}`);
  const additions = [...changes].flatMap(([path, entries]) =>
    entriesIn(entries).map((entry) => `${entry.slice(2)}\t${path}`),
  );
  await ask(side, ["update-index", "-z", "--index-info"], rawInput([...removals, ...additions]));
  const sparse = [...changes].filter(([, entries]) => entries.startsWith("S")).map(([path]) => path);
  if (sparse.length > 0) await ask(side, ["update-index", "--skip-worktree", "-z", "--stdin"], rawInput(sparse));
}

export async function reachesMore(side: Checkout, tips: string[], known: string[]): Promise<boolean> {
  if (tips.length === 0) return false;
  return (await ask(side, ["rev-list", "--max-count=1", "--ignore-missing", "--stdin"], range(tips, known))) !== "";
}

/** Writes what `wanted` needs beyond `known`, apart from the objects that this side only borrows. */
export function packObjects(from: Checkout, wanted: string[], known: string[], packFile: string): Promise<void> {
  const pack = ["pack-objects", "--quiet", "--revs", "--local", "--missing=allow-any", "--stdout"];
  // Git would read each `.gitattributes` in the work tree, only to decide on deltas.
  const side = { ...from, workTree: from.confined?.neutralFolder ?? from.workTree };
  return withPackFile(side, pack, packFile, range(wanted, known));
}
