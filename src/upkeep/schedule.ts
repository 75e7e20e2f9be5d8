import { utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { now, timestamp } from "../base/model/clock.ts";
import { DAY_MS } from "../base/model/duration.ts";
import { statOf } from "../base/system/files.ts";
import { startChore } from "../core/context/chores.ts";
import type { Context } from "../core/context/context.ts";

/** Starts the sweep in the background, at most once a day. The first day is counted from the first use. */
export function sweepIfDue(context: Context): void {
  const { layout, callerEnv } = context;
  const stamp = join(layout.home, `last-sweep${layout.baseGitDir && `-${encodeURIComponent(layout.baseGitDir)}`}`);
  const last = statOf(stamp);
  if (callerEnv.GZ_IA_SESSION || statOf(layout.home) === null || (last && now() - last.mtimeMs < DAY_MS)) return;
  writeFileSync(stamp, timestamp());
  utimesSync(stamp, new Date(now()), new Date(now()));
  if (last) startChore(context, "sweep");
}
