import type { Env } from "../base/model/session.ts";
import { type KindOfName, NAMES } from "./names.ts";
import { openContext } from "./open.ts";

/** For a front end that has only a folder. */
export async function listNames(kind: KindOfName, dir: string, env: Env): Promise<string[]> {
  return NAMES[kind](await openContext(dir, env, () => {}));
}
