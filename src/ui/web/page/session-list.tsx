import type { ReactElement, ReactNode } from "react";
import { dollars, isStuck } from "../../../base/model/attention.ts";
import { evidenceLine, holdingConcerns } from "../../../base/model/evidence.ts";
import { pullRequestInWords } from "../../../base/model/publish.ts";
import type { Session, SessionCheck } from "../../../base/model/session.ts";
import { headline, plural, printableLine } from "../../../base/model/text.ts";
import { ageOf, cannotMerge, mergeInWords, runnerInWords } from "../../../base/model/wording.ts";
import { Size } from "./controls.tsx";
import { useOverview } from "./state.ts";
import { GROUPS, groupOf, titleOf } from "./triage.ts";

function toneOf(check: SessionCheck): string {
  if (check.status === "failed" || check.hadFailed) return "bad";
  if (check.status === "outdated" || holdingConcerns(check).length > 0) return "warn";
  return check.concerns.length === 0 ? "good" : "";
}

/** State, check, conflicts, size and cost. */
export function Facts({ session, withEvidence }: { session: Session; withEvidence?: boolean }): ReactElement {
  const { state, change, check, pullRequest, pushed, runner, runnerProblem, costUsd } = session;
  const isIntegrated = state === "integrated";
  const stateWord = session.stopReason === "interrupted" ? "interrupted" : session.heldBy ? "held" : state;
  return (
    <>
      <span className={`state ${stateWord}`}>{state === "waiting" ? "needs input" : stateWord.replace("-", " ")}</span>
      {runner && <span className={runnerProblem ? "pill bad" : ""}>on {printableLine(runnerInWords(session))}</span>}
      {check && (
        <span className={`pill ${toneOf(check)}`} title={check.command}>
          check {withEvidence ? evidenceLine(check) : check.status}
        </span>
      )}
      {pullRequest ? (
        <span className={`pill ${pullRequest.checks === "failed" && !isIntegrated ? "bad" : ""}`}>
          {pullRequestInWords(pullRequest, isIntegrated)}
        </span>
      ) : (
        pushed && <span className="pill">{printableLine(`pushed to ${pushed.remote}/${pushed.branch}`)}</span>
      )}
      {cannotMerge(session) && <span className="pill bad">{mergeInWords(session)}</span>}
      {change && change.files > 0 && (
        <span>
          {plural(change.files, "file")} <Size {...change} />
        </span>
      )}
      {costUsd !== undefined && <span>{dollars(costUsd)}</span>}
    </>
  );
}

/** A section for each group that has sessions. */
export function Groups({ children }: { children(members: Session[]): ReactNode }): ReactNode {
  const { sessions } = useOverview();
  return GROUPS.map((group) => {
    const members = sessions.filter((session) => groupOf(session) === group);
    return (
      members.length > 0 && (
        <section key={group} className="group" aria-label={group}>
          <h2>
            {group} <span className="count">{members.length}</span>
          </h2>
          {children(members)}
        </section>
      )
    );
  });
}

const keepInView = (link: HTMLElement | null): void => void link?.scrollIntoView({ block: "nearest" });

function SessionLink({ session, isCurrent }: { session: Session; isCurrent: boolean }): ReactElement {
  const { id, name, task, updatedAt, needs } = session;
  const second = isStuck(session) ? needs?.text : name && task;
  return (
    <a href={`#${id}`} aria-current={isCurrent} ref={isCurrent ? keepInView : null}>
      <span className="line">
        <b className="clip">{titleOf(session)}</b>
        <time dateTime={updatedAt}>{ageOf(updatedAt, Date.now())}</time>
      </span>
      {second && <span className="clip muted">{printableLine(headline(second))}</span>}
      <span className="facts">
        <Facts session={session} />
      </span>
    </a>
  );
}

export function SessionList({ current }: { current: string }): ReactElement {
  return (
    <nav className="sessions" aria-label="Sessions">
      <Groups>
        {(members) =>
          members.map((each) => <SessionLink key={each.id} session={each} isCurrent={each.id === current} />)
        }
      </Groups>
    </nav>
  );
}
