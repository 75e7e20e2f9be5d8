import { PlayIcon } from "@primer/octicons-react";
import type { ReactElement } from "react";
import type { Session } from "../../../base/model/session.ts";
import { Action, Button } from "./controls.tsx";
import { CheckDialog, DeleteDialog, MessageDialog, StopDialog, SyncDialog } from "./dialogs/session.tsx";
import { begin, useIsBusy } from "./jobs.ts";
import { go, openDialog, useOverview } from "./state.ts";
import { type Remedy, remediesFor } from "./triage.ts";

function runCheck(session: Session): void {
  if (session.check) void begin("check", { id: session.id });
  else openDialog(<CheckDialog session={session} />);
}

export const REMEDIES: Record<Remedy, [label: string, run: (session: Session) => unknown]> = {
  reply: ["Reply", (session) => openDialog(<MessageDialog session={session} />)],
  retry: ["Retry with a note", (session) => openDialog(<MessageDialog session={session} isRetry />)],
  resume: ["Resume", ({ id }) => begin("resume", { id })],
  resumeAll: ["Resume all", () => begin("resumeAll", {})],
  check: ["Run the check", runCheck],
  resolve: ["Resolve the conflict", (session) => openDialog(<SyncDialog session={session} />)],
  repair: ["See the train", () => go("train")],
  stop: ["Stop", (session) => openDialog(<StopDialog session={session} />)],
  delete: ["Delete", (session) => openDialog(<DeleteDialog session={session} />)],
};

/** Of a session, or else of the train. The link appears among the toasts, and the app runs until that is dismissed. */
export function PreviewButton({ id, except }: { id?: string; except?: string[] }): ReactElement | null {
  const { jobs, project } = useOverview();
  if (!project?.hasApp) return null;
  const isOn = jobs.some((job) => job.name === "preview" && job.session === (id ?? null) && !job.error);
  const run = (): Promise<void> => begin("preview", { id, except });
  return (
    <Action icon={PlayIcon} command="preview" label="Preview" disabled={isOn} run={run}>
      Preview
    </Action>
  );
}

/** The buttons that answer what a session needs. */
export function Remedies({ session }: { session: Session }): ReactElement {
  const isBusy = useIsBusy(session.id);
  return (
    <div className="actions">
      {remediesFor(session).map((remedy) => (
        <Button
          key={remedy}
          tone={remedy === "delete" ? "quiet" : undefined}
          disabled={isBusy}
          onClick={() => REMEDIES[remedy][1](session)}
        >
          {REMEDIES[remedy][0]}
        </Button>
      ))}
    </div>
  );
}
