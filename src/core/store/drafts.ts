// A list of tasks is handed in whole or not at all. Its draft names its sessions until the last of them is on record.

import { join } from "node:path";
import * as v from "valibot";
import { listFolder } from "../../base/system/files.ts";
import type { Layout } from "./layout.ts";
import { stateFile } from "./state-file.ts";
import { sessionId } from "./step.ts";

/** Drafts are named after their owner, and lie apart for each checkout. */
const draftsFolder = ({ home, baseGitDir }: Layout): string =>
  join(home, "drafts", encodeURIComponent(baseGitDir || "main"));
const draftFile = stateFile((layout, owner) => join(draftsFolder(layout), owner), v.array(sessionId), {
  durably: true,
});

export const { save: beginDraft, remove: closeDraft } = draftFile;
export const readDraft = (layout: Layout, owner: string): string[] => draftFile.read(layout, owner) ?? [];
export const draftOwners = (layout: Layout): string[] =>
  listFolder(draftsFolder(layout)).filter((name) => /^[0-9a-f]+$/.test(name));
