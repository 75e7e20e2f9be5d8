// A list of tasks is handed in whole or not at all. Its draft names its sessions until the last of them is on record.

import { join } from "node:path";
import * as v from "valibot";
import { SESSION_ID } from "../../base/model/session.ts";
import { listFolder, removeTree, writeJsonDurably } from "../../base/system/files.ts";
import type { Layout } from "./layout.ts";
import { readStateFile } from "./state-file.ts";

const draftSchema = v.array(v.pipe(v.string(), v.regex(SESSION_ID)));

/** Drafts are named after their owner, and lie apart for each checkout. */
const draftsFolder = ({ home, baseGitDir }: Layout): string =>
  join(home, "drafts", encodeURIComponent(baseGitDir || "main"));
const draftFile = (layout: Layout, owner: string): string => join(draftsFolder(layout), owner);

export const beginDraft = (layout: Layout, owner: string, ids: string[]): void =>
  writeJsonDurably(draftFile(layout, owner), ids);
export const closeDraft = (layout: Layout, owner: string): void => removeTree(draftFile(layout, owner));
export const readDraft = (layout: Layout, owner: string): string[] =>
  readStateFile(draftFile(layout, owner), draftSchema) ?? [];
export const draftOwners = (layout: Layout): string[] =>
  listFolder(draftsFolder(layout)).filter((name) => /^[0-9a-f]+$/.test(name));
