import { memo, type ReactElement, type ReactNode, useMemo } from "react";
import { Diff, type EventMap, getChangeKey, type RenderGutter } from "react-diff-view";
import { tokensOf } from "./colours.ts";
import type { DiffLine, Row } from "./rows.ts";
import type { Cursor } from "./selection.ts";

/** What the mouse does to lines. */
export interface Pointer {
  press(place: Cursor, extend: boolean): void;
  enter(place: Cursor): void;
  click(place: Cursor): void;
}

interface Props {
  row: Row & { kind: "lines" };
  isSplit: boolean;
  /** The keys of the selected lines among these, joined, so that an unchanged row is not drawn again. */
  selected: string;
  /** What to show under a line of the new file. */
  under: ReadonlyMap<number, ReactNode> | undefined;
  pointer: Pointer;
}

const renderGutter: RenderGutter = ({ change, renderDefault }) =>
  (change as DiffLine).lacksNewline && renderDefault() ? (
    <span title="No newline at the end of the file">⊘{renderDefault()}</span>
  ) : (
    renderDefault()
  );

export const Lines = memo(({ row, isSplit, selected, under, pointer }: Props): ReactElement => {
  const { file, section, lines } = row;
  const { hunks, gutterEvents, codeEvents } = useMemo(() => {
    const on =
      (act: (place: Cursor, event: React.MouseEvent) => void): EventMap["onClick"] =>
      ({ change, side }, event) =>
        change && act({ path: file.path, line: getChangeKey(change), side: isSplit ? side : undefined }, event);
    const onMouseEnter = on(pointer.enter);
    const onMouseDown = on((place, event) => {
      event.preventDefault();
      if (event.button === 0) pointer.press(place, event.shiftKey);
    });
    return {
      hunks: [{ content: "", oldStart: 0, oldLines: 0, newStart: 0, newLines: 0, changes: lines }],
      gutterEvents: { onMouseDown, onMouseEnter },
      codeEvents: { onMouseEnter, onClick: on(pointer.click) },
    };
  }, [file, lines, isSplit, pointer]);
  const widgets =
    under &&
    lines
      .filter(({ type, at }) => type !== "delete" && under.has(at))
      .map((line) => [getChangeKey(line), under.get(line.at)]);
  return (
    <Diff
      viewType={isSplit ? "split" : "unified"}
      diffType={file.status === "added" ? "add" : file.status === "deleted" ? "delete" : "modify"}
      hunks={hunks}
      tokens={tokensOf(section, file.path)}
      selectedChanges={selected.split(" ")}
      widgets={widgets && Object.fromEntries(widgets)}
      renderGutter={renderGutter}
      gutterEvents={gutterEvents}
      codeEvents={codeEvents}
    />
  );
});
