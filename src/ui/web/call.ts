import * as v from "valibot";
import type { Harness } from "../../base/model/harness.ts";
import type { ListNames } from "../../base/model/names.ts";
import type { Live } from "./live.ts";

/** What a call has to work with. The harness is its own, so that the notices go to whoever asked. */
export interface Means {
  listNames: ListNames;
  likelyLists(): string[];
  harness: Harness;
  live: Live;
}

export type Input<Entries extends v.ObjectEntries> = v.InferOutput<v.StrictObjectSchema<Entries, undefined>>;

export interface Call<Entries extends v.ObjectEntries, Result> {
  schema: v.StrictObjectSchema<Entries, undefined>;
  run(input: Input<Entries>, means: Means): Promise<Result>;
}

export function call<const Entries extends v.ObjectEntries, Result>(
  entries: Entries,
  run: Call<Entries, Result>["run"],
): Call<Entries, Result> {
  return { schema: v.strictObject(entries), run };
}

export const id = v.string();
export const text = v.string();
export const texts = v.array(v.string());
export const flag = v.optional(v.boolean());
export const line = v.pipe(v.number(), v.integer(), v.minValue(1));
