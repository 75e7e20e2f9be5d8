import { useEffectEvent, useLayoutEffect } from "react";
import { getChangeKey } from "react-diff-view";
import { store, stored } from "../stored.ts";
import type { Row } from "./rows.ts";
import { type FilePlace, linesIn, positionOf, rowIndexOf } from "./selection.ts";
import type { RowList } from "./use-row-list.ts";

const HEADER_HEIGHT = 40;
/** Rows are measured as they are drawn, and move until then. */
const SETTLING_FRAMES = 6;

/** Keeps the line at the top there through a reload, and whenever `layout` changes. Gives what to call after a scroll. */
export function usePlace(key: string, layout: string, rows: Row[], { scroller, list }: RowList): () => void {
  const topOf = (element: Element): number =>
    element.getBoundingClientRect().top - (scroller.current?.getBoundingClientRect().top ?? 0) - HEADER_HEIGHT;

  const restore = useEffectEvent((): (() => void) | undefined => {
    const place = stored<FilePlace>(key, sessionStorage);
    const position = place && positionOf(rows, place);
    const index = position ? rowIndexOf(rows, position) + 1 : 0;
    if (index === 0) return undefined;
    let frame = 0;
    const settle = (framesLeft: number): void => {
      const cell = scroller.current?.querySelector(`[data-index="${index}"] [data-change-key="${position?.line}"]`);
      if (cell) scroller.current?.scrollBy(0, topOf(cell));
      else scroller.current?.scrollTo(0, list.measurementsCache[index]?.start ?? 0);
      if (framesLeft > 0) frame = requestAnimationFrame(() => settle(framesLeft - 1));
    };
    settle(SETTLING_FRAMES);
    return () => cancelAnimationFrame(frame);
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new layout is what moves the lines
  useLayoutEffect(() => restore(), [layout]);

  return () => {
    const cells = [...(scroller.current?.querySelectorAll<HTMLElement>(".diff-code[data-change-key]") ?? [])];
    const cell = cells.find((each) => topOf(each) > -1);
    const path = rows[Number(cell?.closest<HTMLElement>("[data-index]")?.dataset.index) - 1]?.file.path;
    const line = path && linesIn(rows, path).find((each) => getChangeKey(each) === cell?.dataset.changeKey);
    const isPastLead = (list.range?.startIndex ?? 0) > 0;
    store(key, line && isPastLead ? { path, line: line.at } : null, sessionStorage);
  };
}
