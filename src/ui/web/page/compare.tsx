import { ArrowLeftIcon, ArrowSwitchIcon, CheckCircleIcon } from "@primer/octicons-react";
import { type ReactElement, useCallback } from "react";
import type { Comparison } from "../../../base/model/comparison.ts";
import { timeInWords } from "../../../base/model/duration.ts";
import type { Session } from "../../../base/model/session.ts";
import { headline, printable } from "../../../base/model/text.ts";
import { call, useLoaded, usePolled } from "./client.ts";
import { Empty, Loading, Problem } from "./controls.tsx";
import { DiffView } from "./diff/diff-view.tsx";
import { useKeys } from "./keys.ts";
import { Facts } from "./session-list.tsx";
import { titleOf } from "./triage.ts";

function Attempt({
  session,
  side,
  comparison,
}: {
  session: Session;
  side: "old" | "new";
  comparison?: Comparison;
}): ReactElement {
  const { durationMs } = comparison?.sessions.find(({ id }) => id === session.id) ?? {};
  return (
    <section className={`card attempt ${side}`} aria-label={titleOf(session)}>
      <a className="attempt-name" href={`#${session.id}`}>
        <b>
          {side === "old" ? "−" : "+"} {titleOf(session)}
        </b>
      </a>
      <div className="facts">
        <Facts session={session} />
        {session.provider && <span>{session.provider}</span>}
        {durationMs !== undefined && <span>ran for {timeInWords(durationMs)}</span>}
      </div>
      <p className="text muted">{printable(headline(session.finalMessage ?? session.task ?? "", 300))}</p>
    </section>
  );
}

/** The diff from one attempt to the other, in the files that either has changed. */
export function Compare({ one, other }: { one: Session; other: Session }): ReactElement {
  const { value, error } = useLoaded(
    useCallback(async () => {
      const read = (id: string) => call("review", { id, markRead: false });
      const [left, right] = await Promise.all([read(one.id), read(other.id)]);
      const touched = new Set([...left.files, ...right.files].flatMap(({ path, oldPath = path }) => [path, oldPath]));
      const range = { from: left.snapshot, to: right.snapshot };
      const files = await call("files", { id: other.id, ...range });
      return { ...range, files: files.filter(({ path, oldPath = path }) => touched.has(path) || touched.has(oldPath)) };
    }, [one.id, other.id]),
  );
  const comparison = usePolled("compare", { ids: [one.id, other.id] }, 0).data;
  useKeys({ compare: () => location.assign(`#${one.id}`) });
  const attempts = (
    <div className="summary columns">
      <Attempt session={one} side="old" comparison={comparison} />
      <Attempt session={other} side="new" comparison={comparison} />
    </div>
  );
  return (
    <>
      <header className="session-head ruled">
        <a className="button quiet bare" href={`#${one.id}`} aria-label={`Back to ${titleOf(one)}`}>
          <ArrowLeftIcon />
        </a>
        <h1 className="clip grow">
          {titleOf(one)} <span className="muted">against</span> {titleOf(other)}
        </h1>
        <a className="button" href={`#${other.id}/${one.id}`}>
          <ArrowSwitchIcon /> Swap
        </a>
      </header>
      {value ? (
        <DiffView
          id={other.id}
          {...value}
          lead={attempts}
          whenEmpty={<Empty icon={CheckCircleIcon} title="They made the same changes" />}
        />
      ) : (
        <div className="scroller">
          {attempts}
          {error ? <Problem error={error} /> : <Loading what="Comparing" />}
        </div>
      )}
    </>
  );
}
