import { refuse } from "../refusal.ts";
import type { Shell } from "../shell/state.ts";

/** Checks a subcommand that runs in the session's own repository. */
export type GitRule = (args: string[], shell: Shell) => void;

export const STASH_IS_SHARED = "The stash is shared with the developer and the other sessions.";

export function refuseWholeStash(): never {
  refuse(`You may not clear or rewrite the stash. ${STASH_IS_SHARED} Drop your own entries one at a time.`);
}
