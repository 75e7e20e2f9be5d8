// A door is a small process in a session's network, through which gz-ia outside reaches the ports in there.

import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import type { Socket } from "node:net";
import { HarnessError } from "../../../base/model/error.ts";
import { reachesInternet } from "../../../base/model/network.ts";
import type { SessionRecord } from "../../../base/model/record.ts";
import { entryPoint } from "../../../base/system/entry-points.ts";
import { removeTree } from "../../../base/system/files.ts";
import { ended, start } from "../../../base/system/spawn.ts";
import type { Context } from "../../../core/context/context.ts";
import { sandboxFolder } from "../../../core/store/outside.ts";
import { ownPorts } from "../../direct.ts";
import type { Ports } from "../../runner.ts";
import { holdSessionNamespace } from "./namespace.ts";

/** The door keeps the network in being until it is closed, or this process ends. */
export async function openDoor({ layout, env }: Context, { id, network }: SessionRecord): Promise<Ports> {
  if (network === "host") return ownPorts;
  const scratch = mkdtempSync("/tmp/gz-ia-");
  const request = { sandbox: sandboxFolder(layout, id), wantsUplink: reachesInternet(network), scratch, env };
  const { enter, release } = await holdSessionNamespace(request).finally(() => removeTree(scratch));
  const argv = [...enter, ...entryPoint("sandbox-init")];
  const door = start({ argv, cwd: "/", env: { HOME: env.HOME } }, ["ignore", "ignore", "ignore", "ipc"], true);
  const exit = ended(door).catch(() => {});
  const waiting = new Map<unknown, (socket: Socket | null) => void>();
  const close = async (): Promise<void> => {
    door.kill("SIGKILL");
    await exit;
    release();
  };
  void exit.then(() => {
    for (const answer of waiting.values()) answer(null);
  });
  if ((await Promise.race([once(door, "message"), exit.then(() => null)])) === null) {
    await close();
    throw new HarnessError("no-sandbox", "The session's network cannot be entered.", ["See why: gz-ia doctor"]);
  }
  door.on("message", (call, socket) => waiting.get(call)?.((socket as Socket | undefined) ?? null));
  let calls = 0;
  return {
    async connect(port) {
      const call = ++calls;
      const answer = new Promise<Socket | null>((settle) => {
        waiting.set(call, settle);
        door.send({ call, port }, (error) => error && settle(null));
      });
      return answer.finally(() => waiting.delete(call));
    },
    close,
  };
}
