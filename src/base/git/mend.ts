import { join } from "node:path";
import { OBJECT_ID } from "../model/object-id.ts";
import { listFolder } from "../system/files.ts";
import { readObjects } from "./blobs.ts";
import { treeOf } from "./commits.ts";
import { objectsUnder } from "./connectivity.ts";
import { GITLINK_MODE } from "./diff.ts";
import { isSpecialPath, refusedEntries } from "./fsck-rules.ts";
import { treeWithEntries } from "./index-file.ts";
import { commonDirOf } from "./ref-files.ts";
import { type Checkout, git, type RawPath, runGit } from "./run.ts";
import { objectTypes, offline } from "./side.ts";
import type { IndexEntry } from "./status.ts";

/** Whether all that these commits and trees reach is there, and is something that `git fsck` accepts. */
export async function isSound(at: Checkout, tips: string[]): Promise<boolean> {
  // A walk that is filtered to files passes over missing commits and trees.
  if ((await objectsUnder(at, tips, ["--quiet"])) === null) return false;
  const files = await objectsUnder(at, tips, ["--filter=object:type=blob", "--filter-provided-objects"]);
  const entries = files?.flatMap((line) => {
    const [id = "", ...words] = line.split(" ");
    return OBJECT_ID.test(id) ? { id, mode: "100644", path: words.join(" ") as RawPath } : [];
  });
  return entries !== undefined && (await refusedEntries(at, entries)).length === 0;
}

/** The same files, less each entry that is unsound. Null if a folder's tree is missing. */
async function mendTree(at: Checkout, tree: string): Promise<string | null> {
  const { status, stdout } = await runGit(at, ["ls-tree", "-r", "-z", "--full-tree", tree], { expect: [1, 128] });
  if (status !== 0) return null;
  const lines = stdout.toString("latin1").split("\0").slice(0, -1);
  const entries = lines.map((line) => {
    const [mode = "", , id = ""] = line.split(/[ \t]/);
    return { mode, id, path: line.slice(line.indexOf("\t") + 1) as RawPath };
  });
  const refused = new Set(await refusedEntries(at, entries));
  if (refused.size === 0) return tree;
  const sound = entries.filter(({ path }) => !refused.has(path));
  return treeWithEntries(at, null, sound);
}

/** Gives the nearest sound object to a commit or tree: itself, a copy less what is broken, or null. */
export type Mender = (object: string) => Promise<string | null>;

/** A commit that two refs share is mended once, so they go on sharing it. */
export function menderFor(at: Checkout): Mender {
  const mended = new Map<string, string | null>();

  async function mend(object: string): Promise<string | null> {
    if (!mended.has(object)) mended.set(object, (await isSound(at, [object])) ? object : await rebuild(object));
    return mended.get(object) ?? null;
  }

  async function rebuild(object: string): Promise<string | null> {
    const type = (await objectTypes(at, [object])).get(object);
    if (type !== "commit") return type === "tree" ? mendTree(at, object) : null;
    const text = (await runGit(at, ["cat-file", "commit", object])).stdout.toString("latin1");
    const [links = "", oldTree = ""] = text.match(/^tree (\w+)\n(parent \w+\n)*/) ?? [];
    const parents: string[] = [];
    for (const [, parent = ""] of links.matchAll(/^parent (\w+)/gm)) parents.push((await mend(parent)) ?? "");
    const kept = [...new Set(parents.filter(Boolean))];
    // One that has lost its files still keeps its parents reachable.
    const tree = (await mendTree(at, oldTree)) ?? (kept[0] && (await treeOf(at, kept[0])));
    if (!tree) return null;
    const rest = text.slice(links.length).replace(/^gpgsig\S* .*\n( .*\n)*/m, "");
    const input = Buffer.from([`tree ${tree}`, ...kept.map((parent) => `parent ${parent}`), rest].join("\n"), "latin1");
    return git(at, ["hash-object", "-t", "commit", "-w", "--stdin"], { input });
  }

  return mend;
}

/** Loose trees with an entry that `git gc` or `git fsck` fails on, as they do even if no ref reaches the tree. */
export async function malformedLooseTrees(at: Checkout): Promise<string[]> {
  const objects = join(commonDirOf(at), "objects");
  const loose = listFolder(objects)
    .filter((folder) => folder.length === 2)
    .flatMap((folder) => listFolder(join(objects, folder)).map((name) => folder + name))
    .filter((id) => OBJECT_ID.test(id));
  const trees = [...(await objectTypes(at, loose))].flatMap(([id, type]) => (type === "tree" ? id : []));
  const entriesOf = new Map<string, RegExpExecArray[]>();
  const distinct = new Map<string, IndexEntry>();
  for (const [tree, content] of await readObjects(at, trees)) {
    const pattern = new RegExp(`(\\d+) ([^\\0]*)\\0(.{${tree.length / 2}})`, "gs");
    const found = [...content.toString("latin1").matchAll(pattern)];
    for (const [text, mode = "", name = "", id = ""] of found)
      distinct.set(text, { mode, path: name as RawPath, id: Buffer.from(id, "latin1").toString("hex") });
    entriesOf.set(tree, found);
  }
  const malformed = await malformedAmong(at, distinct);
  return trees.filter((tree) => entriesOf.get(tree)?.some(([text]) => malformed.has(text)));
}

/** An entry whose object is missing does no harm while no ref reaches it. */
async function malformedAmong(at: Checkout, entries: Map<string, IndexEntry>): Promise<Set<string>> {
  const stored = [...entries].filter(([, { mode }]) => mode !== GITLINK_MODE);
  const ids = stored.map(([, { id }]) => id);
  const types = await objectTypes(offline(at), ids);
  const malformed = new Set<string>();
  for (const [text, entry] of stored) {
    if (!types.has(entry.id)) continue;
    const isMistyped = types.get(entry.id) !== (entry.mode.startsWith("1") ? "blob" : "tree");
    if (isMistyped || (isSpecialPath(entry.path) && (await refusedEntries(at, [entry])).length > 0))
      malformed.add(text);
  }
  return malformed;
}
