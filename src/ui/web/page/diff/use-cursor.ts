import {
  createContext,
  type Dispatch,
  type SetStateAction,
  useCallback,
  useEffect,
  useEffectEvent,
  useMemo,
  useState,
} from "react";
import { getChangeKey } from "react-diff-view";
import type { Row } from "./rows.ts";
import { type Cursor, type DiffPosition, type FilePlace, rowIndexOf, selectedLines, stepFrom } from "./selection.ts";
import type { RowList } from "./use-row-list.ts";

/** Lets what stands above the diff lead to one of its lines. */
export const ShowLine = createContext<((place: FilePlace) => void) | null>(null);

interface CursorState {
  cursor: Cursor | null;
  setCursor: Dispatch<SetStateAction<Cursor | null>>;
  selection: ReturnType<typeof selectedLines>;
  cursorRow: number;
  /** Whether the cursor is in view, or on its way there. */
  hasCursor: boolean;
  /** The row that keys act on. */
  row: Row | undefined;
  /** Also scrolls there. */
  moveTo(place: Cursor | undefined): void;
  /** Call once the view is no longer following the cursor. */
  settle(): void;
  step(unit: "file" | "hunk" | "line", by: 1 | -1): () => void;
  extend(by: 1 | -1): () => void;
}

export function useCursor(rows: Row[], { scroller, list, startIndex, endIndex }: RowList): CursorState {
  const [cursor, setCursor] = useState<Cursor | null>(null);
  const selection = useMemo(() => (cursor ? selectedLines(rows, cursor) : []), [rows, cursor]);
  const cursorRow = useMemo(() => (cursor ? rowIndexOf(rows, cursor) : -1), [rows, cursor]);
  // Keys act on what is in view: once the cursor has scrolled away, on the file at the top.
  const [moved, setMoved] = useState<{ place: DiffPosition } | null>(null);
  const hasCursor = cursorRow >= 0 && (moved !== null || (cursorRow + 1 >= startIndex && cursorRow + 1 <= endIndex));
  const row = rows[hasCursor ? cursorRow : Math.max(0, startIndex - 1)];
  const here: Cursor | undefined =
    hasCursor && cursor
      ? cursor
      : row && {
          path: row.file.path,
          line: row.kind === "lines" && row.lines[0] ? getChangeKey(row.lines[0]) : undefined,
        };

  const moveTo = useCallback((place: Cursor | undefined): void => {
    if (place === undefined) return;
    setCursor(place);
    setMoved({ place });
  }, []);
  const reveal = useEffectEvent(({ line }: DiffPosition): void => {
    const cell = (): Element | null | undefined =>
      scroller.current?.querySelector(`[data-index="${cursorRow + 1}"] [data-change-key="${line}"]`);
    if (line === undefined) list.scrollToIndex(cursorRow + 1, { align: "start" });
    else if (cell()) cell()?.scrollIntoView({ block: "nearest" });
    else list.scrollToIndex(cursorRow + 1, { align: "center" });
  });
  useEffect(() => void (moved && reveal(moved.place)), [moved]);

  const step = (unit: "file" | "hunk" | "line", by: 1 | -1) => () => {
    // From above the first file, the next file is the first.
    if (here) moveTo(!hasCursor && startIndex === 0 && unit === "file" ? here : stepFrom(rows, here, unit, by));
  };
  const extend = (by: 1 | -1) => () => {
    const next = here && stepFrom(rows, here, "line", by);
    if (next?.line && next.path === here?.path) moveTo({ ...next, anchor: here.anchor ?? here.line, side: undefined });
  };
  const settle = (): void => setMoved(null);
  return { cursor, setCursor, selection, cursorRow, hasCursor, row, moveTo, settle, step, extend };
}
