// A comment's box lies in a list that is drawn anew as it scrolls or changes, and so can lose the keyboard unasked.
// What the developer types goes to that box until they leave it on purpose, and never to the commands.

import { append } from "./stored.ts";

/** The id of the box, which is also where its text is stored. */
let typingIn: string | null = null;

/** The ref of every such box. One that only scrolls back into view does not take the keyboard. */
export function takeFocus(box: HTMLTextAreaElement | null): void {
  if (box === null || box.id !== typingIn || box === document.activeElement) return;
  box.focus();
  box.setSelectionRange(box.value.length, box.value.length);
}

/** The box need not be drawn yet. */
export function beginTyping(id: string): void {
  typingIn = id;
  takeFocus(document.getElementById(id) as HTMLTextAreaElement | null);
}

/** Gives the keyboard back to the diff, unless the developer has gone on to something else. */
export function endTyping(id = typingIn): void {
  if (typingIn !== id && typingIn !== null) return;
  typingIn = null;
  if (document.activeElement?.matches("body, .thread *"))
    document.querySelector<HTMLElement>(".changes > .scroller")?.focus({ preventScroll: true });
}

/** Whether this key was meant for the box, which then gets it. */
export function catchStrayKey(event: KeyboardEvent): boolean {
  if (typingIn === null || (event.target as Element).id === typingIn) return false;
  const box = document.getElementById(typingIn) as HTMLTextAreaElement | null;
  if (event.key === "Escape") endTyping();
  else if (event.key.length > 1 || event.ctrlKey || event.metaKey) return true;
  else if (box) takeFocus(box);
  else {
    event.preventDefault();
    append(typingIn, event.key);
  }
  return true;
}

/** The scroller itself is what a drag of its scroll bar hits. */
export function noteMove({ target }: Event): void {
  const element = target as Element;
  if (!element.matches?.(".scroller")) typingIn = element.matches?.(".editor textarea") ? element.id : null;
}
