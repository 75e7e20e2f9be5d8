import { stripVTControlCharacters } from "node:util";
import type { HookedResult } from "../../base/git/developer-commit.ts";
import { pathChangesBetween } from "../../base/git/diff.ts";
import { type HookScene, setSceneCommand } from "../../base/git/hooks.ts";
import { treeWith, writeTree } from "../../base/git/index-file.ts";
import { sessionCheckout } from "../../base/git/repository.ts";
import { fromRaw } from "../../base/git/run.ts";
import { HarnessError } from "../../base/model/error.ts";
import type { Notice } from "../../base/model/event.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { LOCAL_RUNNER } from "../../base/model/runner.ts";
import { randomId } from "../../base/system/files.ts";
import { throwIfInterrupted } from "../../base/system/signals.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { runProcess } from "../../runners/launch.ts";
import { strictestPlace } from "../../session/check/place.ts";
import { withTemporarySession } from "../../session/manage/create/create.ts";
import type { SessionPlan } from "../../session/manage/create/plan.ts";
import { hookFileChanges, hookLocations } from "./hook-files.ts";

export interface HookOutcome extends HookedResult {
  /** The files that the hook staged otherwise than it found them. */
  changed: string[];
}

/** A temporary session in which the developer's hooks run. */
export interface HookCheckout {
  run(commands: string[], scene: HookScene, args: string[], input: string): Promise<HookOutcome>;
  close(): Promise<void>;
}

const OUTPUT_LIMIT = 64 * 1024;

async function runHook(
  context: Context,
  record: SessionRecord,
  folder: string,
  ...[commands, scene, args, input]: Parameters<HookCheckout["run"]>
): Promise<HookOutcome> {
  const base = requireRepository(context);
  const runInside = async (argv: string[], input: string): Promise<HookedResult> => {
    let output = "";
    const notify = (notice: Notice): void => {
      if (notice.level === "output") output = `${output}${notice.message}\n`.slice(-OUTPUT_LIMIT);
      else context.notify(notice);
    };
    const needs = { readable: hookLocations(base, folder) };
    const { status } = await runProcess(
      { ...context, notify },
      record,
      { argv, input, needs, env: { GIT_EDITOR: ":", GIT_LFS_SKIP_PUSH: "1" } },
      { stdio: "notices", key: `${record.id}-${randomId()}`, endsOnSignal: true },
    );
    throwIfInterrupted("Interrupted, so your checkout is as it was.");
    return { ok: status === 0, output: stripVTControlCharacters(output).trim() };
  };
  // The sessions may have changed the files that say what the hooks do. The developer's versions judge them.
  const redefined = hookFileChanges(base, folder, await pathChangesBetween(base, record.baseCommit ?? "", scene.tree));
  const tree = await treeWith(base, scene.tree, redefined, "old");
  const set = await runInside(setSceneCommand({ ...scene, tree }), "");
  if (!set.ok)
    throw new HarnessError("git-failed", `The files could not be checked out for your hooks.\n${set.output}`);
  const results: HookedResult[] = [];
  for (const command of commands) results.push(await runInside(["sh", "-c", `${command} "$@"`, "sh", ...args], input));
  const staged = await writeTree(sessionCheckout(base, record)).catch(() => tree);
  return {
    ok: results.every(({ ok }) => ok),
    output: results.map(({ output }) => output).join("\n"),
    changed: (await pathChangesBetween(base, tree, staged)).map(({ path }) => fromRaw(path)),
  };
}

/**
 * Starts from the developer's own commit, so that `setup` and `post-checkout` run no session's code. It is a sandbox if
 * there are `untrusted` sessions, with no more network than any of them had.
 */
export function openHookCheckout(context: Context, folder: string, untrusted: SessionRecord[]): Promise<HookCheckout> {
  const { network } = strictestPlace(untrusted);
  const request = { parent: null, on: LOCAL_RUNNER, sandbox: untrusted.length > 0, network };
  return new Promise((resolve, reject) => {
    const use = ({ record }: SessionPlan): Promise<void> =>
      new Promise((release) =>
        resolve({
          run: (...hook) => runHook(context, record, folder, ...hook),
          close() {
            release();
            return removed;
          },
        }),
      );
    const removed = withTemporarySession(context, request, use, { needsServices: true });
    removed.catch(reject);
  });
}
