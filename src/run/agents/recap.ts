import type { SessionEvent } from "../../base/model/event.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { appendEvent, readEvents } from "../../core/store/events.ts";
import type { Layout } from "../../core/store/layout.ts";
import { readWholeTask } from "../../core/store/task.ts";

/** A prompt may travel as one process argument, which Linux limits to 128 KiB. A check's feedback may be added. */
const RECAP_BYTES = 100_000;
const ENTRY_LENGTH = 4000;

function entryOf(event: SessionEvent): string[] {
  const quoted = (label: string, text: string): string[] => [
    `${label}:\n${(text.length > ENTRY_LENGTH ? `${text.slice(0, ENTRY_LENGTH)} [cut short]` : text).replace(/^/gm, "> ")}`,
  ];
  if (event.type === "message") return quoted("You said", event.text);
  if (event.type === "question") return quoted("You asked", event.text);
  if (event.type === "prompt") return quoted("You were told", event.text);
  if (event.type === "checked") return quoted("Your work was checked", event.failure ?? "It passed.");
  return [];
}

/** The task, what has happened since, and the new message. The oldest events are left out until it fits. */
export function recapOf(task: string | null, events: SessionEvent[], message: string): string {
  const ending = `# The new message\n\n${message}`;
  const room = Math.max(0, RECAP_BYTES - Buffer.byteLength(ending));
  const opening = task === null ? [] : [`# Your task\n\n${Buffer.from(task).subarray(0, room).toString()}`];
  const entries: string[] = [];
  let left = room - Buffer.byteLength(opening.join(""));
  for (const entry of events.flatMap(entryOf).reverse()) {
    left -= Buffer.byteLength(entry) + 2;
    if (left < 0) break;
    entries.unshift(entry);
  }
  const since =
    entries.length > 0 ? ["# What has happened since\n\nYour work so far is in this folder.", ...entries] : [];
  return opening.length + since.length === 0 ? message : [...opening, ...since, ending].join("\n\n");
}

export function recapFor(layout: Layout, { id, task }: SessionRecord, message: string): string {
  const { events } = readEvents(layout, id);
  const earlier = events.filter((event) => event.type !== "prompt" || event.text !== message);
  return recapOf(readWholeTask(layout, id) ?? task, earlier, message);
}

/** The prompt that gives a session's agent a further message. With no conversation to go on in, that must say it all. */
export function followUpPrompt(layout: Layout, record: SessionRecord, message: string): string {
  appendEvent(layout, record.id, { type: "prompt", text: message });
  return record.conversationId === null ? recapFor(layout, record, message) : message;
}
