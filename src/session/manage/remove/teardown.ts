import { sessionCheckout } from "../../../base/git/repository.ts";
import { HarnessError, hint, toHarnessError } from "../../../base/model/error.ts";
import type { SessionRecord } from "../../../base/model/record.ts";
import { loadConfig } from "../../../core/config/load.ts";
import { type Context, requireRepository, warnOf } from "../../../core/context/context.ts";
import { runnerOf } from "../../../runners/runner-of.ts";
import { isWorktreePresent } from "../../worktree/inspect.ts";

/** Says whether it ran. Its failure is told, and does not stop the removal, though Ctrl-C does. */
export async function tearDown(context: Context, record: SessionRecord): Promise<boolean> {
  const { values, untrusted } = await loadConfig(context.layout, context.env);
  if (values.teardown === null || !isWorktreePresent(sessionCheckout(requireRepository(context), record))) return false;
  if (untrusted.includes("teardown")) {
    warnOf(context, {
      message: "The project's teardown command was not run, as it is not approved.",
      hints: [hint("Approve it", ["gz-ia", "trust"])],
    });
    return false;
  }
  const { runProjectCommand } = await import("../../../runners/project-command.ts");
  const failure = await runProjectCommand(context, record, "teardown", values.teardown, values.setupTimeoutMs).catch(
    toHarnessError,
  );
  await runnerOf(record).stop(context, record.id);
  if (failure instanceof HarnessError && failure.code === "interrupted") throw failure;
  if (failure) warnOf(context, { message: failure.message });
  return true;
}
