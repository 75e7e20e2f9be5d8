import * as v from "valibot";
import type { Layout } from "./layout.ts";
import { inSession, stateFile } from "./state-file.ts";

const viewedFile = stateFile(inSession("viewed.json"), v.array(v.tuple([v.string(), v.string()])));

/** The version in which each path was marked as viewed. A damaged file marks none, which hides nothing. */
export const readViewed = (layout: Layout, id: string): Map<string, string> => new Map(viewedFile.read(layout, id));

export const writeViewed = (layout: Layout, id: string, viewed: Map<string, string>): void =>
  viewedFile.save(layout, id, [...viewed]);
