import { join } from "node:path";
import * as v from "valibot";
import { readText, writeJson } from "../../base/system/files.ts";
import { type Layout, stateFolder } from "./layout.ts";

const VIEWED = v.pipe(v.string(), v.parseJson(), v.array(v.tuple([v.string(), v.string()])));
const viewedFile = (layout: Layout, id: string): string => join(stateFolder(layout, id), "viewed.json");

/** The version in which each path was marked as viewed. A damaged file marks none, which hides nothing. */
export function readViewed(layout: Layout, id: string): Map<string, string> {
  const parsed = v.safeParse(VIEWED, readText(viewedFile(layout, id)));
  return new Map(parsed.success ? parsed.output : []);
}

export function writeViewed(layout: Layout, id: string, viewed: Map<string, string>): void {
  writeJson(viewedFile(layout, id), [...viewed]);
}
