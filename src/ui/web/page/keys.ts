import { useEffectEvent, useLayoutEffect } from "react";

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
    nextComment: ["}", "Next comment"],
    previousComment: ["{", "Previous comment"],
    nextMatch: [">", "Next match"],
    previousMatch: ["<", "Previous match"],
  },
  Review: {
    comment: ["c", "Comment on the selection or the file"],
    reply: ["R", "Reply to the comment"],
    edit: ["E", "Edit what you wrote in it"],
    resolve: ["z", "Resolve it"],
    sendComments: ["S", "Send the comments"],
    viewed: ["v", "Mark as viewed, and go on"],
    fold: ["o", "Fold, unfold or load the file"],
    expand: ["e", "More context around the hunk"],
    choose: ["x", "Leave the file out, or take it"],
    dropHunk: ["d", "Drop the hunk"],
    dropFile: ["D", "Drop the file"],
    sinceLook: ["w", "Only what is new since your last look"],
    sinceComments: ["W", "Only what is new since your comments"],
    reload: ["r", "Show the latest snapshot"],
    integrate: ["g", "Integrate, or land the train"],
  },
  Sessions: {
    start: ["t", "New task"],
    inbox: ["i", "The inbox"],
    train: ["L", "The train"],
    check: ["C", "Run the check"],
    preview: ["V", "Preview the app"],
    publish: ["P", "Publish"],
    message: ["m", "Send a message"],
    sync: ["y", "Sync with your branch"],
    stop: ["X", "Stop"],
    delete: ["#", "Delete"],
    compare: ["=", "Compare with another attempt"],
    undo: ["U", "Undo the last thing done"],
    history: ["u", "History and undo"],
  },
  View: {
    search: ["F", "Search the diff (also Ctrl+F)"],
    filter: ["/", "Filter the files"],
    activity: ["a", "Changes or conversation"],
    split: ["s", "Split or unified"],
    tree: ["f", "Show or hide the file tree"],
    theme: ["T", "Light or dark"],
    help: ["?", "These keys"],
  },
} as const;

const { Move, Review, Sessions, View } = KEY_GROUPS;
export const KEYS = { ...Move, ...Review, ...Sessions, ...View };
export type Command = keyof typeof KEYS;

export function useWindowEvent<Type extends keyof WindowEventMap>(
  type: Type,
  handler: (event: WindowEventMap[Type]) => void,
): void {
  const handle = useEffectEvent(handler);
  useLayoutEffect(() => {
    const listener: typeof handler = (event) => handle(event);
    addEventListener(type, listener);
    return () => removeEventListener(type, listener);
  }, [type]);
}

/** A command whose handler is false does not apply now. Keys rest while a field or a dialog has the keyboard. */
export function useKeys(handlers: Partial<Record<Command, (() => unknown) | false | null | undefined>>): void {
  useWindowEvent("keydown", (event) => {
    const isTyping = (event.target as Element).matches("textarea, select, input:not([type=checkbox])");
    // Some layouts need AltGr or Option to type a bracket.
    const isChord = event.metaKey || (event.ctrlKey && !event.altKey) || (event.altKey && /^\w$/.test(event.key));
    const isFind = isChord && event.key === "f" && !event.altKey;
    if (((isTyping || isChord) && !isFind) || document.querySelector("dialog[open]")) return;
    const key = isFind ? KEYS.search[0] : event.key;
    const [command = "", handler] = Object.entries(handlers).find(([name]) => KEYS[name as Command][0] === key) ?? [];
    // A key that is held down only moves.
    if (!handler || (event.repeat && !(command in Move))) return;
    event.preventDefault();
    handler();
  });
}
