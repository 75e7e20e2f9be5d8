import { ArrowLeftIcon, CheckCircleIcon, FileDiffIcon, GitMergeIcon, SyncIcon } from "@primer/octicons-react";
import { type ReactElement, useState } from "react";
import { type Comment, DEVELOPER } from "../../../base/model/comment.ts";
import { isActive, type Session } from "../../../base/model/session.ts";
import { listOf, plural } from "../../../base/model/text.ts";
import { usePolled } from "./client.ts";
import { Action, Button, Empty, Loading, Problem } from "./controls.tsx";
import { Conversation } from "./conversation.tsx";
import { DiffView } from "./diff/diff-view.tsx";
import { useKeys } from "./keys.ts";
import { SessionActions } from "./session-actions.tsx";
import { Facts } from "./session-list.tsx";
import { useOverview } from "./state.ts";
import { promptOf, Summary } from "./summary.tsx";
import { titleOf } from "./triage.ts";
import { type Since, useReview } from "./use-review.ts";
import { useReviewing } from "./use-reviewing.ts";

const NO_COMMENTS: Comment[] = [];

function useClashes({ id, change }: Session, isWanted: boolean): string[] {
  const { sessions } = useOverview();
  const pairs = usePolled("conflicts", isWanted && sessions.length > 1 ? {} : null, 20_000).data?.pairs ?? [];
  const withOthers = pairs.flatMap(({ ids, files }) => {
    const other = ids.includes(id) && sessions.find((each) => each.id !== id && ids.includes(each.id));
    return other && other.state !== "integrated"
      ? `It clashes with ${titleOf(other)} in ${listOf(files)}. The second to land needs a sync or a repair.`
      : [];
  });
  const withBase = change?.conflicts.length ? [`It conflicts with your branch in ${listOf(change.conflicts)}.`] : [];
  return [...withBase, ...(change?.refusal ? [change.refusal] : []), ...withOthers];
}

function NothingToShow({ session, since }: { session: Session; since: Since }): ReactElement {
  if (since) return <Empty icon={CheckCircleIcon} title="Nothing is new since then" />;
  if (session.state === "integrated") return <Empty icon={GitMergeIcon} title="All of its work is on your branch" />;
  return (
    <Empty icon={FileDiffIcon} title={isActive(session) ? "No changes yet" : "No changes"}>
      {isActive(session) && <p>They appear here as it works.</p>}
      {!session.isWorktree && <p>It ran directly in your checkout.</p>}
    </Empty>
  );
}

export function SessionView({ session }: { session: Session }): ReactElement {
  const { id, provider } = session;
  const [showsTalk, setShowsTalk] = useState(false);
  const [since, setSince] = useState<Since>(null);
  const { shown, error, isLoading, news, reload } = useReview(session, since);
  const review = shown?.review;
  const comments = usePolled("comments", review ? { id, snapshot: review.snapshot } : null, 3000).data ?? NO_COMMENTS;
  const reviewing = useReviewing(session, shown, comments);
  // Asked for only once the diff is there, which it would otherwise hold up.
  const clashes = useClashes(session, review !== undefined);
  const cautions = [...(session.runnerProblem ? [session.runnerProblem] : []), ...clashes, ...(review?.warnings ?? [])];

  const commented = comments.findLast(
    ({ author, snapshot }) => author === DEVELOPER && snapshot !== null && snapshot !== review?.snapshot,
  )?.snapshot;
  const isSinceComments = since !== null && since !== "look";
  const sinceLook = (): void => setSince(since === "look" ? null : "look");
  const sinceComments = (): void => setSince(commented && !isSinceComments ? { snapshot: commented } : null);
  useKeys({ reload, activity: () => setShowsTalk(!showsTalk) });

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
        <SessionActions
          {...{ session, review, comments, cautions }}
          leftOut={reviewing?.choice.leftOut}
          hasMovedOn={news !== null}
        />
      </header>
      <div className="tabs">
        <button type="button" aria-pressed={!showsTalk} onClick={() => setShowsTalk(false)}>
          Changes {review && <span className="count">{review.files.length}</span>}
        </button>
        <button type="button" aria-pressed={showsTalk} onClick={() => setShowsTalk(true)}>
          Conversation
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
      {showsTalk && <Conversation session={session} prompt={promptOf(session, review)} />}
      {shown ? (
        <DiffView
          id={id}
          from={shown.from}
          to={shown.review.snapshot}
          files={shown.files}
          reviewing={reviewing}
          isHidden={showsTalk}
          lead={summary}
          whenEmpty={<NothingToShow session={session} since={since} />}
          tools={
            <>
              {review?.previousLook && (
                <Action command="sinceLook" aria-pressed={since === "look"} run={sinceLook}>
                  New since last look
                </Action>
              )}
              {(commented || isSinceComments) && (
                <Action command="sinceComments" aria-pressed={isSinceComments} run={sinceComments}>
                  Since my comments
                </Action>
              )}
            </>
          }
        />
      ) : (
        <div className="scroller" hidden={showsTalk}>
          {summary}
          {error && !isLoading ? (
            <Problem error={error}>
              <Button onClick={reload}>Try again</Button>
            </Problem>
          ) : isLoading ? (
            <Loading what="Reading the changes" />
          ) : (
            <NothingToShow session={session} since={null} />
          )}
        </div>
      )}
    </>
  );
}
