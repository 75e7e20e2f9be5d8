// Runs before every tool call of an agent, so it loads almost nothing and leaves the thinking to the supervisor.
import { readFileSync, writeSync } from "node:fs";
import { askSupervisor } from "../base/system/channel.ts";
import { appendEventTo } from "../core/store/events.ts";

/** Well under the limit that the clients are given, because most of them allow a call whose hook timed out. */
const PATIENCE_MS = 20_000;
const DENY_STATUS = 2;

const [mode, eventsFile = "", what = "", reason = ""] = process.argv.slice(2);

function ask<T>(kind: string, payload: unknown): Promise<T> {
  const socket = process.env.GZ_IA_SOCKET;
  if (!socket) return Promise.reject(new Error("this process has no supervisor"));
  return new Promise((resolve, reject) => {
    // An event may take long: one of them makes a worktree.
    if (mode !== "event") setTimeout(() => reject(new Error("the supervisor did not answer in time")), PATIENCE_MS);
    askSupervisor<T>(socket, kind, payload).then(resolve, reject);
  });
}

async function recordGitRefusal(): Promise<void> {
  await ask("git-refusal", { what, reason }).catch(() =>
    appendEventTo(eventsFile, { type: "refused", layer: "git", what, reason }),
  );
}

async function forwardClientHook(): Promise<void> {
  const reply = await ask<object | string | null>("hook", JSON.parse(readFileSync(0, "utf8")));
  if (reply !== null) writeSync(1, typeof reply === "string" ? `${reply}\n` : JSON.stringify(reply));
}

(mode === "git-refusal" ? recordGitRefusal() : forwardClientHook()).then(
  () => process.exit(0),
  (error: Error) => {
    // Only the guard denies: from an end-of-turn hook, that status would tell the client to keep going.
    const [status, outcome] =
      mode === "guard" ? [DENY_STATUS, "could not check this call, so it is denied"] : [1, "failed"];
    if (mode !== "git-refusal") writeSync(2, `gz-ia ${outcome}: ${error.message}\n`);
    process.exit(status);
  },
);
