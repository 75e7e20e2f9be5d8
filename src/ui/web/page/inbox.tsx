import { GitMergeIcon } from "@primer/octicons-react";
import type { ReactElement } from "react";
import { dollars, isStuck, reasonInWords } from "../../../base/model/attention.ts";
import type { Session } from "../../../base/model/session.ts";
import { headline, printable, printableLine } from "../../../base/model/text.ts";
import { Button, Sheet } from "./controls.tsx";
import { Remedies } from "./remedies.tsx";
import { Facts, Groups } from "./session-list.tsx";
import { go, useOverview } from "./state.ts";
import { type Group, groupOf, titleOf } from "./triage.ts";

const LINE = 200;

function Entry({ session }: { session: Session }): ReactElement {
  const { id, name, task, finalMessage, needs } = session;
  const why = isStuck(session) ? needs?.text : reasonInWords(session);
  return (
    <li className="entry-row">
      <div className="grow">
        <p className="clip">
          <a href={`#${id}`}>{titleOf(session)}</a> {name && task && printableLine(headline(task, LINE))}
        </p>
        {why && <p className={`text why ${needs?.kind ?? "muted"}`}>{printable(why)}</p>}
        {finalMessage && finalMessage !== why && (
          <p className="clip muted">Agent: {printableLine(headline(finalMessage, LINE))}</p>
        )}
        <p className="facts">
          <Facts session={session} withEvidence />
        </p>
      </div>
      <Remedies session={session} />
    </li>
  );
}

const TOTALS: [Group, string][] = [
  ["Needs you", "need you"],
  ["Ready to review", "ready"],
  ["Working", "still working"],
  ["Being read", "being read"],
];

/** The night's summary. */
export function Inbox(): ReactElement {
  const { sessions } = useOverview();
  const cost = dollars(sessions.reduce((total, { costUsd = 0 }) => total + costUsd, 0));
  const countOf = (group: Group): number => sessions.filter((session) => groupOf(session) === group).length;
  const hasRiders = sessions.some(({ needs, check }) => needs && check && check.status !== "failed");
  return (
    <Sheet label="Inbox">
      <header className="totals">
        <h1 className="grow">Inbox</h1>
        {TOTALS.filter(([group]) => countOf(group) > 0).map(([group, words]) => (
          <p key={group}>
            <b>{countOf(group)}</b> {words}
          </p>
        ))}
        {cost && (
          <p>
            <b>{cost}</b> spent
          </p>
        )}
        {hasRiders && (
          <Button icon={GitMergeIcon} tone="primary" command="train" onClick={() => go("train")}>
            Land together…
          </Button>
        )}
      </header>
      <Groups>
        {(members) => (
          <ul className="card rows">
            {members.map((session) => (
              <Entry key={session.id} session={session} />
            ))}
          </ul>
        )}
      </Groups>
    </Sheet>
  );
}
