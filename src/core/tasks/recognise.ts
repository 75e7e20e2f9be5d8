import { createHash } from "node:crypto";
import type { HandedIn } from "../store/lists.ts";
import type { Item } from "./item.ts";

const checksum = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 16);

export const marksOf = ({ wording, place }: Item): Pick<HandedIn, "wording" | "place"> => ({
  wording: checksum(wording),
  place: checksum(place),
});

/** Finds each item's entries from earlier days. Of two with the same wording, each gets its own, by where it stands. */
export function recognise(items: Item[], entries: HandedIn[]): Map<Item, HandedIn[]> {
  const unclaimed = new Map<string, Map<string, HandedIn[]>>();
  for (const entry of entries) {
    const tasks = unclaimed.get(entry.wording) ?? new Map<string, HandedIn[]>();
    unclaimed.set(entry.wording, tasks.set(entry.task, [...(tasks.get(entry.task) ?? []), entry]));
  }
  const found = new Map<Item, HandedIn[]>();
  for (const mayHaveMoved of [false, true]) {
    for (const item of items.filter((one) => !found.has(one))) {
      const { wording, place } = marksOf(item);
      const tasks = unclaimed.get(wording);
      const match = [...(tasks ?? [])].find(([, own]) => mayHaveMoved || own.at(-1)?.place === place);
      if (match === undefined) continue;
      tasks?.delete(match[0]);
      found.set(item, match[1]);
    }
  }
  return found;
}
