// gz-ia on a runner. The loader calls `serve`; `far attach <run>` and `far run <run>` carry out one run.

import { openContext } from "../api/open.ts";
import { toHarnessError } from "../base/model/error.ts";

const host = { env: process.env, openContext };

export async function serve(root: string, lines: AsyncIterableIterator<string>): Promise<void> {
  await (await import("../upkeep/runner-server/server.ts")).serve(root, lines, host);
  process.exit();
}

const [task, folder = ""] = process.argv.slice(2);
if (task === "attach" || task === "run") {
  import("../upkeep/runner-server/run.ts")
    .then((module) => (task === "attach" ? module.attach : module.carryOut)(folder, host))
    .then(process.exit, (error) => {
      process.stderr.write(`gz-ia: ${toHarnessError(error).message}\n`);
      process.exit(1);
    });
}
