import { writeSync } from "node:fs";
import { sessionPathWithoutGit } from "../../api/quick-path.ts";
import { printableLine } from "../../base/model/text.ts";

/**
 * Scripts and prompts call `gz-ia path <id>` often, so the usual case loads no argument parser and no streams. False,
 * with nothing printed, leaves any other case to the ordinary command.
 */
export function printPathQuickly(handle: string): boolean {
  try {
    const path = sessionPathWithoutGit(process.cwd(), handle);
    return path !== null && printableLine(path) === path && writeSync(1, `${path}\n`) > 0;
  } catch {
    return false;
  }
}
