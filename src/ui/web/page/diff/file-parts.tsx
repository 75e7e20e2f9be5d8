import {
  ChevronDownIcon,
  ChevronRightIcon,
  CommentIcon,
  FoldDownIcon,
  FoldUpIcon,
  TrashIcon,
  UnfoldIcon,
} from "@primer/octicons-react";
import { type ReactElement, useState } from "react";
import { type FileDiff, modesInWords } from "../../../../base/model/diff.ts";
import { plural, printableLine } from "../../../../base/model/text.ts";
import { useAnswer } from "../client.ts";
import { Button, Problem, Size, Tick, useAttempt } from "../controls.tsx";
import type { Reviewing } from "./reviewing.ts";
import { isGenerated, type Row } from "./rows.ts";
import type { Rows } from "./use-rows.ts";

const SMALL_GAP = 40;
const IMAGE = /\.(png|jpe?g|gif|webp|avif|bmp|ico)$/i;

export const isPicture = ({ binary, path, oldId, newId }: FileDiff): boolean =>
  binary && IMAGE.test(path) && oldId !== newId;
const isAbsent = (id: string): boolean => /^0+$/.test(id);

function remarksOn(file: FileDiff): string[] {
  const { status } = file;
  const remarks = [
    status !== "modified" && status.replace("-", " "),
    ...modesInWords(file),
    isGenerated(file) && "generated",
  ];
  return remarks.filter((remark) => typeof remark === "string");
}

interface HeaderProps {
  file: FileDiff;
  isFolded: boolean;
  commentCount: number;
  reviewing?: Reviewing;
  onFold(): void;
  onViewed(isViewed: boolean): void;
  onComment(): void;
}

export function FileHeader(props: HeaderProps): ReactElement {
  const { file, isFolded, commentCount, reviewing, onFold, onViewed, onComment } = props;
  const path = printableLine(file.path);
  const name = path.slice(path.lastIndexOf("/") + 1);
  return (
    <section className={`file-head ${isFolded ? "folded" : ""}`} aria-label={path}>
      <Button
        icon={isFolded ? ChevronRightIcon : ChevronDownIcon}
        tone="quiet"
        command="fold"
        label={isFolded ? "Unfold" : "Fold"}
        aria-expanded={!isFolded}
        onClick={onFold}
      />
      <h2 title={path}>
        <span className="clip muted">
          {file.oldPath && `${printableLine(file.oldPath)} → `}
          {path.slice(0, -name.length)}
        </span>
        <span className="clip name">{name}</span>
      </h2>
      {remarksOn(file).map((remark) => (
        <span className="pill" key={remark}>
          {remark}
        </span>
      ))}
      {reviewing?.choice.leftOut.has(file.path) && <span className="pill warn">left out</span>}
      <span className="grow" />
      {!file.binary && <Size {...file} />}
      {reviewing && (
        <>
          <Button icon={CommentIcon} tone="quiet" label="Comment on the file" onClick={onComment}>
            {commentCount > 0 && commentCount}
          </Button>
          {reviewing.drop && (
            <Button
              icon={TrashIcon}
              tone="quiet"
              command="dropFile"
              label="Drop the file"
              onClick={() => reviewing.drop?.(file)}
            />
          )}
          <Tick checked={reviewing.isViewed(file)} onChange={onViewed}>
            Viewed
          </Tick>
        </>
      )}
    </section>
  );
}

type GapProps = { row: Row & { kind: "gap" } } & Pick<Rows, "expand"> & Pick<Reviewing, "drop">;

export function Gap({ row, expand, drop }: GapProps): ReactElement {
  const { file, hunk: index, hidden } = row;
  const hunk = file.hunks?.[index];
  const more = (at: number, side: "above" | "below", count?: number) => () => expand(file, at, [side], count);
  const isSmall = hidden !== null && hidden <= SMALL_GAP;
  const showAll = hunk ? more(index, "above", Infinity) : more(index - 1, "below", Infinity);
  return (
    <div className="gap">
      <span className="expanders">
        {!isSmall && index > 0 && (
          <Button icon={FoldDownIcon} tone="quiet" label="Show more lines below" onClick={more(index - 1, "below")} />
        )}
        {!isSmall && hunk && (
          <Button icon={FoldUpIcon} tone="quiet" label="Show more lines above" onClick={more(index, "above")} />
        )}
        {hidden !== 0 && <Button icon={UnfoldIcon} tone="quiet" label="Show all hidden lines" onClick={showAll} />}
      </span>
      {!!hidden && <span>{plural(hidden, "line")} hidden</span>}
      <span className="clip grow mono">{hidden !== 0 && printableLine(hunk?.heading.trimEnd() ?? "")}</span>
      {hunk && drop && ["modified", "renamed"].includes(file.status) && (
        <Button tone="quiet" command="dropHunk" onClick={() => drop(file, hunk)}>
          Drop hunk
        </Button>
      )}
    </div>
  );
}

function Picture({ blob, side }: { blob: string; side: "Before" | "After" }): ReactElement {
  const { value, error } = useAnswer("content", { blob, as: "base64" });
  const [size, setSize] = useState("");
  return (
    <figure className={side.toLowerCase()}>
      {value && (
        <img
          // Browsers tell the kinds of bitmap apart by their content.
          src={`data:image/png;base64,${value}`}
          alt={side}
          onLoad={({ currentTarget }) => setSize(`${currentTarget.naturalWidth} × ${currentTarget.naturalHeight}`)}
          onError={() => setSize("not a picture that can be shown")}
        />
      )}
      <figcaption>
        {side}: {error?.message ?? (size || "loading")}
      </figcaption>
    </figure>
  );
}

/** In place of the lines of a file that has none to show. */
export function FileNote({ file, load }: { file: FileDiff; load: Rows["load"] }): ReactElement {
  const { attempt, isBusy, error } = useAttempt();
  const { oldId, newId, hunks, binary } = file;
  if (hunks === null) {
    return (
      <div className="notice">
        <p>A large diff, of {(file.additions + file.deletions).toLocaleString()} changed lines.</p>
        <Button aria-busy={isBusy} onClick={() => attempt(() => load(file))}>
          Show it
        </Button>
        {error && <Problem error={error} />}
      </div>
    );
  }
  if (isPicture(file)) {
    return (
      <div className="notice pictures">
        {!isAbsent(oldId) && <Picture blob={oldId} side="Before" />}
        {!isAbsent(newId) && <Picture blob={newId} side="After" />}
      </div>
    );
  }
  return (
    <div className="notice">
      {oldId === newId ? "The content is the same." : binary ? "A binary file." : "An empty file."}
    </div>
  );
}
