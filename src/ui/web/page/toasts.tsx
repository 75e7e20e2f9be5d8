import { XIcon } from "@primer/octicons-react";
import type { ReactElement, ReactNode } from "react";
import { unpackError } from "../../../base/model/error.ts";
import { printable, printableLine } from "../../../base/model/text.ts";
import type { ChangeName } from "../calls.ts";
import type { Job } from "../jobs.ts";
import { Button, Problem } from "./controls.tsx";
import { TrustDialog } from "./dialogs/app.tsx";
import { act, begin } from "./jobs.ts";
import { useKeys } from "./keys.ts";
import { REMEDIES } from "./remedies.tsx";
import { dismissError, go, openDialog, showError, useOverview, usePageState } from "./state.ts";
import { type WayOn, waysOn } from "./ways-on.ts";

function Toast({ children, onDismiss }: { children: ReactNode; onDismiss?(): void }): ReactElement {
  return (
    <div className="toast">
      {children}
      {onDismiss && <Button icon={XIcon} label="Dismiss" tone="quiet" onClick={onDismiss} />}
    </div>
  );
}

function EndedJob({ job }: { job: Job }): ReactElement {
  const { sessions } = useOverview();
  const { outcome, error, warnings, undo } = job;
  const dismiss = (): void => void act("dismiss", { job: job.id }).catch(showError);
  const take = ({ step }: WayOn): void => {
    // Once the config is trusted, the job is still there to try again.
    if (step.kind !== "trust") dismiss();
    if (step.kind === "trust") openDialog(<TrustDialog />);
    else if (step.kind === "change") void begin(step.name as ChangeName, step.input as never);
    else if (step.kind === "open") go(step.session.id);
    else REMEDIES[step.remedy][1](step.session);
  };
  const ways = waysOn(job, sessions);
  const hints = error?.hints.filter((next) => !ways.some(({ replaces }) => replaces === next)) ?? [];
  useKeys({ undo: undo && !error ? () => void begin("undo", { operation: undo }) : null });
  return (
    <Toast onDismiss={dismiss}>
      <div className="grow">
        {error && (
          <Problem error={Object.assign(unpackError({ ...error, hints }), { output: job.output.join("\n") })} />
        )}
        {outcome && <p className={`text ${outcome.isBad ? "bad" : ""}`}>{printable(outcome.text)}</p>}
        {outcome?.link && (
          <a href={outcome.link} target="_blank" rel="noreferrer">
            {printableLine(outcome.link)}
          </a>
        )}
        {warnings.length > 0 && <p className="text warn">{printable(warnings.join("\n"))}</p>}
        {ways.length > 0 && (
          <div className="actions">
            {ways.map((way) => (
              <Button key={way.label} onClick={() => take(way)}>
                {way.label}
              </Button>
            ))}
          </div>
        )}
      </div>
    </Toast>
  );
}

export function Toasts(): ReactElement {
  const errors = usePageState("errors");
  return (
    <aside className="toasts" aria-label="Progress and results" aria-live="polite">
      {useOverview().jobs.map((job) =>
        job.isRunning ? (
          <Toast key={job.id}>
            <span className="spinner" />
            <div className="grow">
              <p>{printableLine(job.doing)}…</p>
              {job.progress && <p className="clip muted">{printableLine(job.progress)}</p>}
            </div>
          </Toast>
        ) : (
          <EndedJob key={job.id} job={job} />
        ),
      )}
      {errors.map((error) => (
        <Toast key={error.message} onDismiss={() => dismissError(error)}>
          <Problem error={error} />
        </Toast>
      ))}
    </aside>
  );
}
