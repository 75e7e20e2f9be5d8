// A client cuts a long reply short, and the cursor at its end with it. So every reply is a page that fits them all.

import { createHash } from "node:crypto";
import { HarnessError } from "../base/model/error.ts";
import type { Review } from "../base/model/review.ts";
import { reviewHeading, reviewText } from "../base/model/review-text.ts";

/** Well under the 2,000 lines or 50 KiB at which opencode cuts, since some clients escape the text again. */
export const PAGE_BYTES = 20_000;
const PAGE_LINES = 1500;

export const json = (value: unknown): string => JSON.stringify(value, null, 2);

const fits = (text: string, bytes: number): boolean =>
  Buffer.byteLength(text) <= bytes && text.split("\n").length <= (PAGE_LINES * bytes) / PAGE_BYTES;

/** The greatest count, up to `most`, for which the rendered text fits. */
function mostThatFit(most: number, bytes: number, render: (count: number) => string): number {
  let [low, high] = [0, Math.min(most, bytes)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(render(middle), bytes)) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** A cursor names the document as well as the place, so that pages of two different documents are never joined. */
const nameOf = (document: string): string => createHash("sha256").update(document).digest("hex").slice(0, 8);

function placeOf(cursor: string | undefined, name: string, length: number): number {
  if (!cursor) return 0;
  const [, from, offset] = /^([0-9a-f]+):(\d+)$/.exec(cursor) ?? [];
  if (from === name && Number(offset) < length) return Number(offset);
  throw new HarnessError("usage", "This cursor is not from the session as it is now.", [
    "Call again without a cursor.",
  ]);
}

interface TextOptions {
  bytes?: number;
  /** How the text will stand in the reply, if not as it is. */
  render?: (text: string) => string;
  /** What changes whenever the document does, if not the document itself. */
  identity?: string;
}

/** The part of a document that starts at the cursor, and the cursor for the rest if there is any. */
export function partOf(
  document: string,
  cursor: string | undefined,
  options: TextOptions = {},
): { text: string; cursor?: string } {
  const { bytes = PAGE_BYTES, render = (text) => text, identity = document } = options;
  const name = nameOf(identity);
  const start = placeOf(cursor, name, document.length);
  const rest = document.slice(start);
  const full = rest.slice(
    0,
    mostThatFit(rest.length, bytes, (count) => render(rest.slice(0, count))),
  );
  if (full === rest) return { text: rest };
  // A line longer than a page is cut, but not between the halves of a character.
  const text = full.slice(0, full.lastIndexOf("\n") + 1) || full.replace(/[\ud800-\udbff]$/, "");
  return { text, cursor: `${name}:${start + text.length}` };
}

/** A place in the diff counts from the diff's start, so that it holds while comments come and go in the heading. */
export function pageOf(review: Review, cursor: string | undefined): string {
  const document = reviewText(review);
  const diff = document.slice(reviewHeading(review).length);
  const identity = review.snapshot + diff;
  const name = nameOf(identity);
  const isInDiff = cursor?.startsWith(`${name}:`);
  const part = isInDiff ? partOf(diff, cursor, { identity }) : partOf(document, cursor);
  if (!part.cursor) return part.text;
  const intoDiff = Number(part.cursor.split(":")[1]) - (isInDiff ? 0 : document.length - diff.length);
  return `${part.text}\n[More follows. Call again with cursor "${intoDiff < 0 ? part.cursor : `${name}:${intoDiff}`}".]`;
}

export function firstThatFit<Item>(items: Item[], bytes: number): Item[] {
  // Two levels deep, as in the most indented reply.
  return items.slice(
    0,
    mostThatFit(items.length, bytes, (count) => json([[items.slice(0, count)]])),
  );
}

/** A JSON reply with the list under `key`. The cursor is the next item's id, so it holds while the others change. */
export function listPage<Item>(
  key: string,
  items: Item[],
  idOf: (item: Item) => string,
  cursor: string | undefined,
): string {
  const start = cursor ? items.findIndex((item) => idOf(item) === cursor) : 0;
  if (start < 0)
    throw new HarnessError("usage", "This cursor is not from the list as it is now.", ["Call again without a cursor."]);
  const end = start + Math.max(1, firstThatFit(items.slice(start), PAGE_BYTES).length);
  const following = items[end];
  const more = following && { cursor: idOf(following), next: "More follow. Call again with this cursor." };
  return json({ [key]: items.slice(start, end), ...more });
}
