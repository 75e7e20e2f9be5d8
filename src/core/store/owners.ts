// A session that is queued or running names its owner: the process that has the environment it was handed in with.
// The owner holds a kernel lock, so any process can tell whether it is alive.

import { randomId, removeTree } from "../../base/system/files.ts";
import { isLocked, withLock } from "../../base/system/lock.ts";
import { type Layout, lockFile } from "./layout.ts";

const ownLock = (layout: Layout, owner: string): string => lockFile(layout, `owner-${owner}`);
const heirLock = (layout: Layout, owner: string): string => lockFile(layout, `owner-${owner}-heir`);

/** An heir is a process that takes over the owner's sessions. It locks before the owner lets go, hence this order. */
export const isOwnerAlive = (layout: Layout, owner: string): boolean =>
  isLocked(ownLock(layout, owner)) || isLocked(heirLock(layout, owner));

const holding = <T>(file: string, work: () => Promise<T>): Promise<T> =>
  withLock(file, () => work().finally(() => removeTree(file)));

/** This process can own sessions under a new name for as long as `work` takes. */
export function asOwner<T>(layout: Layout, work: (owner: string) => Promise<T>): Promise<T> {
  const owner = randomId() + randomId();
  return holding(ownLock(layout, owner), () => work(owner));
}

/** Takes over all the sessions of a living owner at once, with no record rewritten. */
export const asHeirOf = <T>(layout: Layout, owner: string, work: () => Promise<T>): Promise<T> =>
  holding(heirLock(layout, owner), work);
