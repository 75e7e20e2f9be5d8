import type { EventEmitter } from "node:events";
import type { Harness } from "../../base/model/harness.ts";

/** The other front ends that a command can start. `bin/cli.ts` supplies them, since no front end imports another. */
export interface FrontEnds {
  /** `notices` emits the harness's notices as "notice". */
  dashboard(harness: Harness, notices: EventEmitter): Promise<void>;
  mcp(dir: string): Promise<void>;
}
