import { fstatSync } from "node:fs";
import type { Env } from "../model/session.ts";
import { start } from "./spawn.ts";

/**
 * Ends this process when nobody reads its output any more, as after `| head`. For commands that change nothing. Node
 * learns of it only by writing, and there may be nothing to write for hours; GNU tail watches its pipe, and dies with it.
 */
export async function untilReaderGoes(env: Env, work: () => Promise<void>): Promise<void> {
  process.stdout.on("error", () => process.exit());
  if (!fstatSync(process.stdout.fd).isFIFO()) return work();
  const argv = ["tail", `--pid=${process.pid}`, "-f", "/dev/null"];
  const watcher = start({ argv, cwd: "/", env }, ["ignore", "inherit", "ignore"]);
  watcher.on("error", () => {}).on("exit", (_, signal) => signal === "SIGPIPE" && process.exit());
  try {
    await work();
  } finally {
    watcher.kill();
  }
}
