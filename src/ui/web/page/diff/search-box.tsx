import { ChevronDownIcon, ChevronUpIcon } from "@primer/octicons-react";
import { type ReactElement, useDeferredValue, useEffect, useMemo, useRef, useState } from "react";
import type { FileDiff } from "../../../../base/model/diff.ts";
import { Button } from "../controls.tsx";
import { useKeys } from "../keys.ts";
import { showError } from "../state.ts";
import { endTyping } from "../typing.ts";
import { findInDiff } from "./search.ts";
import type { DiffPosition } from "./selection.ts";
import type { Rows } from "./use-rows.ts";

interface Props extends Pick<Rows, "load"> {
  files: FileDiff[];
  isHidden?: boolean;
  onShow(place: DiffPosition): void;
}

/** The browser's own search sees only the lines that are drawn. */
export function SearchBox({ files, load, isHidden, onShow }: Props): ReactElement {
  const [text, setText] = useState("");
  const [current, setCurrent] = useState(-1);
  const box = useRef<HTMLInputElement>(null);
  const wanted = useDeferredValue(text);
  const matches = useMemo(() => findInDiff(files, wanted), [files, wanted]);
  const unloaded = files.filter(({ hunks }) => hunks === null);

  const asked = useRef(new WeakSet<FileDiff>());
  useEffect(() => {
    const next = text !== "" && unloaded.find((file) => !asked.current.has(file));
    if (!next) return;
    asked.current.add(next);
    load(next).catch(showError);
  });
  const step = (by: 1 | -1) => (): void => {
    const all = text === wanted ? matches : findInDiff(files, text);
    const index = (Math.max(current, by > 0 ? -1 : 0) + by + all.length) % all.length;
    const match = all[index];
    if (!match) return;
    setCurrent(index);
    onShow(match);
  };
  useKeys(isHidden ? {} : { search: () => box.current?.select(), nextMatch: step(1), previousMatch: step(-1) });
  return (
    <>
      <input
        type="search"
        ref={box}
        aria-label="Search the diff"
        placeholder="Search the diff"
        value={text}
        onChange={(event) => {
          setText(event.target.value);
          setCurrent(-1);
        }}
        onKeyDown={(event) => {
          if (event.key === "Enter") step(event.shiftKey ? -1 : 1)();
          if (event.key !== "Escape") return;
          event.preventDefault();
          event.currentTarget.blur();
          endTyping();
        }}
      />
      {text !== "" && (
        <>
          <span className="progress muted" role="status">
            {current + 1} of {matches.length}
            {unloaded.length > 0 && `, ${unloaded.length} large not searched yet`}
          </span>
          <Button icon={ChevronUpIcon} tone="quiet" command="previousMatch" label="Previous match" onClick={step(-1)} />
          <Button icon={ChevronDownIcon} tone="quiet" command="nextMatch" label="Next match" onClick={step(1)} />
        </>
      )}
    </>
  );
}
