import { createContext, useCallback, useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import { getChangeKey } from "react-diff-view";
import { useWindowEvent } from "../keys.ts";
import type { Pointer } from "./lines.tsx";
import type { Row } from "./rows.ts";
import { type Cursor, type DiffPosition, type FilePlace, rowIndexOf, selectedLines, stepFrom } from "./selection.ts";
import type { RowList } from "./use-row-list.ts";

/** Lets what stands above the diff lead to one of its lines. */
export const ShowLine = createContext<((place: FilePlace) => void) | null>(null);

/** Moves and selects by keys and by the mouse. `onDragged` is given what a drag has selected. */
export function useCursor(rows: Row[], view: RowList, onDragged: (selected: Cursor) => void) {
  const { scroller, list, startIndex, endIndex } = view;
  const [cursor, setCursor] = useState<Cursor | null>(null);
  const selection = useMemo(() => (cursor ? selectedLines(rows, cursor) : []), [rows, cursor]);
  const cursorRow = useMemo(() => (cursor ? rowIndexOf(rows, cursor) : -1), [rows, cursor]);
  // Keys act on what is in view: once the cursor has scrolled away, on the file at the top.
  const [moved, setMoved] = useState<{ place: DiffPosition } | null>(null);
  /** Whether the cursor is in view, or on its way there. */
  const hasCursor = cursorRow >= 0 && (moved !== null || (cursorRow + 1 >= startIndex && cursorRow + 1 <= endIndex));
  const row = rows[hasCursor ? cursorRow : Math.max(0, startIndex - 1)];
  const here: Cursor | undefined =
    hasCursor && cursor
      ? cursor
      : row && {
          path: row.file.path,
          line: row.kind === "lines" && row.lines[0] ? getChangeKey(row.lines[0]) : undefined,
        };

  /** Also scrolls there. */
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
  /** Call once the view is no longer following the cursor. */
  const settle = (): void => setMoved(null);

  const isDragging = useRef(false);
  const [pointer] = useState<Pointer>({
    press(place, extend) {
      isDragging.current = true;
      setCursor((before) => ({
        ...place,
        anchor: extend && before?.path === place.path ? (before.anchor ?? before.line) : place.line,
      }));
    },
    enter: (place) =>
      isDragging.current &&
      setCursor((before) => (before?.path === place.path ? { ...before, line: place.line } : before)),
    click: setCursor,
  });
  useWindowEvent("mouseup", () => {
    if (isDragging.current && cursor) onDragged(cursor);
    isDragging.current = false;
  });
  return { cursor, selection, cursorRow, hasCursor, row, moveTo, settle, step, extend, pointer };
}
