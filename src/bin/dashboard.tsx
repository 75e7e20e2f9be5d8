import type { EventEmitter } from "node:events";
import type { Notice } from "../base/model/event.ts";
import type { Harness } from "../base/model/harness.ts";
import { TerminalScreen } from "../ui/dashboard/terminal.tsx";

/** Runs the dashboard until the user leaves. `notices` emits the harness's notices as "notice", to be shown in it. */
export async function runDashboard(harness: Harness, notices?: EventEmitter): Promise<void> {
  const terminal = new TerminalScreen(harness);
  notices?.on("notice", (notice: Notice) => terminal.dashboard.notify(notice));
  await terminal.run();
}
