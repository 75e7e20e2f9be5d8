import { type ReactElement, useState } from "react";
import { isStuck } from "../../../base/model/attention.ts";
import { timeOfDay } from "../../../base/model/duration.ts";
import type { Review } from "../../../base/model/review.ts";
import type { Session, SessionCheck } from "../../../base/model/session.ts";
import { plural, printable, printableLine, shortId, withoutHeadingMarks } from "../../../base/model/text.ts";
import { eventInWords } from "../../../base/model/wording.ts";
import { call, usePolled } from "./client.ts";
import { Loading, Problem, useAttempt } from "./controls.tsx";
import { Warning } from "./session-dialogs.tsx";

const SHORT = { lines: 5, characters: 500 };

function Passage({ title, text }: { title: string; text: string }): ReactElement {
  const [isWhole, setWhole] = useState(false);
  const short = text.split("\n", SHORT.lines).join("\n").slice(0, SHORT.characters);
  return (
    <section className="passage" aria-label={title}>
      <h3>{title}</h3>
      <p className="text">
        {printable(isWhole ? text : short)}{" "}
        {short !== text && (
          <button type="button" className="link" onClick={() => setWhole(!isWhole)}>
            {isWhole ? "less" : "… more"}
          </button>
        )}
      </p>
    </section>
  );
}

/** The last thing that a working agent did. */
function Doing({ id }: { id: string }): ReactElement | null {
  const last = usePolled("activity", { id }, 2000).data?.events.findLast(
    ({ type }) => type === "tool" || type === "message",
  );
  return last ? <Passage title="Now" text={eventInWords(last)} /> : null;
}

function Check({ id, check }: { id: string; check: SessionCheck }): ReactElement {
  const { command, status, attempts } = check;
  const { output, failure } = usePolled("lastCheck", { id }, 5000).data ?? {};
  return (
    <details className="passage" open={status === "failed"}>
      <summary>
        <span className={status === "failed" ? "bad" : ""}>Check {status}</span>
        {attempts > 1 && ` after ${attempts} attempts`}: <code>{printableLine(command || "protected paths")}</code>
      </summary>
      {failure && <p className="text">{printable(failure)}</p>}
      {output && <pre>{printable(output)}</pre>}
    </details>
  );
}

function Proposed({ id, url }: { id: string; url: string }): ReactElement {
  const { attempt, isBusy, error } = useAttempt();
  return (
    <section className="passage" aria-label="Pull request">
      <h3>Pull request</h3>
      <p className="text">
        <a href={url} target="_blank" rel="noreferrer">
          {printableLine(url)}
        </a>{" "}
        <button
          type="button"
          className="link"
          disabled={isBusy}
          onClick={() => attempt(() => call("fetchComments", { id }))}
        >
          Fetch its review
        </button>
      </p>
      {error && <Problem error={error} />}
    </section>
  );
}

export function Summary({
  session,
  review,
  cautions,
}: {
  session: Session;
  review?: Review;
  cautions: string[];
}): ReactElement {
  const { id, state, task, finalMessage } = session;
  return (
    <div className="summary">
      <div className="card">
        <Passage title="Task" text={withoutHeadingMarks((review?.prompt ?? task ?? "").trim()) || "None was given."} />
        {isStuck(session) && <Passage title="Needs you" text={session.needs?.text ?? ""} />}
        {state === "working" ? <Doing id={id} /> : finalMessage && <Passage title="Agent" text={finalMessage.trim()} />}
        {session.check && <Check id={id} check={session.check} />}
        {session.pullRequest && <Proposed id={id} url={session.pullRequest.url} />}
        {review && review.commitCount > 0 && (
          <details className="passage">
            <summary>{plural(review.commitCount, "commit")}</summary>
            {review.commits.map((commit) => (
              <p key={commit.id}>
                <code>{shortId(commit.id)}</code> {printableLine(commit.subject)}
              </p>
            ))}
          </details>
        )}
      </div>
      {cautions.map((caution) => (
        <Warning key={caution}>{caution}</Warning>
      ))}
    </div>
  );
}

const showEnd = (pre: HTMLElement | null): void => void pre?.scrollTo(0, pre.scrollHeight);

export function Activity({ id }: { id: string }): ReactElement {
  const { data, error } = usePolled("activity", { id }, 2000);
  if (!data) return error ? <Problem error={error} /> : <Loading what="Reading the activity" />;
  const newestFirst = data.events.map((event, number) => ({ event, number })).reverse();
  return (
    <div className="scroller activity">
      {data.output && (
        <details className="card passage" onToggle={(event) => showEnd(event.currentTarget.querySelector("pre"))}>
          <summary>What it printed last</summary>
          <pre>{printable(data.output)}</pre>
        </details>
      )}
      <ol className="card rows" aria-label="Events, newest first">
        {newestFirst.map(({ event, number }) => (
          <li key={number} className={`event-${event.type}`}>
            <time dateTime={event.time}>{timeOfDay(event.time)}</time>
            <span className="text grow">{printable(eventInWords(event))}</span>
          </li>
        ))}
      </ol>
    </div>
  );
}
