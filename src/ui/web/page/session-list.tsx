import type { ReactElement } from "react";
import { pullRequestInWords } from "../../../base/model/publish.ts";
import type { ConflictReport } from "../../../base/model/review.ts";
import { type Session, STOP_WORDS } from "../../../base/model/session.ts";
import { headline, plural, printableLine } from "../../../base/model/text.ts";
import { ageOf, cannotMerge, mergeInWords, runnerInWords } from "../../../base/model/wording.ts";
import { Size } from "./controls.tsx";
import { GROUPS, groupOf, titleOf } from "./triage.ts";

const CHECK_TONES = { passed: "good", failed: "bad", outdated: "" };

function StateBadge({ state }: Session): ReactElement {
  return <span className={`state ${state}`}>{state === "waiting" ? "needs input" : state.replace("-", " ")}</span>;
}

const costOf = ({ usage }: Session): string | null => (usage?.costUsd ? `$${usage.costUsd.toFixed(2)}` : null);

/** State, check, conflicts, size and cost. */
export function Facts({ session }: { session: Session }): ReactElement {
  const { change, check, stopReason, resumeAt, pullRequest } = session;
  const isIntegrated = session.state === "integrated";
  const { runner, runnerProblem } = session;
  return (
    <>
      <StateBadge {...session} />
      {runner && <span className={runnerProblem ? "pill bad" : ""}>on {printableLine(runnerInWords(session))}</span>}
      {stopReason && <span>{STOP_WORDS[stopReason]}</span>}
      {resumeAt && (
        <span>
          until {new Date(resumeAt).toLocaleString([], { weekday: "short", hour: "2-digit", minute: "2-digit" })}
        </span>
      )}
      {check && (
        <span className={`pill ${CHECK_TONES[check.status]}`} title={check.command}>
          check {check.status}
        </span>
      )}
      {pullRequest && (
        <span className={`pill ${pullRequest.checks === "failed" && !isIntegrated ? "bad" : ""}`}>
          {pullRequestInWords(pullRequest, isIntegrated)}
        </span>
      )}
      {cannotMerge(session) && <span className="pill bad">{mergeInWords(session)}</span>}
      {change && change.files > 0 && (
        <span>
          {plural(change.files, "file")} <Size {...change} />
        </span>
      )}
      {costOf(session) && <span>{costOf(session)}</span>}
    </>
  );
}

const keepInView = (link: HTMLElement | null): void => void link?.scrollIntoView({ block: "nearest" });

export function SessionList(props: {
  sessions: Session[];
  current: string | null;
  pairs: ConflictReport["pairs"];
}): ReactElement {
  const { sessions, current, pairs } = props;
  return (
    <nav className="sessions" aria-label="Sessions">
      {GROUPS.map((group) => {
        const members = sessions.filter((session) => groupOf(session) === group);
        if (members.length === 0) return null;
        return (
          <section key={group} aria-label={group}>
            <h2>
              {group} <span className="count">{members.length}</span>
            </h2>
            {members.map((session) => {
              const { id, name, task, updatedAt } = session;
              const rivals = pairs.filter(({ ids }) => ids.includes(id)).length;
              return (
                <a key={id} href={`#${id}`} aria-current={id === current} ref={id === current ? keepInView : null}>
                  <span className="line">
                    <b className="clip">{titleOf(session)}</b>
                    <time dateTime={updatedAt}>{ageOf(updatedAt, Date.now())}</time>
                  </span>
                  {name && task && <span className="clip muted">{printableLine(headline(task))}</span>}
                  <span className="facts">
                    <Facts session={session} />
                    {rivals > 0 && <span className="pill warn">clashes with {rivals}</span>}
                  </span>
                </a>
              );
            })}
          </section>
        );
      })}
    </nav>
  );
}
