import { AlertIcon } from "@primer/octicons-react";
import { type ReactElement, useState } from "react";
import { type Comment, locationOf } from "../../../base/model/comment.ts";
import { hintText } from "../../../base/model/error.ts";
import type { Review } from "../../../base/model/review.ts";
import { sizeInWords } from "../../../base/model/review-text.ts";
import { isActive, type Session } from "../../../base/model/session.ts";
import { headline, listOf, plural, printable, printableLine, shortId } from "../../../base/model/text.ts";
import type { Closable } from "./app-dialogs.tsx";
import type { CallFailure } from "./client.ts";
import { Dialog, Tick } from "./controls.tsx";
import { Facts } from "./session-list.tsx";
import { useStored } from "./stored.ts";
import { act, toast, toastUndoable } from "./toasts.tsx";
import { titleOf } from "./triage.ts";

interface Props extends Closable {
  session: Session;
}

export function Warning({ children }: { children: string }): ReactElement {
  return (
    <div className="callout warn">
      <AlertIcon />
      <p className="text">{printable(children)}</p>
    </div>
  );
}

export function MessageDialog({ session, comments, onClose }: Props & { comments?: Comment[] }): ReactElement {
  const [text, setText] = useStored(`${session.id} message`, "");
  const run = async (): Promise<void> => {
    await act(comments ? "sendComments" : "send", { id: session.id, text });
    setText(null);
    toast({ text: `Sent to ${titleOf(session)}.` });
  };
  const title = `Send ${comments ? plural(comments.length, "comment") : "a message"} to ${titleOf(session)}`;
  return (
    <Dialog title={title} onClose={onClose} submit={{ label: "Send", run, disabled: !comments && text.trim() === "" }}>
      {comments && (
        <ul className="rows">
          {comments.map((comment) => (
            <li key={comment.id}>
              <code className="clip muted">{printableLine(locationOf(comment))}</code>
              <span className="clip grow">{printableLine(headline(comment.text))}</span>
            </li>
          ))}
        </ul>
      )}
      <label>
        {comments ? "Anything to add" : "Message"}
        <textarea data-first rows={comments ? 2 : 5} value={text} onChange={(event) => setText(event.target.value)} />
      </label>
    </Dialog>
  );
}

export function StopDialog({ session, onClose }: Props): ReactElement {
  const run = (): Promise<unknown> => act("stop", { id: session.id });
  return (
    <Dialog title={`Stop ${titleOf(session)}?`} onClose={onClose} submit={{ label: "Stop", danger: true, run }}>
      <p>Its work so far is kept.</p>
    </Dialog>
  );
}

export function DeleteDialog({ session, onClose }: Props): ReactElement {
  const { id } = session;
  const run = async (): Promise<void> => {
    await act("delete", { id });
    await toastUndoable(`Deleted ${titleOf(session)}.`, id, "delete", () => location.assign(`#${id}`));
    location.hash = "";
  };
  return (
    <Dialog title={`Delete ${titleOf(session)}?`} onClose={onClose} submit={{ label: "Delete", danger: true, run }}>
      <p>{isActive(session) && "What runs in it is stopped. "}Its work goes to the trash, and Undo brings it back.</p>
    </Dialog>
  );
}

export function SyncDialog({ session, onClose, reload }: Props & { reload(): void }): ReactElement {
  const { id, change, provider } = session;
  const conflicts = change?.conflicts ?? [];
  const canResolve = conflicts.length > 0 && provider !== null;
  const [resolve, setResolve] = useState(true);
  const run = async (): Promise<void> => {
    // Even one that ends in conflicts has changed the files.
    const { outcome } = await act("sync", { id, resolve: canResolve && resolve }).finally(reload);
    if (outcome === "up-to-date") toast({ text: `${titleOf(session)} is up to date.` });
    else await toastUndoable(`Merged your branch into ${titleOf(session)}.`, id, "sync", reload);
  };
  return (
    <Dialog title={`Sync ${titleOf(session)}`} onClose={onClose} submit={{ label: "Sync", run }}>
      <p>
        Merges your branch into the session, which is {plural(change?.behind ?? 0, "commit")} behind. Your checkout is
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

export function CompareDialog({ session, sessions, onClose }: Props & { sessions: Session[] }): ReactElement {
  const isAttempt = (other: Session): number => Number(other.task === session.task);
  const others = sessions
    .filter(({ id, change }) => id !== session.id && change)
    .sort((a, b) => isAttempt(b) - isAttempt(a));
  return (
    <Dialog title={`Compare ${titleOf(session)} with`} onClose={onClose}>
      {others.length === 0 && <p className="muted">There is no other session with a worktree.</p>}
      <div className="sessions">
        {others.map((other) => (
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

interface IntegrateProps extends Props {
  /** The one on the screen. */
  review: Review;
  leftOut: ReadonlySet<string>;
  cautions: string[];
  hasMovedOn: boolean;
  reload(): void;
}

export function IntegrateDialog({
  session,
  review,
  leftOut,
  cautions,
  hasMovedOn,
  reload,
  onClose,
}: IntegrateProps): ReactElement {
  const { id } = session;
  const chosen = review.files.filter(({ path }) => !leftOut.has(path));
  const isPart = chosen.length < review.files.length;
  const [squash, setSquash] = useStored("squash", false);
  const [message, setMessage] = useState("");
  const [andDelete, setAndDelete] = useState(false);
  /** Null until uncommitted changes have stood in the way. */
  const [allowDirty, setAllowDirty] = useState<boolean | null>(null);
  const [hookWarning, setHookWarning] = useState<string>();
  const [runsHooks, setRunsHooks] = useState(false);

  const run = async (): Promise<"stay" | undefined> => {
    const result = await act("integrate", {
      id,
      expect: review.snapshot,
      from: review.baseCommit,
      ...(isPart ? { paths: chosen.map(({ path }) => path) } : { squash, delete: andDelete }),
      message: message.trim() || undefined,
      allowDirty: allowDirty ?? undefined,
      acceptedWarning: runsHooks ? hookWarning : undefined,
    }).catch((error: CallFailure) => {
      // Where the CLI names its flag, the page offers a tick box.
      const advice = error.advice.filter((next) => !hintText(next).includes("--allow-dirty"));
      if (advice.length < error.advice.length) setAllowDirty(false);
      throw Object.assign(error, { advice });
    });
    if ("hookWarning" in result) {
      setHookWarning(result.hookWarning);
      setRunsHooks(false);
      return "stay";
    }
    const [{ outcome, warnings = [], deleted } = {}] = result.results;
    for (const warning of warnings) if (![...cautions, hookWarning].includes(warning)) toast({ warning });
    const done = `Integrated ${plural(chosen.length, "file")} of ${titleOf(session)} into ${result.branch ?? "HEAD"}.`;
    if (outcome === "nothing-new") toast({ text: `${titleOf(session)} has nothing new to integrate.` });
    else await toastUndoable(done, id, "get", reload);
    if (deleted) location.hash = "";
    else reload();
    return undefined;
  };

  const disabled = hasMovedOn || chosen.length === 0 || (hookWarning !== undefined && !runsHooks);
  return (
    <Dialog title={`Integrate ${titleOf(session)}`} onClose={onClose} submit={{ label: "Integrate", run, disabled }}>
      <p>
        <b>{sizeInWords(chosen)}</b> of snapshot <code>{shortId(review.snapshot)}</code>, the one on your screen.
        {isPart &&
          ` They are squashed into one commit, with ${plural(review.files.length - chosen.length, "file")} left on offer.`}
      </p>
      {hasMovedOn && <Warning>The diff has changed since. Close this and look at the latest first.</Warning>}
      {cautions.map((caution) => (
        <Warning key={caution}>{caution}</Warning>
      ))}
      <label>
        Commit message
        <textarea
          rows={2}
          placeholder="By default, made from the task and its commits"
          value={message}
          onChange={(event) => setMessage(event.target.value)}
        />
      </label>
      {!isPart && (
        <>
          <Tick checked={squash} onChange={setSquash}>
            Squash into one commit
          </Tick>
          <Tick checked={andDelete} onChange={setAndDelete}>
            Delete the session afterwards
          </Tick>
        </>
      )}
      {allowDirty !== null && (
        <Tick checked={allowDirty} onChange={setAllowDirty}>
          Go ahead beside my uncommitted changes to other files
        </Tick>
      )}
      {hookWarning && (
        <>
          <Warning>{hookWarning}</Warning>
          <Tick checked={runsHooks} onChange={setRunsHooks}>
            I have read those files: run my hooks
          </Tick>
        </>
      )}
    </Dialog>
  );
}
