import {
  ArrowLeftIcon,
  CheckCircleIcon,
  CommentIcon,
  FileDiffIcon,
  GitCompareIcon,
  GitMergeIcon,
  GitPullRequestIcon,
  PaperAirplaneIcon,
  SquareFillIcon,
  SyncIcon,
  TrashIcon,
} from "@primer/octicons-react";
import { type ReactElement, useMemo, useState } from "react";
import type { Comment } from "../../../base/model/comment.ts";
import { type FileDiff, versionOf } from "../../../base/model/diff.ts";
import type { ConflictReport } from "../../../base/model/review.ts";
import { isActive, type Session } from "../../../base/model/session.ts";
import { listOf, plural, printableLine } from "../../../base/model/text.ts";
import type { Overview } from "../live.ts";
import { call, usePolled } from "./client.ts";
import { Button, Empty, Loading, Problem } from "./controls.tsx";
import { DiffView } from "./diff/diff-view.tsx";
import type { Reviewing } from "./diff/reviewing.ts";
import { useKeys } from "./keys.ts";
import { PublishDialog } from "./publish-dialog.tsx";
import {
  CompareDialog,
  DeleteDialog,
  IntegrateDialog,
  MessageDialog,
  StopDialog,
  SyncDialog,
} from "./session-dialogs.tsx";
import { Facts } from "./session-list.tsx";
import { useStored } from "./stored.ts";
import { Activity, Summary } from "./summary.tsx";
import { unresolvedInWords } from "./threads.tsx";
import { act, toastError, toastUndoable } from "./toasts.tsx";
import { titleOf } from "./triage.ts";
import { useReview } from "./use-review.ts";

interface Props {
  session: Session;
  sessions: Session[];
  pairs: ConflictReport["pairs"];
  latest: Overview["latest"];
}

const NO_PATHS: string[] = [];
const NO_COMMENTS: Comment[] = [];

function conflictsInWords({ session, sessions, pairs }: Props): string[] {
  const { id, change } = session;
  const withOthers = pairs.flatMap(({ ids, files }) => {
    const other = ids.includes(id) && sessions.find((each) => each.id !== id && ids.includes(each.id));
    return other
      ? `It clashes with ${titleOf(other)} in ${listOf(files)}. Whichever comes second will need a sync.`
      : [];
  });
  const withBase = change?.conflicts.length
    ? [`It conflicts with your branch in ${listOf(change.conflicts)}. Sync it first.`]
    : [];
  return [...withBase, ...(change?.refusal ? [change.refusal] : []), ...withOthers];
}

function NothingToShow({ session, sinceLook }: { session: Session; sinceLook: boolean }): ReactElement {
  if (sinceLook) return <Empty icon={CheckCircleIcon} title="Nothing is new since your last look" />;
  if (session.state === "integrated") return <Empty icon={GitMergeIcon} title="All of its work is on your branch" />;
  return (
    <Empty icon={FileDiffIcon} title={isActive(session) ? "No changes yet" : "No changes"}>
      {isActive(session) && <p>They appear here as it works.</p>}
      {!session.isWorktree && <p>It ran directly in your checkout.</p>}
    </Empty>
  );
}

export function SessionView(props: Props): ReactElement {
  const { session, sessions, latest } = props;
  const { id, provider } = session;
  const [showsActivity, setShowsActivity] = useState(false);
  const [sinceLook, setSinceLook] = useState(false);
  const { shown, error, isLoading, news, reload } = useReview(session, sinceLook, latest);
  const review = shown?.review;
  const [dialog, setDialog] = useState<
    "message" | "comments" | "stop" | "delete" | "sync" | "compare" | "publish" | "integrate" | null
  >(null);
  const common = { session, onClose: () => setDialog(null) };

  const [leftOutPaths, setLeftOutPaths] = useStored(`${id} left out`, NO_PATHS);
  const leftOut = useMemo(() => new Set(leftOutPaths), [leftOutPaths]);
  const [justMarked, setJustMarked] = useState<[string, string | null][]>([]);
  const viewed = useMemo(() => new Map([...(review?.viewed ?? []), ...justMarked]), [review, justMarked]);

  const comments = usePolled("comments", review ? { id, snapshot: review.snapshot } : null, 3000).data ?? NO_COMMENTS;
  const unsent = comments.filter(({ state }) => state === "open");

  const reviewing = useMemo((): Reviewing | undefined => {
    if (!shown) return undefined;
    const drop = async ({ path }: FileDiff, lines?: { first: number; last: number }): Promise<void> => {
      await act("drop", { id, paths: [path], lines, expect: shown.review.snapshot, from: shown.from });
      reload();
      await toastUndoable(
        `Dropped ${lines ? "a hunk of" : "the changes to"} ${printableLine(path)}.`,
        id,
        "drop",
        reload,
      );
    };
    return {
      snapshot: shown.review.snapshot,
      comments,
      isViewed: (file) => viewed.get(file.path) === versionOf(file),
      setViewed(file, isViewed) {
        const version = isViewed ? versionOf(file) : null;
        setJustMarked((marks) => [...marks, [file.path, version]]);
        call("markViewed", { id, path: file.path, version }).catch(toastError);
      },
      // Both are about the whole diff, and would do more than a partial one shows.
      ...(shown.from === shown.review.baseCommit && {
        drop: (file, lines) => void drop(file, lines).catch(toastError),
        choice: {
          leftOut,
          set: (paths, isTaken) =>
            setLeftOutPaths(
              isTaken ? [...leftOut].filter((path) => !paths.includes(path)) : [...new Set([...leftOut, ...paths])],
            ),
        },
      }),
    };
  }, [id, shown, comments, viewed, leftOut, setLeftOutPaths, reload]);

  const files = review?.files ?? [];
  const chosen = files.filter(({ path }) => !leftOut.has(path));
  const cautions = [
    ...(session.runnerProblem ? [session.runnerProblem] : []),
    ...conflictsInWords(props),
    ...(review?.warnings ?? []),
  ];
  const opener = (name: typeof dialog, applies: unknown = true) => (applies ? () => setDialog(name) : undefined);
  const commands = {
    message: opener("message", provider),
    sendComments: opener("comments", provider && unsent.length > 0),
    stop: opener("stop", isActive(session)),
    sync: opener("sync", review && !isActive(session)),
    compare: opener("compare", review && sessions.length > 1),
    delete: opener("delete"),
    integrate: opener("integrate", files.length > 0),
    sinceLook: review?.previousLook ? () => setSinceLook(!sinceLook) : undefined,
  };
  useKeys({ ...commands, reload, activity: () => setShowsActivity(!showsActivity) });

  const summary = <Summary session={session} review={review} cautions={cautions} />;
  return (
    <>
      <header className="session-head">
        <a className="button quiet bare back" href="#/" aria-label="All sessions">
          <ArrowLeftIcon />
        </a>
        <div className="grow">
          <h1 className="clip">{titleOf(session)}</h1>
          <div className="facts">
            <Facts session={session} />
            {provider && <span>{provider}</span>}
            {session.sandboxed && <span>sandboxed</span>}
            {!!session.change?.behind && <span>{plural(session.change.behind, "commit")} behind</span>}
          </div>
        </div>
        <div className="actions">
          {commands.stop && (
            <Button icon={SquareFillIcon} command="stop" label="Stop" onClick={commands.stop}>
              Stop
            </Button>
          )}
          {commands.message && (
            <Button icon={CommentIcon} command="message" label="Message" onClick={commands.message}>
              Message
            </Button>
          )}
          {commands.sync && (
            <Button icon={SyncIcon} command="sync" label="Sync" onClick={commands.sync}>
              Sync
            </Button>
          )}
          {commands.compare && (
            <Button icon={GitCompareIcon} command="compare" label="Compare" onClick={commands.compare}>
              Compare
            </Button>
          )}
          {files.length > 0 && (
            <Button icon={GitPullRequestIcon} label="Publish" onClick={opener("publish")}>
              Publish
            </Button>
          )}
          <Button icon={TrashIcon} command="delete" label="Delete" onClick={commands.delete} />
          {commands.sendComments && (
            <Button icon={PaperAirplaneIcon} className="worded" command="sendComments" onClick={commands.sendComments}>
              Send {plural(unsent.length, "comment")}
            </Button>
          )}
          <Button
            icon={GitMergeIcon}
            tone="primary"
            command="integrate"
            disabled={!commands.integrate}
            onClick={commands.integrate}
          >
            Integrate{chosen.length < files.length && ` ${chosen.length} of ${files.length}`}
          </Button>
        </div>
      </header>
      <div className="tabs">
        <button type="button" aria-pressed={!showsActivity} onClick={() => setShowsActivity(false)}>
          Changes {review && <span className="count">{files.length}</span>}
        </button>
        <button type="button" aria-pressed={showsActivity} onClick={() => setShowsActivity(true)}>
          Activity
        </button>
        {isLoading && shown && <span className="spinner" role="status" aria-label="Loading" />}
      </div>
      {news && (
        <div className="banner" role="status">
          <span>
            {news === "files"
              ? "The session has changed since this snapshot."
              : "Your branch has moved, and the diff with it."}
          </span>
          <Button icon={SyncIcon} command="reload" onClick={reload}>
            Show the latest
          </Button>
        </div>
      )}
      {showsActivity && <Activity id={id} />}
      {shown ? (
        <DiffView
          id={id}
          from={shown.from}
          to={shown.review.snapshot}
          files={shown.files}
          reviewing={reviewing}
          isHidden={showsActivity}
          lead={summary}
          whenEmpty={<NothingToShow session={session} sinceLook={sinceLook} />}
          tools={
            commands.sinceLook && (
              <Button command="sinceLook" aria-pressed={sinceLook} onClick={commands.sinceLook}>
                New since last look
              </Button>
            )
          }
        />
      ) : (
        <div className="scroller" hidden={showsActivity}>
          {summary}
          {error && !isLoading ? (
            <Problem error={error}>
              <Button onClick={reload}>Try again</Button>
            </Problem>
          ) : isLoading ? (
            <Loading what="Reading the changes" />
          ) : (
            <NothingToShow session={session} sinceLook={false} />
          )}
        </div>
      )}
      {dialog === "message" && <MessageDialog {...common} />}
      {dialog === "comments" && <MessageDialog {...common} comments={unsent} />}
      {dialog === "stop" && <StopDialog {...common} />}
      {dialog === "delete" && <DeleteDialog {...common} />}
      {dialog === "sync" && <SyncDialog {...common} reload={reload} />}
      {dialog === "compare" && <CompareDialog {...common} sessions={sessions} />}
      {dialog === "publish" && review && <PublishDialog {...common} review={review} leftOut={leftOut} />}
      {dialog === "integrate" && review && (
        <IntegrateDialog
          {...common}
          review={review}
          leftOut={leftOut}
          cautions={[
            ...cautions,
            ...(session.check?.status === "failed" ? ["Its check failed."] : []),
            ...unresolvedInWords(comments),
          ]}
          hasMovedOn={news !== null}
          reload={reload}
        />
      )}
    </>
  );
}
