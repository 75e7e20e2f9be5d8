import * as v from "valibot";
import type { Layout } from "../../core/store/layout.ts";
import { inSession, stateFile } from "../../core/store/state-file.ts";

const AgentFolder = v.object({
  /** The folder that the developer was in. */
  folder: v.string(),
  /** The agent's process starts there. Clients find a conversation by its folder, so a resumed one does too. */
  here: v.boolean(),
});
export type AgentFolder = v.InferOutput<typeof AgentFolder>;

const agentFolderFile = stateFile(inSession("folder.json"), AgentFolder);

export function saveAgentFolder(layout: Layout, id: string, value: AgentFolder): void {
  if (value.folder !== "") agentFolderFile.save(layout, id, value);
}

export function readAgentFolder(layout: Layout, id: string): AgentFolder {
  return agentFolderFile.read(layout, id) ?? { folder: "", here: false };
}
