import { filesOf } from "../../base/git/commits.ts";
import { fromRaw } from "../../base/git/run.ts";
import type { Config } from "../../base/model/config.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { shellWord } from "../../base/model/text.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { runProjectCommand, SetupError } from "../../runners/project-command.ts";
import { planInstalls } from "../provision/install/plan.ts";

/**
 * Gives a check's checkout the dependencies that its own files name. Installing runs packages' scripts, so it happens
 * where the check will: in its sandbox, or on its runner. Gives the shell code that the check must start with.
 */
export async function installDependencies(
  context: Context,
  record: SessionRecord,
  config: Config,
  halt?: AbortSignal,
): Promise<string[]> {
  if (config.install === "" || record.baseCommit === null) return [];
  const tracked = (await filesOf(requireRepository(context), record.baseCommit)).map(fromRaw);
  const installs = planInstalls(tracked, { base: context.layout.base, own: record.path }, config.install);
  for (const { folder, commands, isOptional } of installs) {
    // Where nothing was copied, `setup` is how the project installs.
    if (isOptional && config.setup !== null) continue;
    for (const command of commands) {
      // Otherwise pnpm 12 asks the registry about packages that it has cached, and fails.
      const argv = command.map((word) =>
        word === "--prefer-offline" && record.network === "none" ? "--offline" : word,
      );
      const shown = config.install ?? argv.map(shellWord).join(" ");
      const failure = await runProjectCommand(context, record, "install", shown, config.setupTimeoutMs, halt, {
        argv,
        folder,
      });
      if (failure && !isOptional) throw new SetupError("failed", failure.message);
    }
  }
  return installs.flatMap(({ prelude }) => prelude ?? []);
}
