import { type ReactElement, useState } from "react";
import { type Comment, locationOf } from "../../../../base/model/comment.ts";
import type { Review } from "../../../../base/model/review.ts";
import { sizeInWords } from "../../../../base/model/review-text.ts";
import { isActive, isRunning, type Session } from "../../../../base/model/session.ts";
import { headline, listOf, plural, printable, printableLine, shortId } from "../../../../base/model/text.ts";
import { Dialog, Field, Tick, Warning } from "../controls.tsx";
import { begin } from "../jobs.ts";
import { Facts } from "../session-list.tsx";
import { useBranch, useOverview } from "../state.ts";
import { useStored } from "../stored.ts";
import { titleOf } from "../triage.ts";

interface Props {
  session: Session;
}

/** A message is kept until it has reached the agent. */
export const draftKeyOf = (id: string | null): string => `${id} message`;

export function MessageDialog(props: Props & { comments?: Comment[]; isRetry?: boolean }): ReactElement {
  const { session, comments, isRetry } = props;
  const { id, question, needs } = session;
  const [text, setText] = useStored(draftKeyOf(id), "");
  const reason = isRetry ? `Try again. What went wrong:\n${needs?.text}` : undefined;
  const run = (): Promise<void> =>
    comments ? begin("sendComments", { id, text }) : begin("send", { id, text, reason });
  const title = `Send ${comments ? plural(comments.length, "comment") : "a message"} to ${titleOf(session)}`;
  return (
    <Dialog title={title} submit={{ label: "Send", run, disabled: !comments && !isRetry && text.trim() === "" }}>
      {(reason ?? question) && <p className="text quote">{printable(reason ?? question ?? "")}</p>}
      {comments && (
        <ul className="rows">
          {comments.map((comment) => (
            <li key={comment.id}>
              <code className="clip muted">{printableLine(locationOf(comment))}</code>
              <span className="clip grow">{printableLine(headline((comment.replies.at(-1) ?? comment).text))}</span>
            </li>
          ))}
        </ul>
      )}
      <Field
        label={comments || isRetry ? "Anything to add" : "Message"}
        rows={4}
        isFirst
        value={text}
        onChange={setText}
      />
      {isRunning(session) && !session.isChat && (
        <p className="muted">It is sent when the agent ends its turn, if gz-ia web is still running then.</p>
      )}
    </Dialog>
  );
}

/** Those that are queued behind a session give up with it. */
function Followers({ session }: Props): ReactElement | null {
  const behind = useOverview().sessions.filter(({ startsAfter }) => startsAfter?.includes(session.id));
  if (behind.length === 0) return null;
  return <Warning>{`Queued behind it, and will not start: ${listOf(behind.map(titleOf))}.`}</Warning>;
}

export function StopDialog({ session }: Props): ReactElement {
  const run = (): Promise<void> => begin("stop", { id: session.id });
  return (
    <Dialog title={`Stop ${titleOf(session)}?`} submit={{ label: "Stop", danger: true, run }}>
      <p>Its work so far is kept.</p>
      <Followers session={session} />
    </Dialog>
  );
}

export function DeleteDialog({ session }: Props): ReactElement {
  const run = (): Promise<void> => begin("delete", { id: session.id });
  return (
    <Dialog title={`Delete ${titleOf(session)}?`} submit={{ label: "Delete", danger: true, run }}>
      <p>
        {isActive(session) && "What runs in it is stopped. "}
        {session.isWorktree
          ? "Its work goes to the trash, and Undo brings it back."
          : "Its changes stay in your checkout. Its record and its log are removed for good."}
      </p>
      <Followers session={session} />
    </Dialog>
  );
}

export function CheckDialog({ session }: Props): ReactElement {
  const configured = useOverview().project?.check ?? "";
  const [typed, setTyped] = useStored("check", "");
  const command = configured ? undefined : typed.trim();
  const run = (): Promise<void> => begin("check", { id: session.id, command });
  return (
    <Dialog title={`Check ${titleOf(session)}`} submit={{ label: "Run", run, disabled: command === "" }}>
      <p>
        Runs {configured ? <code>{printableLine(configured)}</code> : "a command"} on its work, merged with{" "}
        {useBranch()}.
      </p>
      {!configured && <Field label="Command" placeholder="npm test" isFirst value={typed} onChange={setTyped} />}
    </Dialog>
  );
}

export function SyncDialog({ session }: Props): ReactElement {
  const { id, change, provider } = session;
  const conflicts = change?.conflicts ?? [];
  const canResolve = conflicts.length > 0 && provider !== null;
  const [resolve, setResolve] = useState(true);
  const run = (): Promise<void> => begin("sync", { id, resolve: canResolve && resolve });
  return (
    <Dialog title={`Sync ${titleOf(session)}`} submit={{ label: "Sync", run }}>
      <p>
        Merges {useBranch()} into the session, which is {plural(change?.behind ?? 0, "commit")} behind. Your checkout is
        not touched.
      </p>
      {conflicts.length > 0 && <Warning>{`It will conflict in ${listOf(conflicts)}.`}</Warning>}
      {canResolve && (
        <Tick checked={resolve} onChange={setResolve}>
          Have its agent resolve the conflicts
        </Tick>
      )}
    </Dialog>
  );
}

export function CompareDialog({ session, others }: Props & { others: Session[] }): ReactElement {
  const isAttempt = (other: Session): number => Number(other.task === session.task);
  return (
    <Dialog title={`Compare ${titleOf(session)} with`}>
      <div className="sessions">
        {others
          .toSorted((a, b) => isAttempt(b) - isAttempt(a))
          .map((other) => (
            <a key={other.id} href={`#${session.id}/${other.id}`} data-first>
              <b className="clip">{titleOf(other)}</b>
              <span className="facts">
                <Facts session={other} />
                {isAttempt(other) > 0 && <span className="pill">same task</span>}
              </span>
            </a>
          ))}
      </div>
    </Dialog>
  );
}

/** The choices that a session and the train have in common. */
export function useLandingChoices(): [{ squash: boolean; delete: boolean }, ReactElement] {
  const [squash, setSquash] = useStored("squash", false);
  const [andDelete, setAndDelete] = useState(false);
  const ticks = (
    <>
      <Tick checked={squash} onChange={setSquash}>
        Squash into one commit for a session
      </Tick>
      <Tick checked={andDelete} onChange={setAndDelete}>
        Delete what has landed
      </Tick>
    </>
  );
  return [{ squash, delete: andDelete }, ticks];
}

interface IntegrateProps extends Props {
  /** The one on the screen. */
  review: Review;
  chosen: Review["files"];
  cautions: string[];
  hasMovedOn: boolean;
}

export function IntegrateDialog({ session, review, chosen, cautions, hasMovedOn }: IntegrateProps): ReactElement {
  const leftOver = review.files.length - chosen.length;
  const [choices, ticks] = useLandingChoices();
  const [message, setMessage] = useState("");
  const run = (): Promise<void> =>
    begin("integrate", {
      id: session.id,
      expect: review.snapshot,
      from: review.baseCommit,
      ...(leftOver > 0 ? { paths: chosen.map(({ path }) => path) } : choices),
      message: message.trim() || undefined,
    });
  const title = `Integrate ${titleOf(session)} into ${useBranch()}`;
  return (
    <Dialog title={title} submit={{ label: "Integrate", run, disabled: hasMovedOn }}>
      <p>
        <b>{sizeInWords(chosen)}</b> of snapshot <code>{shortId(review.snapshot)}</code>, the one on your screen.
        {leftOver > 0 && ` They are squashed into one commit, with ${plural(leftOver, "file")} left on offer.`}
      </p>
      {hasMovedOn && <Warning>The diff has changed since. Close this and look at the latest first.</Warning>}
      <Warning>{cautions}</Warning>
      <Field
        label="Commit message"
        rows={2}
        placeholder="By default, made from the task and its commits"
        value={message}
        onChange={setMessage}
      />
      {leftOver === 0 && ticks}
    </Dialog>
  );
}
