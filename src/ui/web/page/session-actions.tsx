import {
  CheckCircleIcon,
  CommentIcon,
  GitCompareIcon,
  GitMergeIcon,
  GitPullRequestIcon,
  type Icon,
  PaperAirplaneIcon,
  SquareFillIcon,
  SyncIcon,
  TrashIcon,
} from "@primer/octicons-react";
import type { ReactElement } from "react";
import type { Comment } from "../../../base/model/comment.ts";
import type { Review } from "../../../base/model/review.ts";
import { isActive, isRunning, type Session } from "../../../base/model/session.ts";
import { plural } from "../../../base/model/text.ts";
import { Action } from "./controls.tsx";
import { PublishDialog } from "./dialogs/publish.tsx";
import { CompareDialog, IntegrateDialog, MessageDialog } from "./dialogs/session.tsx";
import { useIsBusy } from "./jobs.ts";
import type { Command } from "./keys.ts";
import { PreviewButton, REMEDIES } from "./remedies.tsx";
import { openDialog, useOverview } from "./state.ts";
import { unresolvedInWords } from "./threads.tsx";
import type { Remedy } from "./triage.ts";

interface Props {
  session: Session;
  review?: Review;
  leftOut?: ReadonlySet<string>;
  comments: Comment[];
  cautions: string[];
  hasMovedOn: boolean;
}

/** A button is there only if it can work, and rests while the server is changing the session. */
export function SessionActions({ session, review, leftOut, comments, cautions, hasMovedOn }: Props): ReactElement {
  const { id, provider, change, problem } = session;
  const { sessions, project } = useOverview();
  const isBusy = useIsBusy(id);
  const files = review?.files ?? [];
  const chosen = files.filter(({ path }) => !leftOut?.has(path));
  const unsent = comments.filter(({ isUnsent }) => isUnsent);
  const others = sessions.filter((other) => other.id !== id && other.change);
  const listens = provider !== null && !problem && (isRunning(session) || !isActive(session));
  const atRest = !isActive(session) && review;
  const canLand = atRest && chosen.length > 0;
  const lastWords = [
    ...cautions,
    ...(session.check?.status === "failed" ? ["Its check failed."] : []),
    ...unresolvedInWords(comments),
  ];
  const remedy = (name: Remedy) => () => REMEDIES[name][1](session);
  const compare = (): void => openDialog(<CompareDialog session={session} others={others} />);
  const sendComments = (): void => openDialog(<MessageDialog session={session} comments={unsent} />);
  const publish = (): void => review && openDialog(<PublishDialog {...{ session, review, chosen }} />);
  const integrate = (): void =>
    review && openDialog(<IntegrateDialog {...{ session, review, chosen, hasMovedOn }} cautions={lastWords} />);
  const button = (command: Command, icon: Icon, label: string, run: () => unknown): ReactElement => (
    <Action {...{ command, icon, label, run }} disabled={isBusy && command !== "stop"}>
      {label}
    </Action>
  );
  const canCheck = atRest && files.length > 0 && !change?.conflicts.length;
  return (
    <div className="actions terse">
      {isActive(session) && button("stop", SquareFillIcon, "Stop", remedy("stop"))}
      {listens && button("message", CommentIcon, "Message", remedy("reply"))}
      {canCheck && button("check", CheckCircleIcon, "Check", remedy("check"))}
      {atRest && button("sync", SyncIcon, "Sync", remedy("resolve"))}
      {review && others.length > 0 && button("compare", GitCompareIcon, "Compare", compare)}
      {canLand && project?.hasRemote && button("publish", GitPullRequestIcon, "Publish", publish)}
      {files.length > 0 && !session.runner && <PreviewButton id={id} />}
      <Action icon={TrashIcon} command="delete" label="Delete" disabled={isBusy} run={remedy("delete")} />
      {listens && unsent.length > 0 && (
        <Action icon={PaperAirplaneIcon} className="worded" command="sendComments" disabled={isBusy} run={sendComments}>
          Send {plural(unsent.length, "comment")}
        </Action>
      )}
      <Action icon={GitMergeIcon} tone="primary" command="integrate" disabled={isBusy || !canLand} run={integrate}>
        Integrate{chosen.length > 0 && chosen.length < files.length && ` ${chosen.length} of ${files.length}`}
      </Action>
    </div>
  );
}
