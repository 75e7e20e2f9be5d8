import { type ReactElement, type ReactNode, useMemo, useState } from "react";
import type { Comment, NewComment } from "../../../../base/model/comment.ts";
import { type FileDiff, versionOf } from "../../../../base/model/diff.ts";
import { printable, printableLine } from "../../../../base/model/text.ts";
import { act } from "../jobs.ts";
import { store, stored, useStored } from "../stored.ts";
import { Editor, Thread } from "../threads.tsx";
import { beginTyping } from "../typing.ts";
import type { Reviewing } from "./reviewing.ts";
import type { DiffLine, Row } from "./rows.ts";
import { linesIn, rangeOf } from "./selection.ts";

/** Where a half-written comment belongs. Its text is stored apart, so that typing does not redraw the diff. */
interface Draft {
  key: string;
  place: Omit<NewComment, "text"> & { snapshot: string };
  version: string;
  code: string;
}

interface FileThreads {
  count: number;
  /** Those on the whole file, or on lines that are not shown. */
  atTop: ReactNode;
  under: Map<number, ReactNode>;
}

interface Threads {
  byPath: Map<string, FileThreads>;
  /** Those on no file of this diff. */
  elsewhere: ReactNode;
  begin(file: FileDiff, selected: DiffLine[]): void;
  /** Makes the next unresolved comment the current one, and gives it. */
  step(by: 1 | -1): Comment | undefined;
}

const NO_DRAFTS: Draft[] = [];

function labelOf({ path, line, endLine }: Draft["place"]): string {
  if (line === undefined) return `Comment on ${printableLine(path)}`;
  return line === endLine ? `Comment on line ${line}` : `Comment on lines ${line} to ${endLine}`;
}

/** `hidden` are the files that the filter keeps out, with their comments. */
export function useThreads(id: string, rows: Row[], hidden: ReadonlySet<string>, reviewing?: Reviewing): Threads {
  const [drafts, setDrafts] = useStored(`${id} drafts`, NO_DRAFTS);
  const [current, setCurrent] = useState<string | null>(null);
  const comments = reviewing?.comments;

  const placed = useMemo(() => {
    const files = new Map(rows.map(({ file }) => [file.path, file]));
    const groups = new Map<string | null, Map<number | null, ReactElement[]>>();
    const put = (path: string | null, line: number | null, draw: (isApart: boolean) => ReactElement): void => {
      if (path !== null && hidden.has(path)) return;
      const home = path !== null && files.has(path) ? path : null;
      const isShown = home !== null && linesIn(rows, home).some(({ type, at }) => type !== "delete" && at === line);
      const group = groups.get(home) ?? new Map<number | null, ReactElement[]>();
      const spot = isShown ? line : null;
      groups.set(home, group.set(spot, [...(group.get(spot) ?? []), draw(!isShown)]));
    };
    for (const comment of comments ?? [])
      put(comment.path, comment.endLine, (isApart) => (
        <Thread key={comment.id} id={id} comment={comment} isApart={isApart} isCurrent={comment.id === current} />
      ));
    for (const { key, place, version, code } of comments ? drafts : []) {
      const file = files.get(place.path);
      // Once the file has changed, its line numbers mean something else. The draft still names its own snapshot.
      put(place.path, file && versionOf(file) === version ? (place.endLine ?? null) : null, (isApart) => (
        <div className="card thread" key={key}>
          {isApart && code && <pre className="muted">{printable(code)}</pre>}
          <Editor
            storeKey={key}
            label={labelOf(place)}
            verb="Comment"
            submit={(text) => act("comment", { id, ...place, text })}
            onClose={() => setDrafts(drafts.filter((other) => other.key !== key))}
          />
        </div>
      ));
    }
    const stack = (threads?: ReactElement[]): ReactNode => threads && <div className="threads">{threads}</div>;
    const byPath = new Map<string, FileThreads>();
    for (const [path, group] of groups) {
      const under = new Map([...group].map(([line, threads]) => [line ?? 0, stack(threads)]));
      if (path !== null)
        byPath.set(path, { count: [...group.values()].flat().length, atTop: stack(group.get(null)), under });
    }
    return { byPath, elsewhere: stack(groups.get(null)?.get(null)) };
  }, [id, rows, hidden, comments, current, drafts, setDrafts]);

  function begin(file: FileDiff, selected: DiffLine[]): void {
    if (!reviewing) return;
    const place = { path: file.path, snapshot: reviewing.snapshot, ...rangeOf(selected, linesIn(rows, file.path)) };
    const version = versionOf(file);
    const key = `${id} draft ${version} ${place.line} ${place.endLine} ${file.path}`;
    beginTyping(key);
    if (drafts.some((other) => other.key === key)) return;
    const deleted = selected.filter(({ type }) => type === "delete");
    if (deleted.length > 0 && !selected.some(({ type }) => type === "insert"))
      store(key, `You removed:\n${deleted.map(({ content }) => `> ${content}\n`).join("")}\n`);
    const code = selected.map(({ content }) => content).join("\n");
    // An editor in which nothing was typed gives way to the new one.
    setDrafts([...drafts.filter((other) => stored(other.key) !== null), { key, place, version, code }]);
  }

  function step(by: 1 | -1): Comment | undefined {
    const paths = [...new Set(rows.map(({ file }) => file.path))];
    const inOrder = (comments ?? [])
      .filter(({ id, path, state }) => !hidden.has(path ?? "") && (state !== "resolved" || id === current))
      .sort((a, b) => paths.indexOf(a.path ?? "") - paths.indexOf(b.path ?? "") || (a.endLine ?? 0) - (b.endLine ?? 0));
    const at = inOrder.findIndex((comment) => comment.id === current);
    const next = inOrder[at + by] ?? inOrder.at(by > 0 ? 0 : -1);
    setCurrent(next?.id ?? null);
    return next;
  }
  return { ...placed, begin, step };
}
