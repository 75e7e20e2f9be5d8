// Runs in a session's network: as the bridge of one sandbox, or with no argument as a door.

import { closeSync, openSync, writeSync } from "node:fs";
import { connectToLoopback } from "../base/system/loopback.ts";
import { openBridge } from "../runners/bubblewrap/network/bridge.ts";

function serveAsBridge(settings: string): void {
  // These are meant for the agent, which needs its network while it winds down. The bridge ends with the sandbox.
  for (const signal of ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"]) process.on(signal, () => {});
  openBridge(JSON.parse(settings)).then(
    (port) => {
      writeSync(1, String(port));
      closeSync(1);
      // Takes the freed descriptor, which Node would mistake for its output if a connection got it.
      openSync("/dev/null", "w");
    },
    (error: Error) => {
      writeSync(2, `gz-ia: ${error.message}\n`);
      process.exit(1);
    },
  );
}

/** Hands each connected socket to the process that started it, and ends with that one. */
function serveAsDoor(): void {
  process.on("disconnect", () => process.exit());
  process.on("message", async ({ call, port }: { call: number; port: number }) => {
    process.send?.(call, (await connectToLoopback(port).catch(() => null)) ?? undefined);
  });
  process.send?.("ready");
}

if (process.argv[2] === undefined) serveAsDoor();
else serveAsBridge(process.argv[2]);
