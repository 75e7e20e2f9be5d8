import { useMemo, useState } from "react";
import { type FileDiff, versionOf } from "../../../../base/model/diff.ts";
import { HarnessError } from "../../../../base/model/error.ts";
import { call } from "../client.ts";
import { showError } from "../state.ts";
import type { Reviewing } from "./reviewing.ts";
import { bodyRows, type Expansion, hiddenAbove, isGenerated, isSourceOf, type Row } from "./rows.ts";

const EXPAND_LINES = 20;

export interface DiffRange {
  id: string;
  from: string;
  to: string;
  files: FileDiff[];
}

export interface Rows {
  rows: Row[];
  /** With the hunks that have been loaded since. */
  files: FileDiff[];
  isFolded(file: FileDiff): boolean;
  /** Undefined goes back to the rule: folded if it is viewed or generated. */
  setFolded(file: FileDiff, isFolded: boolean | undefined): void;
  /** Fetches a file that was only offered. */
  load(file: FileDiff): Promise<void>;
  /** Shows more lines above or below a hunk, or says why it cannot. */
  expand(file: FileDiff, hunk: number, sides: ("above" | "below")[], count?: number): Promise<void>;
}

/** What the reader has done to a file holds for as long as its diff is the same. */
const keyOf = (file: FileDiff): string => `${file.oldId} ${versionOf(file)} ${file.path}`;

/** Kept so that folding one file does not colour the others again. */
const bodies = new WeakMap<FileDiff, { isSplit: boolean; expansion?: Expansion; rows: Row[] }>();

function bodyOf(file: FileDiff, isSplit: boolean, expansion?: Expansion): Row[] {
  let body = bodies.get(file);
  if (body?.isSplit !== isSplit || body.expansion !== expansion)
    body = { isSplit, expansion, rows: bodyRows(file, isSplit, expansion) };
  bodies.set(file, body);
  return body.rows;
}

async function sourceOf({ newId, hunks }: FileDiff): Promise<string[]> {
  const source = (await call("content", { blob: newId, as: "utf8" })).replace(/\n$/, "").split("\n");
  if (isSourceOf(source, hunks ?? [])) return source;
  throw new HarnessError("failed", "There is no more context for this file: git stores it in another form.");
}

/** One file's diff, however large the server lets it be. */
export async function wholeDiffOf(
  { path, oldPath = path }: FileDiff,
  range: Omit<DiffRange, "files">,
): Promise<FileDiff | undefined> {
  return (await call("files", { ...range, paths: [oldPath, path] })).find((each) => each.path === path);
}

export function useRows({ id, from, to, files: listed }: DiffRange, isSplit: boolean, reviewing?: Reviewing): Rows {
  const [folds, setFolds] = useState(new Map<string, boolean | undefined>());
  const [loaded, setLoaded] = useState(new Map<string, FileDiff>());
  const [expansions, setExpansions] = useState(new Map<string, Expansion>());

  const files = useMemo(() => listed.map((file) => loaded.get(keyOf(file)) ?? file), [listed, loaded]);

  return useMemo((): Rows => {
    const isFolded = (file: FileDiff): boolean =>
      folds.get(keyOf(file)) ?? (isGenerated(file) || reviewing?.isViewed(file) === true);
    const rows = files.flatMap((file): Row[] => {
      const part = (kind: "header" | "threads" | "end"): Row => ({ key: `${kind} ${file.path}`, kind, file });
      const body = isFolded(file) ? [] : [part("threads"), ...bodyOf(file, isSplit, expansions.get(keyOf(file)))];
      return [part("header"), ...body, part("end")];
    });
    return {
      rows,
      files,
      isFolded,
      setFolded: (file, value) => setFolds((before) => new Map(before).set(keyOf(file), value)),
      async load(file) {
        const whole = await wholeDiffOf(file, { id, from, to });
        if (!whole?.hunks)
          throw new HarnessError("refused", "This diff cannot be shown here: the limit is 8 MB.", [
            "Read it with gz-ia diff.",
          ]);
        setLoaded((before) => new Map(before).set(keyOf(file), whole));
      },
      async expand(file, hunk, sides, count = EXPAND_LINES) {
        const source = expansions.get(keyOf(file))?.source ?? (await sourceOf(file).catch(showError));
        if (!source) return;
        setExpansions((before) => {
          const { above = [], below = [] } = before.get(keyOf(file)) ?? {};
          const next = { source, above: [...above], below: [...below] };
          for (const side of sides) {
            const hidden = hiddenAbove(file.hunks ?? [], side === "above" ? hunk : hunk + 1, next) ?? 0;
            next[side][hunk] = (next[side][hunk] ?? 0) + Math.min(count, hidden);
          }
          return new Map(before).set(keyOf(file), next);
        });
      },
    };
  }, [id, from, to, files, isSplit, reviewing, folds, expansions]);
}
