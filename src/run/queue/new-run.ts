// The first run of a new session, whether it starts at once or from a list.

import type { Job } from "../../base/model/job.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import type { AgentOptions, RunOptions } from "../../base/model/start.ts";
import type { Context } from "../../core/context/context.ts";
import { currentFolder } from "../../core/context/start-folder.ts";
import { saveOrigin } from "../../core/store/publication.ts";
import { saveRules } from "../../core/store/rules.ts";
import { saveWholeTask } from "../../core/store/task.ts";
import type { SessionRequest } from "../../session/manage/create/plan.ts";
import { readAgentFolder, saveAgentFolder } from "../agents/agent-folder.ts";
import { planCommand, startFolder } from "../supervisor/command.ts";

export type RunRequest = SessionRequest & AgentOptions & { command?: string[] };

/** Refuses whatever cannot work, before a session is made or queued. */
export async function planRun(context: Context, options: AgentOptions | RunOptions): Promise<RunRequest> {
  if ("command" in options) return planCommand(context, options);
  return (await import("../agents/start.ts")).planAgent(context, options);
}

export function jobFor(context: Context, record: SessionRecord, request: RunRequest): Job {
  const { id } = record;
  const { command, prompt = null, interactive = false, timeoutMs } = request;
  if (!command) return { kind: "agent", id, agent: { prompt, interactive }, timeoutMs };
  return { kind: "command", id, command, folder: startFolder(context, record, request), main: true, timeoutMs };
}

/** Stores what a new session keeps for all of its runs. */
export function saveParticulars(context: Context, record: SessionRecord, request: RunRequest): void {
  const { layout } = context;
  const { id, parentId } = record;
  const { here = false } = request;
  saveOrigin(layout, id, request);
  saveRules(layout, id, request);
  if (record.provider === null) return;
  saveWholeTask(layout, record, request.prompt ?? null);
  if (!record.isWorktree) return;
  const folder = parentId !== null && !here ? readAgentFolder(layout, parentId).folder : currentFolder(context);
  saveAgentFolder(layout, id, { folder, here });
}
