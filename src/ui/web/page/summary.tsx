import { type ReactElement, type ReactNode, useState } from "react";
import { isStuck, reasonInWords } from "../../../base/model/attention.ts";
import type { Review } from "../../../base/model/review.ts";
import { isActive, type Session } from "../../../base/model/session.ts";
import { plural, printable, printableLine, shortId, withoutHeadingMarks } from "../../../base/model/text.ts";
import { eventInWords } from "../../../base/model/wording.ts";
import { usePolled } from "./client.ts";
import { Warning } from "./controls.tsx";
import { Evidence } from "./evidence.tsx";
import { begin } from "./jobs.ts";
import { Remedies } from "./remedies.tsx";
import { Repairs } from "./train.tsx";

const SHORT = { lines: 5, characters: 500 };

function Passage({ title, text, children }: { title: string; text: string; children?: ReactNode }): ReactElement {
  const [isWhole, setWhole] = useState(false);
  const short = text.split("\n", SHORT.lines).join("\n").slice(0, SHORT.characters);
  return (
    <section className="passage" aria-label={title}>
      <h2>{title}</h2>
      <div className="stack">
        <p className="text">
          {printable(isWhole ? text : short)}{" "}
          {short !== text && (
            <button type="button" className="link" onClick={() => setWhole(!isWhole)}>
              {isWhole ? "less" : "… more"}
            </button>
          )}
        </p>
        {children}
      </div>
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

function Proposed({ id, url }: { id: string; url: string }): ReactElement {
  return (
    <section className="passage" aria-label="Pull request">
      <h2>Pull request</h2>
      <p className="text">
        <a href={url} target="_blank" rel="noreferrer">
          {printableLine(url)}
        </a>{" "}
        <button type="button" className="link" onClick={() => begin("fetchComments", { id })}>
          Fetch its review
        </button>
      </p>
    </section>
  );
}

export const promptOf = ({ task }: Session, review?: Review): string =>
  withoutHeadingMarks((review?.prompt ?? task ?? "").trim());

export function Summary(props: { session: Session; review?: Review; cautions: string[] }): ReactElement {
  const { session, review, cautions } = props;
  const { id, state, finalMessage } = session;
  const standstill = isActive(session) && reasonInWords(session);
  return (
    <div className="summary">
      <div className="card">
        <Passage title="Task" text={promptOf(session, review) || "None was given."} />
        {isStuck(session) ? (
          <Passage title="Needs you" text={session.needs?.text ?? ""}>
            <Remedies session={session} />
          </Passage>
        ) : (
          standstill && <Passage title="Queue" text={standstill} />
        )}
        {state === "working" ? <Doing id={id} /> : finalMessage && <Passage title="Agent" text={finalMessage.trim()} />}
        {session.check && <Evidence id={id} check={session.check} />}
        {session.pullRequest && <Proposed id={id} url={session.pullRequest.url} />}
        <Repairs repairs={review?.repairs ?? []} />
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
      <Warning>{cautions}</Warning>
    </div>
  );
}
