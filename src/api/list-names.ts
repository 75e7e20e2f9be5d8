import type { KindOfName } from "../base/model/names.ts";
import type { Env } from "../base/model/session.ts";
import { namesFor } from "./names.ts";
import { openContext } from "./open.ts";

/** For a front end that has only a folder. */
export async function listNames(kind: KindOfName, dir: string, env: Env): Promise<string[]> {
  return namesFor(await openContext(dir, env, () => {}))(kind);
}
