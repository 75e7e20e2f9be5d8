import { join } from "node:path";
import * as v from "valibot";
import { removeTree, writeJson } from "../../../base/system/files.ts";
import { readStateFile } from "../../../core/store/state-file.ts";
import type { PrivateGit } from "./directories.ts";

const TroubleSchema = v.object({
  message: v.string(),
  /** `entries`: all else crossed. `unsound`: the agent's directory is at fault. `passing`: something outside is. */
  kind: v.picklist(["entries", "unsound", "passing"]),
  /** While the directories' stamps are these, there is no new attempt before `retryAt`. */
  stamps: v.string(),
  retryAt: v.number(),
  isReported: v.boolean(),
});

/** Why the last exchange did not finish. It is kept so that it is reported once, and not met again by every command. */
export type Trouble = v.InferOutput<typeof TroubleSchema>;

const troubleFile = ({ folder }: PrivateGit): string => join(folder, "trouble.json");

export const readTrouble = (session: PrivateGit): Trouble | null => readStateFile(troubleFile(session), TroubleSchema);

export function writeTrouble(session: PrivateGit, trouble: Trouble | null): void {
  if (trouble === null) removeTree(troubleFile(session));
  else writeJson(troubleFile(session), trouble);
}
