// A hook runs the project's scripts and tests, and which ones cannot be told from its text. So no hook of the
// developer's runs outside the sandbox while the files of a sandboxed session are in its checkout. A hook that judges
// those files runs in a temporary sandbox. One that judges a message runs before they arrive (`commit-plan.ts`).

import { treeOf } from "../../base/git/commits.ts";
import { readSettings } from "../../base/git/config.ts";
import type { TreeChange } from "../../base/git/diff.ts";
import { type HookScene, hookCommands, uploadLfsObjects } from "../../base/git/hooks.ts";
import { remoteUrls } from "../../base/git/remotes.ts";
import { HarnessError, hint, toHarnessError } from "../../base/model/error.ts";
import type { GetOptions } from "../../base/model/integration.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { listOf, printable } from "../../base/model/text.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import type { HookCheckout, HookOutcome } from "./hook-checkout.ts";
import { filterScriptsAmong, hookDefinitions, hooksFolderOf } from "./hook-files.ts";

/** The developer's hooks, as they apply to the work of some sessions. */
export interface Hooks {
  folder: string;
  /** Whether they must stay in a sandbox, and so out of the developer's checkout. */
  confined: boolean;
  has(event: string): boolean;
  /** Throws if a sandboxed session changes a filter's script, which git would run as soon as it wrote the files. */
  requireSafeFilters(session: SessionRecord, changes: TreeChange[]): Promise<void>;
  /** Runs an event's hooks in a temporary checkout, which is a sandbox if they are confined. */
  runApart(event: string, scene: HookScene, args?: string[], input?: string): Promise<HookOutcome>;
}

export interface HookRequest {
  sessions: SessionRecord[];
  /** The events that will be run apart. */
  events: string[];
  runHooks: GetOptions["runHooks"];
}

/** Throws unless a sandbox can be made here, or the developer lets the hooks run without one. */
async function canConfine(context: Context, sessions: SessionRecord[], request: HookRequest): Promise<boolean> {
  const planned = { id: sessions[0]?.id ?? "", provider: null, sandboxed: true, network: "none" } as const;
  const trouble = await runnerOf(planned).probe(context, planned).catch(toHarnessError);
  if (!trouble) return true;
  const names = listOf(sessions.map(handleOf));
  const warning = `Your hooks may run the code of ${names}, and this machine has no sandbox to run them in.`;
  if (typeof request.runHooks === "function" && (await request.runHooks(warning))) return false;
  throw new HarnessError("refused", `${warning}\n${trouble.message}`, [
    ...trouble.hints,
    hint("Or read the work", ["gz-ia", "read", ...sessions.map(handleOf)], "and run this again with --run-hooks"),
  ]);
}

/** The temporary checkout is made when the first hook needs it, and serves all that `work` runs. */
export async function withHooks<T>(
  context: Context,
  request: HookRequest,
  work: (hooks: Hooks) => Promise<T>,
): Promise<T> {
  const settings = await readSettings(requireRepository(context));
  const folder = await hooksFolderOf(context, settings);
  const has = (event: string): boolean => hookCommands(settings, folder, event).length > 0;
  const untrusted = request.runHooks === true ? [] : request.sessions.filter((one) => runnerOf(one).hasPrivateGit);
  const confined =
    untrusted.length > 0 && (!request.events.some(has) || (await canConfine(context, untrusted, request)));

  const requireSafeFilters: Hooks["requireSafeFilters"] = async (session, changes) => {
    if (!confined || !runnerOf(session).hasPrivateGit) return;
    const scripts = filterScriptsAmong(requireRepository(context), settings, changes);
    if (scripts.length === 0) return;
    const handle = handleOf(session);
    const warning = `Session ${handle} changes ${listOf(scripts)}, which your git filters would run outside the sandbox.`;
    if (typeof request.runHooks === "function" && (await request.runHooks(warning))) return;
    throw new HarnessError("refused", warning, [
      hint("Read the work", ["gz-ia", "read", handle], "and run this again with --run-hooks"),
    ]);
  };

  let opening: Promise<HookCheckout> | undefined;
  const runApart: Hooks["runApart"] = async (event, scene, args = [], input = "") => {
    if (!has(event)) return { ok: true, output: "", changed: [] };
    context.notify({ level: "info", message: `Running your ${event} hook${confined ? " in a sandbox" : ""}.` });
    opening ??= import("./hook-checkout.ts").then((m) =>
      m.openHookCheckout(context, folder, confined ? untrusted : []),
    );
    const outcome = await (await opening).run(hookCommands(settings, folder, event), scene, args, input);
    // With several sessions, only a failure's output is worth its lines.
    return outcome.ok && request.sessions.length > 1 ? { ...outcome, output: "" } : outcome;
  };
  try {
    return await work({ folder, confined, has, requireSafeFilters, runApart });
  } finally {
    await (await opening?.catch(() => undefined))?.close();
  }
}

export const OUTSIDE_HINT = "If the hook cannot work in a sandbox, read the diff and add --run-hooks.";

/** Runs `pre-push` on the files of the commit that is about to be pushed. Push with hooks off afterwards. */
export function runPrePush(
  context: Context,
  sessions: SessionRecord[],
  { remote, ref, from, to }: { remote: string; ref: string; from: string | null; to: string },
  runHooks: GetOptions["runHooks"],
): Promise<void> {
  return withHooks(context, { sessions, events: ["pre-push"], runHooks }, async (hooks) => {
    if (!hooks.has("pre-push")) return;
    const base = requireRepository(context);
    const [[url = remote], tree] = await Promise.all([remoteUrls(base, remote, "push"), treeOf(base, to)]);
    const update = `${to} ${to} ${ref} ${from ?? "0".repeat(to.length)}\n`;
    // A password in the URL is not for the session's code.
    const args = [remote, url.replace(/^(https?:\/\/)[^/]*@/, "$1")];
    const judged = await hooks.runApart("pre-push", { head: to, tree }, args, update);
    if (!judged.ok) {
      const message = `Your pre-push hook rejected the push, so nothing was pushed.\n${printable(judged.output)}`;
      const fix = "Put right what it reports, then run the command again.";
      throw new HarnessError("failed", message.trim(), [fix, ...(hooks.confined ? [OUTSIDE_HINT] : [])]);
    }
    // A temporary checkout has no login for the remote, so Git LFS is told to skip its upload there.
    if (!/\bgit[ -]lfs\b/.test(hookDefinitions(base, hooks.folder, ["pre-push"]))) return;
    const { ok, output } = await uploadLfsObjects(base, [remote, url], update);
    if (!ok) throw new HarnessError("failed", `Git LFS could not upload, so nothing was pushed.\n${printable(output)}`);
  });
}
