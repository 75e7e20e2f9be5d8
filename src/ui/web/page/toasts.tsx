import { XIcon } from "@primer/octicons-react";
import { type ReactElement, useSyncExternalStore } from "react";
import { mutate } from "swr";
import { printable } from "../../../base/model/text.ts";
import type { CallName, InputOf, ResultOf } from "../calls.ts";
import { type CallFailure, call } from "./client.ts";
import { Button, Problem } from "./controls.tsx";

const SHOWN_MS = 8000;

type Message = { text: string; undo?: () => void } | { warning: string } | { error: CallFailure };

let toasts: (Message & { id: number })[] = [];
let count = 0;
let redraw = (): void => {};

function dismiss(id: number): void {
  toasts = toasts.filter((other) => other.id !== id);
  redraw();
}

/** Good news replaces the last, and goes by itself. A warning or an error stays until it is dismissed. */
export function toast(message: Message): void {
  const id = ++count;
  toasts = [...toasts.filter((other) => !("text" in other && "text" in message)), { ...message, id }];
  redraw();
  if ("text" in message) setTimeout(() => dismiss(id), SHOWN_MS);
}

export const toastError = (error: CallFailure): void => toast({ error });

/** A call that changes something: its warnings are shown, and all that is polled is asked for again. */
export function act<Name extends CallName>(name: Name, input: InputOf<Name>): Promise<ResultOf<Name>> {
  return call(name, input, ({ message, hints = [] }) => toast({ warning: [message, ...hints].join("\n") })).finally(
    () => void mutate(() => true),
  );
}

/** Reports what was just done to a session, with a button that takes back that operation and no later one. */
export async function toastUndoable(text: string, id: string, kind: string, afterUndo?: () => void): Promise<void> {
  const operation = (await call("history", {})).find((done) => done.kind === kind && done.sessions.includes(id));
  const undo =
    operation &&
    ((): void =>
      void act("undo", { operation: operation.id }).then(() => {
        toast({ text: `Took back the ${operation.summary}.` });
        afterUndo?.();
      }, toastError));
  toast({ text, undo });
}

function subscribe(listener: () => void): () => void {
  redraw = listener;
  return () => {};
}

export function Toasts(): ReactElement {
  return (
    <div className="toasts" aria-live="polite">
      {useSyncExternalStore(subscribe, () => toasts).map((message) => (
        <div className={`toast ${"warning" in message ? "warned" : ""}`} key={message.id}>
          {"error" in message ? (
            <Problem error={message.error} />
          ) : (
            <p className="text">{printable("text" in message ? message.text : message.warning)}</p>
          )}
          {"undo" in message && message.undo && (
            <Button
              onClick={() => {
                dismiss(message.id);
                message.undo?.();
              }}
            >
              Undo
            </Button>
          )}
          <Button icon={XIcon} label="Dismiss" tone="quiet" onClick={() => dismiss(message.id)} />
        </div>
      ))}
    </div>
  );
}
