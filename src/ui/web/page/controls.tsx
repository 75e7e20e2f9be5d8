import { AlertIcon, type Icon, XIcon } from "@primer/octicons-react";
import { type ComponentProps, type KeyboardEvent, type ReactElement, type ReactNode, useState } from "react";
import { hintText } from "../../../base/model/error.ts";
import { listOf, printable } from "../../../base/model/text.ts";
import type { CallFailure } from "./client.ts";
import { type Command, KEYS, useKeys } from "./keys.ts";
import { closeDialog } from "./state.ts";

interface ButtonProps extends ComponentProps<"button"> {
  icon?: Icon;
  /** For a button that shows only its icon. */
  label?: string;
  command?: Command;
  tone?: "primary" | "danger" | "quiet";
}

export function Button(props: ButtonProps): ReactElement {
  const { icon: Glyph, label, command, tone, children, className = "", ...rest } = props;
  const [key, purpose] = command ? KEYS[command] : [];
  return (
    <button
      type="button"
      className={`button ${tone ?? ""} ${children ? "" : "bare"} ${className}`}
      aria-label={label}
      aria-keyshortcuts={key}
      title={key ? `${label ?? purpose} (${key})` : label}
      {...rest}
    >
      {Glyph && <Glyph />}
      {children && <span>{children}</span>}
    </button>
  );
}

/** A button that its command's key presses too, for as long as it is there and enabled. */
export function Action({ run, ...rest }: ButtonProps & { command: Command; run(): unknown }): ReactElement {
  useKeys({ [rest.command]: !rest.disabled && run });
  return <Button {...rest} onClick={run} />;
}

export function Size({ additions, deletions }: { additions: number; deletions: number }): ReactElement {
  return (
    <span className="size">
      <span className="good">+{additions.toLocaleString()}</span>{" "}
      <span className="bad">−{deletions.toLocaleString()}</span>
    </span>
  );
}

export function Problem({ error, children }: { error: CallFailure; children?: ReactNode }): ReactElement {
  return (
    <div className="callout bad" role="alert">
      <AlertIcon />
      <div>
        <p className="text">{printable(error.message)}</p>
        {error.files && <p className="mono">{printable(listOf(error.files))}</p>}
        {error.output && <pre>{printable(error.output)}</pre>}
        {error.advice?.map((next) => (
          <p className="muted" key={hintText(next)}>
            {printable(hintText(next))}
          </p>
        ))}
        {children}
      </div>
    </div>
  );
}

/** One for each text. */
export function Warning({ children }: { children: string | string[] }): ReactElement[] {
  return [children].flat().map((text) => (
    <div key={text} className="callout warn">
      <AlertIcon />
      <p className="text">{printable(text)}</p>
    </div>
  ));
}

/** Lines under a title that folds them away. */
export function Folded({ title, text, open }: { title: ReactNode; text: string; open?: boolean }): ReactElement {
  return (
    <details open={open}>
      <summary>{title}</summary>
      <pre>{printable(text)}</pre>
    </details>
  );
}

export function Empty(props: { icon: Icon; title: string; children?: ReactNode }): ReactElement {
  const { icon: Glyph, title, children } = props;
  return (
    <div className="empty">
      <Glyph size={32} />
      <h2 className="empty-title">{title}</h2>
      {children}
    </div>
  );
}

function takeKeyboard(element: HTMLElement | null): void {
  if (!document.querySelector("dialog[open]")) element?.focus();
}

/** A screen that scrolls as a whole, also by the keys. */
export function Sheet({ label, children }: { label: string; children: ReactNode }): ReactElement {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls with the arrow keys
    <section className="scroller" ref={takeKeyboard} tabIndex={0} aria-label={label}>
      <div className="sheet">{children}</div>
    </section>
  );
}

/** Stands in for what has not come, until it does or fails. */
export function Loading({ what, error }: { what: string; error?: CallFailure }): ReactElement {
  if (error) return <Problem error={error} />;
  return (
    <div className="empty loading" role="status">
      <span className="spinner" />
      <p>{what}…</p>
    </div>
  );
}

export function submitOnCtrlEnter(event: KeyboardEvent<HTMLFormElement>): void {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  const submit = event.currentTarget.querySelector<HTMLButtonElement>("[type=submit]");
  submit?.click();
}

/** Runs one piece of work at a time, and keeps its failure to show. */
export function useAttempt() {
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<CallFailure | null>(null);
  const attempt = (work: () => Promise<unknown>): void => {
    if (isBusy) return;
    setBusy(true);
    setError(null);
    work()
      .catch(setError)
      .finally(() => setBusy(false));
  };
  return { attempt, isBusy, error };
}

interface DialogProps {
  title: string;
  children: ReactNode;
  wide?: boolean;
  submit?: {
    label: string;
    danger?: boolean;
    disabled?: boolean;
    /** The dialog closes when this ends, unless it fails or gives "stay". */
    run(): Promise<unknown>;
  };
}

function showModal(dialog: HTMLDialogElement | null): (() => void) | undefined {
  dialog?.showModal();
  dialog?.querySelector<HTMLElement>("[data-first], [type=submit]:enabled")?.focus();
  return () => dialog?.close();
}

export function Dialog({ title, children, wide, submit }: DialogProps): ReactElement {
  const { attempt, isBusy, error } = useAttempt();
  return (
    <dialog
      ref={showModal}
      className={wide ? "wide" : ""}
      aria-label={title}
      // Closing it halfway would hide how the work ended.
      onCancel={(event) => (isBusy ? event.preventDefault() : closeDialog())}
    >
      <form
        onKeyDown={submitOnCtrlEnter}
        onSubmit={(event) => {
          event.preventDefault();
          attempt(async () => (await submit?.run()) === "stay" || closeDialog());
        }}
      >
        <header>
          <h2>{title}</h2>
          <Button icon={XIcon} label="Close" tone="quiet" disabled={isBusy} onClick={closeDialog} />
        </header>
        <div className="dialog-body">
          {children}
          {error && <Problem error={error} />}
        </div>
        {submit && (
          <footer>
            {isBusy && <span className="spinner" role="status" aria-label="Working" />}
            <Button disabled={isBusy} onClick={closeDialog}>
              Cancel
            </Button>
            <Button
              type="submit"
              tone={submit.danger ? "danger" : "primary"}
              disabled={submit.disabled}
              aria-busy={isBusy}
            >
              {submit.label}
            </Button>
          </footer>
        )}
      </form>
    </dialog>
  );
}

interface FieldProps {
  label: string;
  value: string;
  onChange(value: string): void;
}

/** With `rows`, for several lines. */
export function Field(
  props: FieldProps & { rows?: number; placeholder?: string; list?: string; isFirst?: boolean },
): ReactElement {
  const { label, onChange, isFirst, ...rest } = props;
  const Box = rest.rows ? "textarea" : "input";
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the box is one
    <label>
      {label}
      <Box {...rest} aria-label={label} data-first={isFirst} onChange={(event) => onChange(event.target.value)} />
    </label>
  );
}

/** The empty value leaves it to the config. */
export function Choice(props: FieldProps & { options: readonly string[]; byDefault?: string | null }): ReactElement {
  return (
    <label>
      {props.label}
      <select aria-label={props.label} value={props.value} onChange={(event) => props.onChange(event.target.value)}>
        <option value="">{props.byDefault ? `${props.byDefault}, as configured` : "default"}</option>
        {props.options.map((option) => (
          <option key={option}>{option}</option>
        ))}
      </select>
    </label>
  );
}

export function Tick(props: { checked: boolean; onChange(checked: boolean): void; children: ReactNode }): ReactElement {
  return (
    <label className="tick">
      <input type="checkbox" checked={props.checked} onChange={(event) => props.onChange(event.target.checked)} />
      <span>{props.children}</span>
    </label>
  );
}
