// Resolves the conflicts that need no agent.

import { createHash } from "node:crypto";
import { dirname } from "node:path";
import { scratchCommit } from "../../base/git/commits.ts";
import { type MergeResult, withFilesOf } from "../../base/git/merge.ts";
import { fromRaw, type RawPath } from "../../base/git/run.ts";
import { LOCAL_RUNNER } from "../../base/model/runner.ts";
import { type Context, requireRepository, warnOf } from "../../core/context/context.ts";
import { runProjectCommand } from "../../runners/project-command.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { combineTexts, type Resolved, sidesOf, withTexts } from "../../session/changes/combine.ts";
import type { Place } from "../../session/check/place.ts";
import { withTemporarySession } from "../../session/manage/create/create.ts";
import { dependencyReader } from "../../session/provision/install/manifests.ts";
import { inspect } from "../../session/worktree/inspect.ts";
import { isKnownLockFile, type Relock, relockOf } from "./lock-files.ts";
import { keepNotes } from "./notes.ts";
import type { Rider } from "./riders.ts";

const KEPT_RELOCKS = 20;

/** The session whose work is merged in, with what is known of its lock files. */
type Merging = Pick<Rider, "record" | "notes" | "failedRelocks">;

/** Runs each lock file's tool where the sessions' code may run. Gives a commit of the files, or null if one failed. */
async function runTools(
  context: Context,
  tree: string,
  relocks: [RawPath, Relock][],
  place: Place,
): Promise<string | null> {
  const at = requireRepository(context);
  const { runner, network } = place;
  const request = { parent: null, on: LOCAL_RUNNER, runner, network, sandbox: runnerOf(place).confines };
  let output = "";
  const quiet: Context = {
    ...context,
    notify(notice) {
      if (notice.level === "output") output = `${output}\n${notice.message}`.slice(-2000);
    },
  };
  return withTemporarySession(
    quiet,
    { ...request, base: await scratchCommit(at, tree, []) },
    async ({ record, config }) => {
      for (const [path, { command: argv }] of relocks) {
        const folder = dirname(fromRaw(path)).replace(/^\.$/, "");
        const failure = await runProjectCommand(
          quiet,
          record,
          "install",
          argv.join(" "),
          config.setupTimeoutMs,
          undefined,
          { argv, folder },
        );
        if (failure === null) continue;
        warnOf(context, { message: `${fromRaw(path)} could not be written again. ${failure.message}${output}` });
        return null;
      }
      return scratchCommit(at, (await inspect(context, record)).snapshot.tree, []);
    },
    { skipsSetup: true },
  );
}

/** Remembers the result, which a tool may need the network and many seconds for. */
async function relock(
  context: Context,
  rider: Merging,
  merged: MergeResult,
  { tree, paths }: Resolved,
  place: Place,
): Promise<Resolved> {
  const at = requireRepository(context);
  const relocks: [RawPath, Relock][] = [];
  for (const path of merged.conflicts.filter(isKnownLockFile)) {
    const sides = await sidesOf(at, merged, path);
    if (sides) relocks.push([path, relockOf(path, sides)]);
  }
  if (relocks.length === 0) return { tree, paths };
  const { notes, record } = rider;
  const lockFiles = relocks.map(([path]) => path);
  const stages = merged.stages.filter((entry) => lockFiles.some((path) => entry.endsWith(`\t${path}`)));
  const key = createHash("sha256").update(stages.join()).digest("hex");
  let commit = notes.relocks.find((known) => known.key === key)?.commit ?? null;
  if (commit === null && !rider.failedRelocks.has(key)) {
    const drafts = relocks.flatMap(([path, { draft }]): [RawPath, string][] => (draft === null ? [] : [[path, draft]]));
    commit = await runTools(context, await withTexts(at, tree, drafts), relocks, place);
    if (commit === null) rider.failedRelocks.add(key);
    else {
      notes.relocks = [...notes.relocks, { key, commit }].slice(-KEPT_RELOCKS);
      await keepNotes(context, record.id, notes);
    }
  }
  if (commit === null) return { tree, paths };
  return { tree: await withFilesOf(at, tree, lockFiles, commit), paths: [...paths, ...lockFiles] };
}

export async function resolveByRule(
  context: Context,
  rider: Merging,
  merged: MergeResult,
  place: Place,
): Promise<Resolved> {
  const resolved = await combineTexts(requireRepository(context), merged);
  // A lock file follows from the manifests, so it must wait for whoever resolves those.
  const isManifestLeft = merged.conflicts.some((path) => !resolved.paths.includes(path) && dependencyReader(path));
  return isManifestLeft ? resolved : relock(context, rider, merged, resolved, place);
}
