import { ArrowLeftIcon, ArrowSwitchIcon, CheckCircleIcon } from "@primer/octicons-react";
import type { ReactElement } from "react";
import { timeInWords } from "../../../base/model/duration.ts";
import type { Comparison } from "../../../base/model/review.ts";
import type { Session } from "../../../base/model/session.ts";
import { headline, printable } from "../../../base/model/text.ts";
import { call, useLoaded } from "./client.ts";
import { Empty, Loading, Warning } from "./controls.tsx";
import { DiffView } from "./diff/diff-view.tsx";
import { useKeys } from "./keys.ts";
import { Facts } from "./session-list.tsx";
import { go } from "./state.ts";
import { titleOf } from "./triage.ts";

function Attempt(props: { session: Session; side: "old" | "new"; comparison?: Comparison }): ReactElement {
  const { session, side, comparison } = props;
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
  const { value, error } = useLoaded(async () => {
    const comparison = await call("compare", { ids: [one.id, other.id] });
    const [from = "", to = ""] = await Promise.all(
      comparison.sessions.map(async ({ id, tree }) => tree ?? (await call("review", { id, markRead: false })).snapshot),
    );
    const differing = new Set(comparison.files.map(({ path }) => path));
    const files = (await call("files", { id: other.id, from, to })).filter(({ path }) => differing.has(path));
    return { comparison, diff: { from, to, files } };
  }, [one.id, other.id]);
  const comparison = value?.comparison;
  useKeys({ compare: () => go(one.id) });
  const attempts = (
    <div className="summary">
      <div className="columns">
        <Attempt session={one} side="old" comparison={comparison} />
        <Attempt session={other} side="new" comparison={comparison} />
      </div>
      {comparison?.sessions[0]?.tree === null && (
        <Warning>Neither applies to the other's start, so your commits between those show here too.</Warning>
      )}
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
          {...value.diff}
          lead={attempts}
          whenEmpty={<Empty icon={CheckCircleIcon} title="They made the same changes" />}
        />
      ) : (
        <div className="scroller">
          {attempts}
          <Loading what="Comparing" error={error} />
        </div>
      )}
    </>
  );
}
