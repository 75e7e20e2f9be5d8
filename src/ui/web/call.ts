import * as v from "valibot";
import type { Harness } from "../../base/model/harness.ts";
import type { ProjectReader } from "../../base/model/web.ts";
import type { Live } from "./live.ts";

/** What a call has to work with. The harness is its own, so that the notices go to whoever asked. */
export interface Means extends ProjectReader {
  harness: Harness;
  live: Live;
  /** Of the session that the input names, or else empty. */
  title: string;
}

type Input<Entries extends v.ObjectEntries> = v.InferOutput<v.StrictObjectSchema<Entries, undefined>>;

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
