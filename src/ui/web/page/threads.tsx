import { type ReactElement, useEffect, useRef, useState } from "react";
import { type Comment, DEVELOPER, locationOf, type Reply } from "../../../base/model/comment.ts";
import { headline, plural, printable, printableLine } from "../../../base/model/text.ts";
import { ageOf } from "../../../base/model/wording.ts";
import { Button, Dialog, Problem, submitOnCtrlEnter, useAttempt } from "./controls.tsx";
import { act } from "./jobs.ts";
import { useKeys } from "./keys.ts";
import { openDialog, showError } from "./state.ts";
import { store, stored, useStored } from "./stored.ts";
import { beginTyping, endTyping, takeFocus } from "./typing.ts";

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
    endTyping(storeKey);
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
        readOnly={isBusy}
        value={text}
        onChange={(event) => setText(event.target.value)}
        // What has been written is never thrown away by one key.
        onKeyDown={(event) => event.key === "Escape" && (text.trim() === "" ? close() : endTyping(storeKey))}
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

/** An editor is shown for as long as it has stored text, be it empty. */
function openEditor(key: string, text: string): void {
  beginTyping(key);
  store(key, stored(key) ?? text);
}

const editKeyOf = ({ id }: Comment, reply?: number): string => `edit ${id} ${reply}`;

/** The comment itself, or its reply with this index. */
function Post({ id, comment, reply }: { id: string; comment: Comment; reply?: number }): ReactElement {
  const { author, time, text } = reply === undefined ? comment : (comment.replies[reply] as Reply);
  const key = editKeyOf(comment, reply);
  const [edited] = useStored<string | null>(key, null);
  const change = (text: string | null): Promise<void> => act("editComment", { id, comment: comment.id, text, reply });
  const askToDelete = (): void =>
    openDialog(
      <Dialog title="Delete this for good?" submit={{ label: "Delete", danger: true, run: () => change(null) }}>
        <p className="text quote">{printable(text)}</p>
      </Dialog>,
    );
  return (
    <div className={reply === undefined ? "" : "reply"}>
      <header>
        <b>{author === DEVELOPER ? "You" : printableLine(author.replace(/^agent:/, ""))}</b>
        {author.startsWith("agent:") && <span className="pill">agent</span>}
        <time className="grow" dateTime={time}>
          {ageOf(time, Date.now())}
        </time>
        {author === DEVELOPER && edited === null && (
          <>
            <Button tone="quiet" onClick={() => openEditor(key, text)}>
              Edit
            </Button>
            <Button tone="quiet" onClick={askToDelete}>
              Delete
            </Button>
          </>
        )}
      </header>
      {edited === null ? (
        <p className="text">{printable(text)}</p>
      ) : (
        <Editor storeKey={key} label="Your words" verb="Save" submit={change} />
      )}
    </div>
  );
}

interface ThreadProps {
  id: string;
  comment: Comment;
  /** Its lines are not just above it. */
  isApart: boolean;
  /** The keys for comments act on this one. */
  isCurrent: boolean;
}

export function Thread({ id, comment, isApart, isCurrent }: ThreadProps): ReactElement {
  const { state, isUnsent, text, code, replies, line, endLine } = comment;
  const replyKey = `${id} reply ${comment.id}`;
  const [reply] = useStored<string | null>(replyKey, null);
  const [isUnfolded, setUnfolded] = useState(false);
  const article = useRef<HTMLElement>(null);
  useEffect(() => void (isCurrent && article.current?.scrollIntoView({ block: "nearest" })), [isCurrent]);

  const beginReply = (): void => openEditor(replyKey, "");
  const resolve = (): void => {
    endTyping();
    act("resolve", { id, comment: comment.id }).catch(showError);
  };
  const editLast = (): void => {
    const index = replies.findLastIndex(({ author }) => author === DEVELOPER);
    const own = replies[index] ?? comment;
    if (own.author === DEVELOPER) openEditor(editKeyOf(comment, index < 0 ? undefined : index), own.text);
  };
  useKeys(isCurrent && state !== "resolved" ? { reply: beginReply, resolve, edit: editLast } : {});

  if (state === "resolved" && !isUnfolded && reply === null) {
    return (
      <button type="button" className="card thread resolved" aria-expanded={false} onClick={() => setUnfolded(true)}>
        <span className="clip">Resolved: {printableLine(headline(text))}</span>
      </button>
    );
  }
  const location = printableLine(locationOf(comment));
  return (
    <article ref={article} className="card thread" aria-label={`Comment on ${location}`} aria-current={isCurrent}>
      {isApart && code && <pre className="muted">{printable(code)}</pre>}
      <Post id={id} comment={comment} />
      {replies.map((each, index) => (
        <Post key={each.time + each.author} id={id} comment={comment} reply={index} />
      ))}
      {reply !== null ? (
        <Editor
          storeKey={replyKey}
          label="Your reply"
          verb="Reply"
          submit={(text) => act("reply", { id, comment: comment.id, text })}
        />
      ) : (
        <footer>
          {isUnsent && <span className="pill warn">not sent yet</span>}
          {state !== "open" && <span className="pill">{state}</span>}
          <span className="clip grow muted">
            {isApart ? location : line !== endLine && `lines ${line} to ${endLine}`}
          </span>
          <Button tone="quiet" command="reply" onClick={beginReply}>
            Reply
          </Button>
          {state !== "resolved" && (
            <Button tone="quiet" command="resolve" onClick={resolve}>
              Resolve
            </Button>
          )}
        </footer>
      )}
    </article>
  );
}

export function unresolvedInWords(comments: Comment[]): string[] {
  const count = comments.filter(({ state, isUnsent }) => isUnsent || state === "sent").length;
  return count === 0 ? [] : [`It has ${plural(count, "comment")} that you have not resolved.`];
}
