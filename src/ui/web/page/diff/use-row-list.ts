import { defaultRangeExtractor, type Range, useVirtualizer } from "@tanstack/react-virtual";
import { useCallback, useEffect, useRef } from "react";
import { isPicture } from "./file-parts.tsx";
import type { Row } from "./rows.ts";

const LINE_HEIGHT = 20;
const PICTURE_HEIGHT = 320;
const HEIGHTS = { header: 40, threads: 0, notice: 60, gap: 28, end: 14 };

export type RowList = ReturnType<typeof useRowList>;

function heightOf(row: Row | undefined): number {
  if (row === undefined) return 160;
  if (row.kind === "notice" && isPicture(row.file)) return PICTURE_HEIGHT;
  return row.kind === "lines" ? row.lines.length * LINE_HEIGHT : HEIGHTS[row.kind];
}

/** Draws only the rows that are in view. The list's first item is the lead, so each row's index is one more. */
export function useRowList(rows: Row[], isHidden = false) {
  const scroller = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!isHidden && !document.activeElement?.matches("input, textarea")) scroller.current?.focus();
  }, [isHidden]);
  const headerAbove = useCallback(
    (index: number): number => {
      let header = index;
      while (header > 0 && rows[header - 1]?.kind !== "header") header--;
      return header;
    },
    [rows],
  );
  const list = useVirtualizer({
    count: rows.length + 1,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index - 1]?.key ?? "lead", [rows]),
    estimateSize: (index) => heightOf(rows[index - 1]),
    // The header of the file at the top is always drawn, to stick there, and so is the row that has the keyboard.
    rangeExtractor: useCallback(
      (range: Range) => {
        const focused = Number(document.activeElement?.closest<HTMLElement>(".item")?.dataset.index);
        const kept = [headerAbove(range.startIndex), ...(focused < range.count ? [focused] : [])];
        return [...new Set([...kept, ...defaultRangeExtractor(range)])].sort((a, b) => a - b);
      },
      [headerAbove],
    ),
    overscan: 3,
    useFlushSync: false,
  });
  // The first and last items in view, and the header that sticks above them.
  const { startIndex = 0, endIndex = 0 } = list.range ?? {};
  return { scroller, list, startIndex, endIndex, stuck: headerAbove(startIndex) };
}
