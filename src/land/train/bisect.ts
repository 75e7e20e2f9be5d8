/** Every list of sessions is in the order in which they are merged. */
export interface Trial<Session> {
  /** Checks the branch with these sessions merged. `again` runs the check even if its verdict is known. */
  passes(group: Session[], again: boolean): Promise<boolean>;
  /** Whether `one` was started on the work of `other`, directly or not. */
  buildsOn(one: Session, other: Session): boolean;
}

export type Finding<Session> =
  | { kind: "all-pass" }
  | { kind: "branch-fails" }
  /** `failing` is the smallest group that was seen to fail. With no `partner`, the session fails on the branch alone. */
  | { kind: "breaks"; breaker: Session; partner: Session | null; failing: Session[] };

/** The least count from `low` to `high` that fails, given that `high` does. */
async function leastFailing(low: number, high: number, fails: (count: number) => Promise<boolean>): Promise<number> {
  if (low >= high) return high;
  const middle = Math.floor((low + high) / 2);
  return (await fails(middle)) ? leastFailing(low, middle, fails) : leastFailing(middle + 1, high, fails);
}

/**
 * Checks all the sessions together. If they fail, one search finds the first session that breaks those before it, and
 * a second finds the one that it breaks with. Nobody is blamed on one failure alone, since a test may be flaky.
 */
export async function findBreaker<Session>(all: Session[], trial: Trial<Session>): Promise<Finding<Session>> {
  const results = new Map<string, boolean>();
  const fails = async (group: Session[], again = false): Promise<boolean> => {
    const key = group.map((one) => all.indexOf(one)).join();
    if (again || !results.has(key)) results.set(key, await trial.passes(group, again));
    return results.get(key) === false;
  };

  while (await fails(all)) {
    const count = await leastFailing(1, all.length, (length) => fails(all.slice(0, length)));
    const [breaker, before] = [all[count - 1] as Session, all.slice(0, count - 1)];
    const withFirst = (length: number): Session[] => [
      ...before.filter((other, index) => index < length || trial.buildsOn(breaker, other)),
      breaker,
    ];
    const needed = await leastFailing(0, before.length, (length) => fails(withFirst(length)));
    const failing = withFirst(needed);

    const hasFailedTwice = failing.length < count;
    if (!hasFailedTwice && !(await fails(failing, true))) continue;
    if (count === 1 && (await fails([]))) return { kind: "branch-fails" };
    return { kind: "breaks", breaker, partner: before[needed - 1] ?? null, failing };
  }
  return { kind: "all-pass" };
}
