import type { Env } from "../model/session.ts";
import { exists } from "./files.ts";
import { capture } from "./spawn.ts";

/** In bytes. Blocks that a clone shares with its source are counted all the same. */
export async function sizeOnDisk(paths: string[], env: Env): Promise<number> {
  const present = paths.filter(exists);
  if (present.length === 0) return 0;
  const { stdout } = await capture({ argv: ["du", "-skc", "--", ...present], cwd: "/", env });
  return Number.parseInt(stdout.toString().trim().split("\n").at(-1) ?? "", 10) * 1024;
}
