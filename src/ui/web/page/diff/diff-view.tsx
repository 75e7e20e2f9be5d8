import { ColumnsIcon, RowsIcon, SearchIcon, SidebarExpandIcon } from "@primer/octicons-react";
import { type ReactElement, type ReactNode, useCallback, useEffect, useMemo, useRef, useState } from "react";
import { getChangeKey } from "react-diff-view";
import type { FileDiff } from "../../../../base/model/diff.ts";
import { Button, Empty } from "../controls.tsx";
import { useKeys } from "../keys.ts";
import { NARROW, useMedia, WIDE } from "../media.ts";
import { showError } from "../state.ts";
import { useStored } from "../stored.ts";
import { FileHeader, FileNote, Gap } from "./file-parts.tsx";
import { FileTree } from "./file-tree.tsx";
import { Lines } from "./lines.tsx";
import type { Reviewing } from "./reviewing.ts";
import type { Row } from "./rows.ts";
import { SearchBox } from "./search-box.tsx";
import {
  type Cursor,
  type DiffPosition,
  type FilePlace,
  positionOf,
  rowIndexOf,
  selectedLines,
  stepFrom,
} from "./selection.ts";
import { ShowLine, useCursor } from "./use-cursor.ts";
import { usePlace } from "./use-place.ts";
import { useRowList } from "./use-row-list.ts";
import { type DiffRange, useRows } from "./use-rows.ts";
import { useThreads } from "./use-threads.tsx";

interface Props extends DiffRange {
  reviewing?: Reviewing;
  /** Scrolls with the diff, above it. */
  lead: ReactNode;
  whenEmpty: ReactNode;
  tools?: ReactNode;
  isHidden?: boolean;
}

export function DiffView(props: Props): ReactElement {
  const { id, from, to, files: all, reviewing, lead, whenEmpty, tools, isHidden } = props;
  const isNarrow = useMedia(NARROW);
  const [prefersSplit, setSplit] = useStored("split", useMedia(WIDE));
  const isSplit = prefersSplit && !isNarrow;
  const [isTreeToggled, setTreeToggled] = useState(false);
  const hasTree = isTreeToggled === isNarrow;
  const [filter, setFilter] = useState("");
  const filterBox = useRef<HTMLInputElement>(null);
  const [listed, hidden] = useMemo(() => {
    const matches = ({ path }: FileDiff): boolean => path.toLowerCase().includes(filter.toLowerCase());
    return [all.filter(matches), new Set(all.filter((each) => !matches(each)).map(({ path }) => path))];
  }, [all, filter]);
  const range = { id, from, to, files: listed };
  const { rows, files, isFolded, setFolded, load, expand } = useRows(range, isSplit, reviewing);
  const threads = useThreads(id, rows, hidden, reviewing);

  const view = useRowList(rows, isHidden);
  const { scroller, list, stuck } = view;
  const caret = useCursor(rows, view, (selected) => reviewing && comment(selected));
  const { cursor, selection, cursorRow, hasCursor, row, moveTo, settle, step, extend, pointer } = caret;
  const file = row?.file;
  const notePlace = usePlace(`${id} ${from} place`, `${isSplit} ${to}`, rows, view);

  const unfold = (path: string): void => {
    const target = files.find((each) => each.path === path);
    if (target && isFolded(target)) setFolded(target, false);
  };
  const showMatch = (place: DiffPosition): void => {
    unfold(place.path);
    moveTo(place);
  };
  // A line can be found by its number only once its file is unfolded.
  const [wanted, setWanted] = useState<FilePlace | null>(null);
  const showLine = (place: FilePlace): void => {
    if (hidden.has(place.path)) setFilter("");
    unfold(place.path);
    setWanted(place);
  };
  useEffect(() => {
    if (wanted) moveTo(positionOf(rows, wanted));
    setWanted(null);
  }, [wanted, rows, moveTo]);
  const stepComment = (by: 1 | -1) => (): void => {
    const next = threads.step(by);
    if (next) showLine({ path: next.path ?? "", line: next.endLine });
  };

  const comment = (place: Cursor): void => {
    const target = rows[rowIndexOf(rows, place)]?.file;
    unfold(place.path);
    if (place.line === undefined) moveTo(place);
    if (target) threads.begin(target, selectedLines(rows, place));
  };

  /** Folding the file at the top would otherwise leave the reader somewhere in a later one. */
  const stayAt = ({ path }: FileDiff): void => {
    if (rows[stuck - 1]?.file.path === path) moveTo({ path });
  };
  const toggleFold = (target: FileDiff): void => {
    setFolded(target, !isFolded(target));
    stayAt(target);
  };
  const setViewed = (target: FileDiff, isViewed: boolean): void => {
    reviewing?.setViewed(target, isViewed);
    setFolded(target, undefined);
    stayAt(target);
  };
  const hunkIndex = row?.kind === "lines" ? row.hunk : 0;
  const hunk = hasCursor && row?.kind === "lines" ? file?.hunks?.[hunkIndex] : undefined;
  const { drop, choice } = reviewing ?? {};
  const keysFor = (target: FileDiff): Parameters<typeof useKeys>[0] => ({
    fold: () => (target.hunks === null && !isFolded(target) ? load(target).catch(showError) : toggleFold(target)),
    expand: () => target.hunks?.length && target.status !== "deleted" && expand(target, hunkIndex, ["above", "below"]),
    comment: reviewing && (() => comment(hasCursor && cursor ? cursor : { path: target.path })),
    choose: choice?.set && (() => choice.set?.([target.path], choice.leftOut.has(target.path))),
    dropFile: drop && (() => drop(target)),
    dropHunk: drop && hunk && (() => drop(target, hunk)),
    viewed() {
      if (!reviewing) return;
      const isViewed = !reviewing.isViewed(target);
      setViewed(target, isViewed);
      if (isViewed) moveTo(stepFrom(rows, { path: target.path }, "file", 1));
    },
  });
  const keys = {
    nextFile: step("file", 1),
    previousFile: step("file", -1),
    nextHunk: step("hunk", 1),
    previousHunk: step("hunk", -1),
    nextLine: step("line", 1),
    previousLine: step("line", -1),
    nextComment: stepComment(1),
    previousComment: stepComment(-1),
    extendDown: extend(1),
    extendUp: extend(-1),
    filter: () => filterBox.current?.select(),
    split: () => setSplit(!prefersSplit),
    tree: () => setTreeToggled(!isTreeToggled),
  };
  useKeys(isHidden ? {} : { ...keys, ...(file && keysFor(file)) });
  const pick = useCallback(
    (path: string): void => {
      moveTo({ path });
      if (NARROW.matches) setTreeToggled(false);
    },
    [moveTo],
  );

  function draw(each: Row): ReactNode {
    const { path } = each.file;
    switch (each.kind) {
      case "header":
        return (
          <FileHeader
            file={each.file}
            isFolded={isFolded(each.file)}
            commentCount={threads.byPath.get(path)?.count ?? 0}
            reviewing={reviewing}
            onFold={() => toggleFold(each.file)}
            onViewed={(isViewed) => setViewed(each.file, isViewed)}
            onComment={() => comment({ path })}
          />
        );
      case "threads":
        return threads.byPath.get(path)?.atTop;
      case "notice":
        return <FileNote file={each.file} load={load} />;
      case "gap":
        return <Gap row={each} expand={expand} drop={drop} />;
      case "lines": {
        const selected =
          cursor?.path === path ? each.lines.filter((line) => selection.includes(line)).map(getChangeKey) : [];
        const under = threads.byPath.get(path)?.under;
        return <Lines row={each} selected={selected.join(" ")} {...{ isSplit, under, pointer }} />;
      }
      default:
        return null;
    }
  }

  const viewedCount = useMemo(() => all.filter((each) => reviewing?.isViewed(each)).length, [all, reviewing]);
  return (
    <div className={`changes ${isHidden ? "covered" : ""} ${reviewing ? "reviewing" : ""}`} inert={isHidden}>
      <div className="toolbar" hidden={all.length === 0 && !reviewing}>
        <Button
          icon={SidebarExpandIcon}
          tone="quiet"
          command="tree"
          label="File tree"
          aria-expanded={hasTree}
          onClick={() => setTreeToggled(!isTreeToggled)}
        />
        <input
          type="search"
          ref={filterBox}
          aria-label="Filter the files"
          placeholder="Filter files"
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
          onKeyDown={(event) => ["Enter", "Escape"].includes(event.key) && scroller.current?.focus()}
        />
        <SearchBox files={files} load={load} isHidden={isHidden} onShow={showMatch} />
        {tools}
        <span className="grow" />
        {reviewing && all.length > 0 && (
          <span className="progress muted">
            {viewedCount} of {all.length} viewed
            <span className="bar" style={{ backgroundSize: `${(100 * viewedCount) / all.length}%` }} />
          </span>
        )}
        {!isNarrow && (
          <Button icon={isSplit ? RowsIcon : ColumnsIcon} command="split" onClick={() => setSplit(!isSplit)}>
            {isSplit ? "Unified" : "Split"}
          </Button>
        )}
      </div>
      {hasTree && all.length > 0 && (
        <FileTree files={files} current={file?.path} commented={threads.byPath} reviewing={reviewing} onPick={pick} />
      )}
      <section
        className="scroller"
        ref={scroller}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls with the arrow keys
        tabIndex={0}
        aria-label="Diff"
        onScrollEnd={() => {
          settle();
          notePlace();
        }}
        onPointerDown={settle}
      >
        <div className="list" style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ key, index, start }) => {
            const each = rows[index - 1];
            const isStuck = each !== undefined && index === stuck;
            const isCursor = hasCursor && index === cursorRow + 1 && each?.kind === "header";
            return (
              <div
                key={key}
                data-index={index}
                ref={list.measureElement}
                className={`item is-${each?.kind ?? "lead"} ${isStuck ? "stuck" : ""} ${isCursor ? "cursor" : ""}`}
                style={isStuck ? undefined : { top: start }}
              >
                {each ? (
                  draw(each)
                ) : (
                  <>
                    <ShowLine value={showLine}>{lead}</ShowLine>
                    {threads.elsewhere}
                    {all.length === 0
                      ? whenEmpty
                      : files.length === 0 && <Empty icon={SearchIcon} title="No file matches the filter" />}
                  </>
                )}
              </div>
            );
          })}
        </div>
      </section>
    </div>
  );
}
