// Applies `keepBoth` to the conflicts of a merge.

import { readBlob } from "../../base/git/commits.ts";
import { writeBlob } from "../../base/git/hunks.ts";
import { type MergeResult, withFiles } from "../../base/git/merge.ts";
import type { Checkout, RawPath } from "../../base/git/run.ts";
import { dependencyReader } from "../provision/install/manifests.ts";
import { keepBoth, mayKeepBoth, type Sides } from "./keep-both.ts";

export interface Resolved {
  /** The merge's tree, with markers left only in the other files. */
  tree: string;
  paths: RawPath[];
}

/** Null unless both sides have a plain file. Each character is a byte, so that any encoding is kept. */
export async function sidesOf(at: Checkout, { stages }: MergeResult, path: RawPath): Promise<Sides | null> {
  const entries = stages
    .filter((entry) => entry.slice(entry.indexOf("\t") + 1) === path)
    .map((entry) => entry.split(/[ \t]/));
  if (entries.some(([mode]) => mode !== "100644")) return null;
  const [base = "", ours, theirs] = await Promise.all(
    ["1", "2", "3"].map(async (wanted) => {
      const id = entries.find(([, , stage]) => stage === wanted)?.[1];
      return id === undefined ? undefined : (await readBlob(at, id)).toString("latin1");
    }),
  );
  return ours === undefined || theirs === undefined ? null : { base, ours, theirs };
}

export async function withTexts(at: Checkout, tree: string, texts: [RawPath, string][]): Promise<string> {
  const blobs = texts.map(async ([path, text]) => ({ path, id: await writeBlob(at, Buffer.from(text, "latin1")) }));
  return withFiles(at, tree, await Promise.all(blobs));
}

export async function combineTexts(at: Checkout, merged: MergeResult): Promise<Resolved> {
  const texts: [RawPath, string][] = [];
  for (const path of merged.conflicts.filter(mayKeepBoth)) {
    const sides = await sidesOf(at, merged, path);
    const text = sides && keepBoth(path, sides);
    if (text !== null) texts.push([path, text]);
  }
  return { tree: await withTexts(at, merged.tree, texts), paths: texts.map(([path]) => path) };
}

/** A clean merge in place of one whose only conflicts are ticks and added lines in notes, such as a changelog. */
export async function withNotesCombined(at: Checkout, merged: MergeResult): Promise<MergeResult> {
  const { conflicts } = merged;
  if (conflicts.length === 0 || !conflicts.every((path) => mayKeepBoth(path) && !dependencyReader(path))) return merged;
  const { tree, paths } = await combineTexts(at, merged);
  return paths.length === conflicts.length ? { tree, clean: true, conflicts: [], stages: [] } : merged;
}
