import { type ReactElement, useState } from "react";
import { type Comment, DEVELOPER, locationOf, type Reply } from "../../../base/model/comment.ts";
import { headline, plural, printable, printableLine } from "../../../base/model/text.ts";
import { ageOf } from "../../../base/model/wording.ts";
import { Button, Problem, submitOnCtrlEnter, useAttempt } from "./controls.tsx";
import { useStored } from "./stored.ts";
import { act, toastError } from "./toasts.tsx";

/** The editor that was just opened. One that only scrolls back into view must not take the keyboard. */
let awaitsFocus: string | null = null;

export function focusEditor(key: string): void {
  awaitsFocus = key;
  takeFocus(document.getElementById(key) as HTMLTextAreaElement | null);
}

function takeFocus(box: HTMLTextAreaElement | null): void {
  if (box === null || box.id !== awaitsFocus) return;
  awaitsFocus = null;
  box.focus();
  box.setSelectionRange(box.value.length, box.value.length);
}

interface EditorProps {
  /** Where the text is kept until it is submitted or discarded. */
  storeKey: string;
  label: string;
  verb: string;
  submit(text: string): Promise<unknown>;
  onClose?(): void;
}

export function Editor({ storeKey, label, verb, submit, onClose }: EditorProps): ReactElement {
  const [text, setText] = useStored(storeKey, "");
  const { attempt, isBusy, error } = useAttempt();
  const close = (): void => {
    setText(null);
    onClose?.();
  };
  return (
    <form
      className="editor"
      onKeyDown={submitOnCtrlEnter}
      onSubmit={(event) => {
        event.preventDefault();
        attempt(() => submit(text).then(close));
      }}
    >
      <textarea
        id={storeKey}
        ref={takeFocus}
        aria-label={label}
        rows={3}
        value={text}
        onChange={(event) => setText(event.target.value)}
        // What has been written is never thrown away by one key.
        onKeyDown={(event) => event.key === "Escape" && (text.trim() === "" ? close() : event.currentTarget.blur())}
      />
      {error && <Problem error={error} />}
      <footer>
        <span className="clip grow muted">{label}</span>
        <Button onClick={close}>Discard</Button>
        <Button type="submit" tone="primary" title="Ctrl+Enter" disabled={text.trim() === ""} aria-busy={isBusy}>
          {verb}
        </Button>
      </footer>
    </form>
  );
}

function Byline({ author, time }: Reply): ReactElement {
  return (
    <>
      <b>{author === DEVELOPER ? "You" : printableLine(author.replace(/^agent:/, ""))}</b>
      {author.startsWith("agent:") && <span className="pill">agent</span>}
      <time dateTime={time}>{ageOf(time, Date.now())}</time>
    </>
  );
}

const STATE_WORDS = { open: "not sent yet", sent: "sent", resolved: "resolved", outdated: "outdated" };

/** `isApart` when its lines are not just above it. */
export function Thread({ id, comment, isApart }: { id: string; comment: Comment; isApart: boolean }): ReactElement {
  const { state, text, code, replies, line, endLine } = comment;
  const replyKey = `${id} reply ${comment.id}`;
  const [reply, setReply] = useStored<string | null>(replyKey, null);
  const [isUnfolded, setUnfolded] = useState(false);
  if (state === "resolved" && !isUnfolded) {
    return (
      <button type="button" className="card thread resolved" aria-expanded={false} onClick={() => setUnfolded(true)}>
        <span className="clip">Resolved: {printableLine(headline(text))}</span>
      </button>
    );
  }
  const beginReply = (): void => {
    focusEditor(replyKey);
    setReply("");
  };
  return (
    <article className="card thread" aria-label={`Comment on ${printableLine(locationOf(comment))}`}>
      <header>
        <Byline {...comment} />
        <span className={`pill ${state === "open" ? "warn" : ""}`}>{STATE_WORDS[state]}</span>
        <span className="clip grow muted">
          {isApart ? printableLine(locationOf(comment)) : line !== endLine && `lines ${line} to ${endLine}`}
        </span>
        {reply === null && (
          <Button tone="quiet" onClick={beginReply}>
            Reply
          </Button>
        )}
        {state !== "resolved" && (
          <Button tone="quiet" onClick={() => act("resolve", { id, comment: comment.id }).catch(toastError)}>
            Resolve
          </Button>
        )}
      </header>
      {isApart && code && <pre className="muted">{printable(code)}</pre>}
      <p className="text">{printable(text)}</p>
      {replies.map((each) => (
        <div className="reply" key={each.time + each.author}>
          <header>
            <Byline {...each} />
          </header>
          <p className="text">{printable(each.text)}</p>
        </div>
      ))}
      {reply !== null && (
        <Editor
          storeKey={replyKey}
          label="Your reply"
          verb="Reply"
          submit={(text) => act("reply", { id, comment: comment.id, text })}
        />
      )}
    </article>
  );
}

export function unresolvedInWords(comments: Comment[]): string[] {
  const count = comments.filter(({ state }) => state === "open" || state === "sent").length;
  return count === 0 ? [] : [`It has ${plural(count, "comment")} that you have not resolved.`];
}
