import { CheckCircleIcon, GitMergeIcon, GitPullRequestIcon } from "@primer/octicons-react";
import { type ReactElement, useState } from "react";
import type { Repair } from "../../../base/model/review.ts";
import type { Session } from "../../../base/model/session.ts";
import { headline, plural, printable, printableLine } from "../../../base/model/text.ts";
import { isAboard, type Train, type TrainSession } from "../../../base/model/train.ts";
import { call, type Loaded, useLoaded } from "./client.ts";
import { Action, Dialog, Loading, Sheet } from "./controls.tsx";
import { PublishTrainDialog } from "./dialogs/publish.tsx";
import { useLandingChoices } from "./dialogs/session.tsx";
import { begin, useIsBusy, useJobEndings } from "./jobs.ts";
import { useKeys } from "./keys.ts";
import { PreviewButton } from "./remedies.tsx";
import { Facts } from "./session-list.tsx";
import { openDialog, useBranch, useOverview } from "./state.ts";
import { useStored } from "./stored.ts";
import { titleOf } from "./triage.ts";

const NO_IDS: string[] = [];
const LINE_TONES: Record<string, string> = { "+": "good", "-": "bad", "@": "muted" };

/** New code, which lands with a session without being in its diff. */
export function Repairs({ repairs }: { repairs: Repair[] }): ReactElement[] {
  return repairs.map(({ commit, summary, diff }) => (
    <details key={commit} className="passage">
      <summary>Repair: {printableLine(summary)}</summary>
      <pre>
        {printable(diff)
          .split(/^/m)
          .map((line, number) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: the lines never move
            <span key={number} className={LINE_TONES[line.charAt(0)]}>
              {line}
            </span>
          ))}
      </pre>
    </details>
  ));
}

function Car(props: { session: Session; place?: TrainSession; isTicked: boolean; onTick(): void }): ReactElement {
  const { session, place, isTicked, onTick } = props;
  const status = isTicked ? place?.status : "left out";
  return (
    <li className="entry-row">
      <input type="checkbox" aria-label={`Take ${titleOf(session)}`} checked={isTicked} onChange={onTick} />
      <div className="grow">
        <p className="clip">
          <a href={`#${session.id}`}>{titleOf(session)}</a>{" "}
          {session.name && printableLine(headline(session.task ?? ""))}
        </p>
        {isTicked && place?.why && <p className="text why conflict">Stays behind: {printable(place.why)}</p>}
        <p className="facts">
          <Facts session={session} withEvidence />
        </p>
        {isTicked && <Repairs repairs={place?.repairs ?? []} />}
      </div>
      {status && (
        <span className={`pill ${isTicked && place ? (isAboard(place) ? "good" : "bad") : ""}`}>{status}</span>
      )}
    </li>
  );
}

function LandDialog({ train, except }: { train: Train; except: string[] }): ReactElement {
  const [choices, ticks] = useLandingChoices();
  const aboard = train.sessions.filter(isAboard);
  const repairs = aboard.flatMap((each) => each.repairs).length;
  const run = (): Promise<void> => begin("landTrain", { except, expect: train.commit, ...choices });
  return (
    <Dialog title={`Land ${plural(aboard.length, "session")} on ${useBranch()}`} submit={{ label: "Land", run }}>
      <p>
        {repairs > 0 && `With ${plural(repairs, "repair")}. `}
        {train.checked ? "They have passed together." : "They are checked together first, and what fails stays behind."}{" "}
        One Undo takes it all back.
      </p>
      {ticks}
    </Dialog>
  );
}

/** The dry run of the train for this choice, made again whenever a session that could ride has changed. */
function useTrain(except: string[]): Loaded<Train & { notes: string[] }> {
  const riders = useOverview().sessions.filter(({ check }) => check);
  const stamps = riders.map(({ id, updatedAt, check }) => `${id} ${updatedAt} ${check?.status}`).sort();
  const train = useLoaded(async () => {
    const notes: string[] = [];
    return { ...(await call("train", { except }, { onWarning: ({ message }) => notes.push(message) })), notes };
  }, [except.join(), stamps.join()]);
  useJobEndings(train.reload);
  return train;
}

export function TrainView(): ReactElement {
  const { sessions, project } = useOverview();
  const [unticked, setUnticked] = useStored("not in the train", NO_IDS);
  const except = unticked.filter((id) => sessions.some((session) => session.id === id && session.needs));
  const { value: train, error, isLoading, reload } = useTrain(except);
  const places = new Map(train?.sessions.map((place) => [place.id, place]));
  // A row keeps its place while it is ticked and unticked, and the train is made again.
  const [touched, setTouched] = useState(NO_IDS);
  const rows = sessions
    .filter(({ id, needs }) => places.has(id) || except.includes(id) || (needs && touched.includes(id)))
    .sort((one, other) => one.createdAt.localeCompare(other.createdAt));
  const toggle = (id: string): void => {
    setTouched([...touched, id]);
    setUnticked(except.includes(id) ? except.filter((other) => other !== id) : [...except, id]);
  };

  const aboard = train?.sessions.filter(isAboard) ?? [];
  const canAct = !useIsBusy(null) && !isLoading && train;
  const hasClash = train?.sessions.some(({ status }) => status === "conflicts" || status === "breaks");
  const canCheck = canAct && (hasClash || !train.checked);
  const canLand = canAct && aboard.length > 0;
  const check = (): Promise<void> => begin("buildTrain", { except });
  const land = (): void => train && openDialog(<LandDialog train={train} except={except} />);
  const publish = (): void => train && openDialog(<PublishTrainDialog except={except} expect={train.commit} />);
  useKeys({ reload });
  const verdict = train?.checked ? "This choice has passed its check." : "This choice has not been checked together.";
  return (
    <Sheet label="Landing">
      <header className="totals">
        <div className="grow">
          <h1>The train to {useBranch()}</h1>
          <p role="status" className={isLoading || aboard.length === 0 ? "muted" : train?.checked ? "good" : "warn"}>
            {isLoading ? "Merging this choice…" : aboard.length > 0 ? verdict : "Nothing is ready to land."}
          </p>
        </div>
        <div className="actions">
          {aboard.length > 0 && <PreviewButton except={except} />}
          <Action icon={CheckCircleIcon} command="check" disabled={!canCheck} run={check}>
            Check and repair
          </Action>
          {canLand && project?.hasRemote && (
            <Action icon={GitPullRequestIcon} command="publish" run={publish}>
              Publish
            </Action>
          )}
          <Action icon={GitMergeIcon} tone="primary" command="integrate" disabled={!canLand} run={land}>
            Land{aboard.length > 0 && ` ${plural(aboard.length, "session")}`}
          </Action>
        </div>
      </header>
      {!train && <Loading what="Merging the sessions" error={error} />}
      <ul className="card rows" aria-label="The train" hidden={rows.length === 0}>
        {rows.map((session) => (
          <Car
            key={session.id}
            session={session}
            place={places.get(session.id)}
            isTicked={!except.includes(session.id)}
            onTick={() => toggle(session.id)}
          />
        ))}
      </ul>
      <p className="summary text muted">{printable(train?.notes.join("\n") ?? "")}</p>
    </Sheet>
  );
}
