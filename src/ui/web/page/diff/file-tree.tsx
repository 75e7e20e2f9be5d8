import { CheckIcon, ChevronDownIcon, ChevronRightIcon, CommentIcon } from "@primer/octicons-react";
import { useVirtualizer } from "@tanstack/react-virtual";
import { memo, type ReactElement, useEffect, useMemo, useRef, useState } from "react";
import type { FileDiff } from "../../../../base/model/diff.ts";
import { printableLine } from "../../../../base/model/text.ts";
import type { Reviewing } from "./reviewing.ts";

const ROW_HEIGHT = 26;

interface Entry {
  /** A folder's ends in a slash. */
  path: string;
  label: string;
  depth: number;
  files: FileDiff[];
}

/** In the diff's order. A folder that holds only one other shares its row. */
function entriesOf(files: FileDiff[], closed: string[], prefix = "", depth = 0): Entry[] {
  const groups = new Map<string, FileDiff[]>();
  for (const file of files) {
    const path = file.path.slice(0, file.path.indexOf("/", prefix.length) + 1 || undefined);
    if (groups.get(path)?.push(file) === undefined) groups.set(path, [file]);
  }
  return [...groups].flatMap(([path, members]) => {
    const entry = { path, label: path.slice(prefix.length), depth, files: members };
    if (!path.endsWith("/")) return entry;
    const inside = entriesOf(members, closed, path, depth + 1);
    const [only, ...rest] = inside;
    if (only?.path.endsWith("/") && only.files.length === members.length)
      return [
        { ...only, label: entry.label + only.label, depth },
        ...rest.map((each) => ({ ...each, depth: each.depth - 1 })),
      ];
    return closed.includes(path) ? entry : [entry, ...inside];
  });
}

interface Props {
  files: FileDiff[];
  current: string | undefined;
  commented: ReadonlyMap<string, unknown>;
  reviewing?: Reviewing;
  onPick(path: string): void;
}

export const FileTree = memo(({ files, current, commented, reviewing, onPick }: Props): ReactElement => {
  const [closed, setClosed] = useState<string[]>([]);
  const entries = useMemo(() => entriesOf(files, closed), [files, closed]);
  const scroller = useRef<HTMLElement>(null);
  const list = useVirtualizer({
    count: entries.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
  });
  const currentIndex = entries.findIndex(({ path }) => path === current);
  useEffect(() => {
    if (currentIndex >= 0) list.scrollToIndex(currentIndex);
  }, [list, currentIndex]);

  const draw = ({ path, label, depth, files: members }: Entry, top: number): ReactElement => {
    const file = path.endsWith("/") ? undefined : members[0];
    const isClosed = closed.includes(path);
    const choice = reviewing?.choice;
    const taken = members.filter((member) => !choice?.leftOut.has(member.path)).length;
    const toggle = (): void => setClosed(isClosed ? closed.filter((other) => other !== path) : [...closed, path]);
    return (
      <div
        key={path}
        className={`entry ${path === current ? "current" : ""} ${taken === 0 ? "left-out" : ""}`}
        style={{ top }}
      >
        <button
          type="button"
          style={{ paddingLeft: 6 + depth * 12 }}
          title={printableLine(path)}
          aria-expanded={file ? undefined : !isClosed}
          onClick={file ? () => onPick(path) : toggle}
        >
          {file ? (
            <span className={`status ${file.status}`} role="img" aria-label={file.status}>
              {file.status[0]}
            </span>
          ) : isClosed ? (
            <ChevronRightIcon />
          ) : (
            <ChevronDownIcon />
          )}
          <span className="clip">{printableLine(label.replace(/\/$/, ""))}</span>
          {commented.has(path) && <CommentIcon size={12} aria-label="has comments" />}
          {file && reviewing?.isViewed(file) && <CheckIcon className="good" aria-label="viewed" />}
        </button>
        {choice?.set && (
          <input
            type="checkbox"
            aria-label={`Take ${printableLine(path)}`}
            title="Take it when you integrate (x)"
            checked={taken === members.length}
            ref={(box) => void Object.assign(box ?? {}, { indeterminate: taken > 0 && taken < members.length })}
            onChange={(event) =>
              choice.set?.(
                members.map((member) => member.path),
                event.target.checked,
              )
            }
          />
        )}
      </div>
    );
  };
  return (
    <nav className="tree" aria-label="Files" ref={scroller}>
      <div style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map(({ index, start }) => entries[index] && draw(entries[index], start))}
      </div>
    </nav>
  );
});
