import { HarnessError } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { SESSION_ID } from "../../base/model/session.ts";
import { exists } from "../../base/system/files.ts";
import { ancestorProcesses } from "../../base/system/process-table.ts";
import { stateFolder } from "../store/layout.ts";
import { findRecord } from "../store/records.ts";
import { listRuns } from "../store/runs.ts";
import type { Context } from "./context.ts";

/** The id of the session whose process is calling. Its ancestors count too, since a variable is easily unset. */
export function callingSession({ callerEnv, layout }: Context): string | null {
  if (callerEnv.GZ_IA_SESSION) return callerEnv.GZ_IA_SESSION;
  const runs = listRuns(layout);
  for (const ancestor of ancestorProcesses()) {
    const run = runs.find(({ child }) => child?.pid === ancestor.pid && child.started === ancestor.started);
    const id = run?.id ?? ancestor.variable("GZ_IA_SESSION") ?? "";
    if (SESSION_ID.test(id) && exists(stateFolder(layout, id))) return id;
  }
  return null;
}

/** The calling session's record, when it is one of this repository's. */
export function callingRecord(context: Context): SessionRecord | null {
  const id = callingSession(context);
  return id !== null && SESSION_ID.test(id) ? (findRecord(context.layout, id)?.record ?? null) : null;
}

function humansOnly(what: string, caller: string): HarnessError {
  return new HarnessError(
    "humans-only",
    `${what} is for the developer, and this process belongs to session ${caller}.`,
    ["Commit your work and finish; the developer runs this from their own terminal."],
  );
}

export function requireHuman(context: Context, command: string): void {
  const caller = callingSession(context);
  if (caller !== null) throw humansOnly(`gz-ia ${command}`, caller);
}

/** A session may change itself and its descendants. */
export function requireMayChange(context: Context, record: SessionRecord): void {
  const caller = callingSession(context);
  if (caller === null) return;
  for (let link: SessionRecord | undefined = record; link; ) {
    if (link.id === caller || link.parentId === caller) return;
    link = link.parentId === null ? undefined : findRecord(context.layout, link.parentId)?.record;
  }
  throw humansOnly(`Changing session ${record.id}`, caller);
}
