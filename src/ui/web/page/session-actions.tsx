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
import { Button } from "./controls.tsx";
import { PublishDialog } from "./dialogs/publish.tsx";
import {
  CompareDialog,
  DeleteDialog,
  IntegrateDialog,
  MessageDialog,
  StopDialog,
  SyncDialog,
} from "./dialogs/session.tsx";
import { useIsBusy } from "./jobs.ts";
import { type Command, useKeys } from "./keys.ts";
import { PreviewButton } from "./preview.tsx";
import { runCheck } from "./remedies.tsx";
import { openDialog, useOverview } from "./state.ts";
import { unresolvedInWords } from "./threads.tsx";

interface Props {
  session: Session;
  review?: Review;
  leftOut?: ReadonlySet<string>;
  comments: Comment[];
  cautions: string[];
  hasMovedOn: boolean;
}

const BUTTONS = [
  ["stop", SquareFillIcon, "Stop"],
  ["message", CommentIcon, "Message"],
  ["check", CheckCircleIcon, "Check"],
  ["sync", SyncIcon, "Sync"],
  ["compare", GitCompareIcon, "Compare"],
  ["publish", GitPullRequestIcon, "Publish"],
] satisfies [Command, Icon, string][];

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
  const opener = (applies: unknown, dialog: ReactElement | undefined) =>
    applies && dialog ? () => openDialog(dialog) : undefined;
  const lastWords = [
    ...cautions,
    ...(session.check?.status === "failed" ? ["Its check failed."] : []),
    ...unresolvedInWords(comments),
  ];
  const commands = {
    stop: opener(isActive(session), <StopDialog session={session} />),
    message: opener(listens, <MessageDialog session={session} />),
    check: atRest && files.length > 0 && !change?.conflicts.length ? () => runCheck(session) : undefined,
    sync: opener(atRest, <SyncDialog session={session} />),
    compare: opener(review && others.length > 0, <CompareDialog session={session} others={others} />),
    publish: opener(canLand && project?.hasRemote, review && <PublishDialog {...{ session, review, chosen }} />),
    delete: opener(true, <DeleteDialog session={session} />),
    sendComments: opener(listens && unsent.length > 0, <MessageDialog session={session} comments={unsent} />),
    integrate: opener(
      canLand,
      review && <IntegrateDialog {...{ session, review, chosen, hasMovedOn }} cautions={lastWords} />,
    ),
  };
  useKeys(isBusy ? { stop: commands.stop } : commands);
  return (
    <div className="actions terse">
      {BUTTONS.map(
        ([command, icon, label]) =>
          commands[command] && (
            <Button
              key={command}
              {...{ command, icon, label }}
              disabled={isBusy && command !== "stop"}
              onClick={commands[command]}
            >
              {label}
            </Button>
          ),
      )}
      {files.length > 0 && !session.runner && <PreviewButton id={id} />}
      <Button icon={TrashIcon} command="delete" label="Delete" disabled={isBusy} onClick={commands.delete} />
      {commands.sendComments && (
        <Button
          icon={PaperAirplaneIcon}
          className="worded"
          command="sendComments"
          disabled={isBusy}
          onClick={commands.sendComments}
        >
          Send {plural(unsent.length, "comment")}
        </Button>
      )}
      <Button
        icon={GitMergeIcon}
        tone="primary"
        command="integrate"
        disabled={isBusy || !commands.integrate}
        onClick={commands.integrate}
      >
        Integrate{chosen.length > 0 && chosen.length < files.length && ` ${chosen.length} of ${files.length}`}
      </Button>
    </div>
  );
}
