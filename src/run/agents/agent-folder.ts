import { join } from "node:path";
import * as v from "valibot";
import { writeJson } from "../../base/system/files.ts";
import { type Layout, stateFolder } from "../../core/store/layout.ts";
import { readStateFile } from "../../core/store/state-file.ts";

const AgentFolder = v.object({
  /** The folder that the developer was in. */
  folder: v.string(),
  /** The agent's process starts there. Clients find a conversation by its folder, so a resumed one does too. */
  here: v.boolean(),
});
export type AgentFolder = v.InferOutput<typeof AgentFolder>;

const agentFolderFile = (layout: Layout, id: string): string => join(stateFolder(layout, id), "folder.json");

export function saveAgentFolder(layout: Layout, id: string, value: AgentFolder): void {
  if (value.folder !== "") writeJson(agentFolderFile(layout, id), value);
}

export function readAgentFolder(layout: Layout, id: string): AgentFolder {
  return readStateFile(agentFolderFile(layout, id), AgentFolder) ?? { folder: "", here: false };
}
