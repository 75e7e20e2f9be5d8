import { existsSync, statSync } from "node:fs";
import { fromRaw } from "../base/git/run.ts";
import { membersOf, type ProcessFamily, stopFamily } from "../base/system/stop.ts";
import type { Context } from "../core/context/context.ts";
import { listRuns, requestStop } from "../core/store/runs.ts";
import type { Runner } from "./runner.ts";

function familyOf({ layout }: Context, id: string): ProcessFamily {
  return {
    variable: "GZ_IA_SESSION",
    value: id,
    roots: listRuns(layout, id).flatMap(({ child }) => child ?? []),
    // A copy of a repository has the original's ids.
    isStranger: ({ variable }) => isAnotherFolder(fromRaw(variable("GZ_IA_BASE") ?? ""), layout.base),
  };
}

function isAnotherFolder(path: string, folder: string): boolean {
  return existsSync(path) && statSync(path).ino !== statSync(folder).ino;
}

/** For a runner whose processes are in this machine's process table. */
export const localProcesses: Pick<Runner, "isAlive" | "stop"> = {
  isAlive: async (context, id) => membersOf(familyOf(context, id)).length > 0,
  stop(context, id) {
    for (const { key } of listRuns(context.layout, id)) requestStop(context.layout, key);
    return stopFamily(familyOf(context, id));
  },
};
