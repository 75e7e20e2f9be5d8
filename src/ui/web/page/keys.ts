import { useEffect, useEffectEvent } from "react";

/** Every key, as the help lists them. */
export const KEY_GROUPS = {
  Move: {
    nextSession: [".", "Next session"],
    previousSession: [",", "Previous session"],
    nextFile: ["]", "Next file"],
    previousFile: ["[", "Previous file"],
    nextHunk: ["n", "Next hunk"],
    previousHunk: ["p", "Previous hunk"],
    nextLine: ["j", "Next line"],
    previousLine: ["k", "Previous line"],
    extendDown: ["J", "Select downward"],
    extendUp: ["K", "Select upward"],
    filter: ["/", "Filter the files"],
  },
  Review: {
    comment: ["c", "Comment on the selection or the file"],
    sendComments: ["S", "Send the comments"],
    viewed: ["v", "Mark as viewed, and go on"],
    fold: ["o", "Fold, unfold or load the file"],
    expand: ["e", "More context around the hunk"],
    choose: ["x", "Leave the file out, or take it"],
    dropHunk: ["d", "Drop the hunk"],
    dropFile: ["D", "Drop the file"],
    sinceLook: ["w", "Only what is new since your last look"],
    reload: ["r", "Show the latest snapshot"],
    integrate: ["g", "Integrate"],
  },
  Sessions: {
    start: ["t", "New task"],
    message: ["m", "Send a message"],
    sync: ["y", "Sync with your branch"],
    stop: ["X", "Stop"],
    delete: ["#", "Delete"],
    compare: ["=", "Compare with another attempt"],
    history: ["u", "History and undo"],
  },
  View: {
    activity: ["a", "Changes or activity"],
    split: ["s", "Split or unified"],
    tree: ["f", "Show or hide the file tree"],
    theme: ["T", "Light or dark"],
    help: ["?", "These keys"],
  },
} as const;

const { Move, Review, Sessions, View } = KEY_GROUPS;
export const KEYS = { ...Move, ...Review, ...Sessions, ...View };
export type Command = keyof typeof KEYS;

/** A command whose handler is false does not apply now. Keys rest while a field or a dialog has the keyboard. */
export function useKeys(handlers: Partial<Record<Command, (() => unknown) | false | null | undefined>>): void {
  const onKey = useEffectEvent((event: KeyboardEvent): void => {
    const isTyping = (event.target as Element).matches("textarea, select, input:not([type=checkbox])");
    // Some layouts need AltGr or Option to type a bracket.
    const isChord = event.metaKey || (event.ctrlKey && !event.altKey) || (event.altKey && /^\w$/.test(event.key));
    if (isTyping || isChord || document.querySelector("dialog[open]")) return;
    const handler = Object.entries(handlers).find(([command]) => KEYS[command as Command][0] === event.key)?.[1];
    if (!handler) return;
    event.preventDefault();
    handler();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKey(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}
