import type { Env } from "../model/session.ts";
import { URL_OPENER } from "./platform.ts";
import { findProgram, startDetached } from "./spawn.ts";

/** False if there is no program to open it with. */
export function openInBrowser(url: string, env: Env): boolean {
  const names = [env.BROWSER, URL_OPENER, "wslview"];
  const program = names.map((name) => name && findProgram(name, env)).find(Boolean);
  if (program) startDetached({ argv: [program, url], cwd: "/", env });
  return Boolean(program);
}
