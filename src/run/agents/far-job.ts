import { basename } from "node:path";
import type { Job } from "../../base/model/job.ts";
import { progressOf } from "../../base/model/lifecycle.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import type { RunResult } from "../../base/model/start.ts";
import { readText } from "../../base/system/files.ts";
import type { Context } from "../../core/context/context.ts";
import { readComments } from "../../core/store/comments.ts";
import { readRules } from "../../core/store/rules.ts";
import { superviseFarJob } from "../supervisor/follow-far.ts";
import type { Supervision } from "../supervisor/supervise.ts";
import { readAgentFolder } from "./agent-folder.ts";
import { findDefinition } from "./job.ts";

/** Gathers what the job needs from this machine, and has the session's runner run it. */
export async function runFarJob(
  context: Context,
  { id, agent, lifecycle }: SessionRecord,
  job: Job,
  setting: Pick<Supervision, "stdio" | "onStart"> & { background: boolean },
): Promise<RunResult> {
  const { layout } = context;
  const file = agent === null ? null : (await findDefinition(context, agent)).file;
  const work = {
    kind: "job",
    job,
    progress: progressOf(lifecycle),
    rules: readRules(layout, id),
    agentFolder: readAgentFolder(layout, id),
    definition: file === null ? null : { name: basename(file), text: readText(file) ?? "" },
    // One from a forge goes only once the developer has sent it, which this very job may be doing.
    comments: readComments(layout, id).flatMap(({ withheld, ...comment }) =>
      !withheld || (job.kind === "agent" && job.agent.prompt?.includes(comment.id)) ? comment : [],
    ),
    background: setting.background,
  } as const;
  const isChat = job.kind === "agent" && job.agent.interactive;
  return superviseFarJob(context, work, { ...setting, stdio: setting.stdio ?? (isChat ? "inherit" : "log") });
}
