import { applyChange } from "../../base/git/apply-change.ts";
import { isAncestor, scratchCommit } from "../../base/git/commits.ts";
import { pathChangesBetween, type TreeChange } from "../../base/git/diff.ts";
import { treeWith } from "../../base/git/index-file.ts";
import type { Checkout, RawPath } from "../../base/git/run.ts";
import type { Integration, SessionRecord } from "../../base/model/record.ts";
import { findLanding, type Landing } from "./landing.ts";
import { type Presence, presenceOf } from "./presence.ts";

// A get brings two things: what the session has changed since its last get, and any part of an earlier get that the
// branch has lost again, as after a reset or a revert. Only the record, ancestry and file content decide this. The
// reflog does not, since it expires.

/** A past get, and what the branch has of it. */
export interface Delivery extends Presence {
  integration: Integration;
  landing: Landing;
  /** Whether any of it counts as delivered. */
  stands: boolean;
}

export async function deliveryOf(
  base: Checkout,
  id: string,
  integration: Integration,
  target: string,
  known?: Landing,
): Promise<Delivery> {
  const landing = known ?? (await findLanding(base, id, integration, target));
  const presence = await presenceOf(base, integration, target, landing);
  return { integration, landing, ...presence, stands: landing.kind !== "given-up" && !presence.isAllMissing };
}

/** Edits that `--with-changes` or `setup` put in the session count as a get, once the developer commits them too. */
async function carriedIn(base: Checkout, { id, start }: SessionRecord, target: string): Promise<Delivery[]> {
  if (!start?.carried) return [];
  const { head, carried, tree } = start;
  const integration = { commit: carried, footing: head, from: head, onto: head, tree, conflicts: [], landed: null };
  const landing = await findLanding(base, id, integration, target);
  // Judged at that commit, not at the target: if the developer reverts their own edits later, no get brings them back.
  if (landing.kind === "landed") return [await deliveryOf(base, id, integration, landing.commit, landing)];
  const isUnmoved = await isAncestor(base, target, head);
  return [await deliveryOf(base, id, integration, target, { kind: isUnmoved ? "given-up" : "unknown" })];
}

/** Oldest first. */
export async function deliveriesOf(base: Checkout, record: SessionRecord, target: string): Promise<Delivery[]> {
  const deliveries = await carriedIn(base, record, target);
  for (const integration of record.undone)
    deliveries.push(await deliveryOf(base, record.id, integration, target, { kind: "given-up" }));
  for (const integration of record.integrations)
    deliveries.push(await deliveryOf(base, record.id, integration, target));
  return deliveries;
}

/** Whether the session's fork point has moved on since that get. Its history may then contain the get itself. */
async function hasMergedSince(base: Checkout, { footing }: Integration, forkPoint: string): Promise<boolean> {
  return !(await isAncestor(base, forkPoint, footing));
}

/** `forkPoint` with the changes of each get that still counts, apart from those that its history has already. */
async function withGets(base: Checkout, forkPoint: string, deliveries: Delivery[]): Promise<string> {
  const unknownToGit: Integration[] = [];
  for (const { integration, landing, stands } of deliveries.toReversed()) {
    if (landing.kind === "landed" && (await isAncestor(base, landing.commit, forkPoint))) break;
    if (stands) unknownToGit.unshift(integration);
  }
  let result = forkPoint;
  for (const integration of unknownToGit) {
    // What the session has merged in since is newer than the get.
    const winner = (await isAncestor(base, forkPoint, integration.commit)) ? "theirs" : "ours";
    result = await applyChange(base, result, { from: integration.from, to: integration.commit }, winner);
  }
  return result;
}

/**
 * A get's commit, without the lines that a later get of the same file replaced. The branch lacks those because the
 * session rewrote them, and not because the developer took them out, so they must not be offered again.
 */
async function withoutRewrittenLines(
  base: Checkout,
  { integration, landing, missing }: Delivery,
  later: Delivery[],
): Promise<string> {
  const undecided = new Set(missing);
  const superseded: TreeChange[] = [];
  for (const other of later.toReversed()) {
    const altered = new Set([...other.missing, ...other.reworked]);
    const intact = new Set(other.paths.filter((path) => undecided.has(path) && !altered.has(path)));
    if (!other.stands || intact.size === 0) continue;
    // Gets that were undone are listed first, whenever they were made.
    if (other.landing.kind === "landed" && (await isAncestor(base, other.landing.commit, integration.onto))) continue;
    const { kept } = await presenceOf(base, integration, other.integration.tree, landing);
    superseded.push(
      ...(await pathChangesBetween(base, integration.commit, kept)).filter(({ path }) => intact.has(path)),
    );
    for (const path of intact) undecided.delete(path);
  }
  if (superseded.length === 0) return integration.commit;
  return scratchCommit(base, await treeWith(base, integration.commit, superseded, "new"), [integration.commit]);
}

/** `forkPoint` with the work that has been delivered: where the diff and the merge of the next get start. */
export async function withDelivered(base: Checkout, forkPoint: string, deliveries: Delivery[]): Promise<string> {
  let result = await withGets(base, forkPoint, deliveries);
  for (const [index, delivery] of [...deliveries.entries()].reverse()) {
    const { integration, kept } = delivery;
    if (kept === integration.commit) continue;
    if (result === forkPoint && !(await hasMergedSince(base, integration, forkPoint))) continue;
    const current = await withoutRewrittenLines(base, delivery, deliveries.slice(index + 1));
    result = await applyChange(base, result, { from: integration.commit, to: current }, "ours");
    result = await applyChange(base, result, { from: current, to: kept }, "theirs");
  }
  return result;
}

/** `forkPoint` with none of the session's work, for `--again`. */
export async function withNothingDelivered(base: Checkout, forkPoint: string, record: SessionRecord): Promise<string> {
  let result = forkPoint;
  for (const integration of [...record.undone, ...record.integrations].toReversed()) {
    if (await hasMergedSince(base, integration, forkPoint))
      result = await applyChange(base, result, { from: integration.commit, to: integration.from }, "theirs");
  }
  return result;
}

/** Files that a get changed, according to the record, though the branch has neither those lines nor that get's commit. */
export function unconfirmedFiles(deliveries: Delivery[]): RawPath[] {
  const unconfirmed = new Set<RawPath>();
  for (const { landing, paths, reworked } of deliveries.filter(({ stands }) => stands)) {
    if (landing.kind === "landed") unconfirmed.clear();
    for (const path of paths) unconfirmed.delete(path);
    if (landing.kind === "unknown") for (const path of reworked) unconfirmed.add(path);
  }
  return [...unconfirmed];
}
