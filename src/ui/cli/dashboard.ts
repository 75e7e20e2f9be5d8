import { EventEmitter } from "node:events";
import { openHarness } from "../../api/open-harness.ts";
import type { FrontEnds } from "./front-ends.ts";

export async function openDashboard(dir: string | undefined, frontEnds: FrontEnds): Promise<void> {
  // Anything printed would scribble on it, so it is handed the notices to show itself.
  const notices = new EventEmitter();
  const harness = await openHarness({ dir, onNotice: (notice) => notices.emit("notice", notice) });
  await frontEnds.dashboard(harness, notices);
}
