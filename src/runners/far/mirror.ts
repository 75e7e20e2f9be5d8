// Keeps a session's worktree here in step with the one on its runner.

import { holdingCommit, holdingTree } from "../../base/git/commits.ts";
import { type Head, readHead, updateRefs } from "../../base/git/refs.ts";
import { sessionCheckout } from "../../base/git/repository.ts";
import { fromRaw } from "../../base/git/run.ts";
import {
  filesInTheWay,
  isSameState,
  joinStates,
  objectsOf,
  readState,
  stageBlobs,
  writeState,
} from "../../base/git/shared-state.ts";
import { takeSnapshot } from "../../base/git/snapshot.ts";
import { HarnessError, type Hint, hint } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import type { SharedState } from "../../base/model/runner.ts";
import { branchOf, branchRef, handleOf } from "../../base/model/session.ts";
import { listOf, printableLine } from "../../base/model/text.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { sessionRefs } from "../../core/store/layout.ts";
import { type Link, updateLink } from "../../core/store/links.ts";
import type { Far } from "./connection.ts";
import { receiveState, sendObjects } from "./transfer.ts";

/** Names the far worktree's files as they were last seen, for the developer to take any from. */
const farRef = (id: string): string => `${sessionRefs(id)}/far`;

/** Keeps states from `git gc`. Comes before the link that names them is saved. */
export async function pinStates(
  context: Context,
  id: string,
  theirs: SharedState,
  others: SharedState[],
): Promise<void> {
  const repository = requireRepository(context);
  const states = [theirs, ...others];
  const commits = states.flatMap(({ staged, files, head, merge }) => [head, staged, files, ...merge.heads]);
  const tree = await holdingTree(repository, states.flatMap(stageBlobs));
  const holder = await holdingCommit(repository, tree, commits, `gz-ia: what session ${id} shares with its runner`);
  const updates = [
    { ref: farRef(id), to: theirs.files },
    { ref: `${sessionRefs(id)}/shared`, to: holder },
  ];
  await updateRefs(repository, updates, "mirror");
}

function requireOnBranch(record: SessionRecord, head: Head | null): Head {
  if (head?.ref === branchRef(record.id)) return head;
  throw new HarnessError("conflict", `The mirror of ${handleOf(record)} is not on ${branchOf(record.id)}.`, [
    hint("Finish what you are doing there, then", ["git", "-C", record.path, "switch", branchOf(record.id)]),
  ]);
}

export async function readMirror(
  context: Context,
  record: SessionRecord,
  agreed: SharedState | null,
): Promise<SharedState> {
  const mirror = sessionCheckout(requireRepository(context), record);
  const snapshot = await takeSnapshot(mirror);
  return readState(mirror, { ...snapshot, head: requireOnBranch(record, snapshot.head) }, agreed);
}

/** Call under the link's lock. Fetches what the far worktree holds, changing no file here, and gives the link. */
export async function fetchTheirs(context: Context, far: Far, link: Link): Promise<Link> {
  const { id } = link.address;
  const { theirs: known } = link;
  const agreed = link.agreed ?? known;
  if (agreed === null) return link;
  const seen = await far.call("look", { id, agreed, known });
  if (seen && !isSameState(seen.state, known)) {
    await receiveState(context, far, seen, [agreed.head, agreed.files]);
    await pinStates(context, id, seen.state, [agreed]);
  }
  const change: Partial<Link> = seen
    ? { theirs: seen.state, otherWork: seen.otherWork.map(printableLine), unfinished: seen.unfinished }
    : { phase: "missing", unfinished: null };
  if (seen && link.phase === "missing") change.phase = "made";
  await updateLink(context.layout, id, change);
  return { ...link, ...change };
}

function clash(record: SessionRecord, what: string, files: string[], remedy: Hint[]): HarnessError {
  const message = `${what}, so neither side of ${handleOf(record)} is copied to the other: ${listOf(files)}`;
  return new HarnessError("conflict", message, remedy, files);
}

/** Call under the link's lock. Makes the write that the link names, which a killed process may have begun. */
export async function writeMirror(context: Context, record: SessionRecord, link: Link): Promise<Link> {
  if (link.receiving === null) return link;
  const mirror = sessionCheckout(requireRepository(context), record);
  const { from, to, theirs } = link.receiving;
  const { commit } = requireOnBranch(record, await readHead(mirror));
  // The far side could name any server in .lfsconfig, and nobody has reviewed that yet.
  const offline = { ...mirror, env: { ...mirror.env, GIT_LFS_SKIP_SMUDGE: "1" } };
  const isWhole = await writeState(offline, { ref: branchRef(record.id), head: commit }, from, to);
  // Commits that the mirror never got must not look as if they had been dropped here.
  const agreed = isWhole ? theirs : { ...(link.agreed ?? from), files: theirs.files };
  await updateLink(context.layout, record.id, { receiving: null, agreed });
  return { ...link, receiving: null, agreed };
}

/**
 * Call under the link's lock. Gives each end what the other has done, the far one only if there is `far`. Where both
 * have changed the same lines, it throws and changes neither. Gives false if a branch moved meanwhile, so that the
 * two must be joined again.
 */
export async function reconcile(
  context: Context,
  record: SessionRecord,
  link: Link,
  far: Far | null,
): Promise<boolean> {
  const { layout } = context;
  const { id, path } = record;
  const { theirs } = link;
  if (theirs === null) return true;
  const mirror = sessionCheckout(requireRepository(context), record);
  const ours = await readMirror(context, record, link.agreed);
  const agreed = link.agreed ?? ours;
  const joined = await joinStates(mirror, agreed, ours, theirs);
  if ("conflicts" in joined) {
    const files = joined.conflicts.map(fromRaw);
    throw clash(record, "The same lines were edited here and on the runner", files, [
      "Copy your edits somewhere, take the runner's version, and make them again:",
      hint("Take it", ["git", "-C", path, "--literal-pathspecs", "restore", "--source", farRef(id), "--", ...files]),
    ]);
  }
  if (!isSameState(joined, agreed)) await pinStates(context, id, theirs, [agreed, ours, joined]);
  if (!isSameState(joined, ours)) {
    const files = (await filesInTheWay(mirror, ours, joined)).map(fromRaw);
    if (files.length > 0)
      throw clash(record, "Files in the mirror are in the way", files, [`Move them out of ${path}.`]);
    const receiving = { from: ours, to: joined, theirs };
    await updateLink(layout, id, { receiving });
    const written = await writeMirror(context, record, { ...link, receiving });
    if (!isSameState(written.agreed, theirs)) return false;
  }
  if (isSameState(joined, theirs)) {
    await updateLink(layout, id, { agreed: theirs });
    return true;
  }
  if (far === null) return true;
  await sendObjects(context, far, objectsOf(joined), [theirs.files, theirs.head]);
  const files = await far.call("apply", { id, from: theirs, to: joined });
  if (files === "moved") return false;
  if (files.length > 0) {
    throw clash(record, "Files on the runner are in the way", files.map(printableLine), [
      `Take your change to them out of ${path}, or try again once its agent has ended.`,
    ]);
  }
  await updateLink(layout, id, { agreed: joined, theirs: joined });
  return true;
}
