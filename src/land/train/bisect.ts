/** Sessions are named by id, and every list of them is in the order in which they are merged. */
export interface Trial {
  /** Checks the branch with these sessions merged. `again` runs the check even if its verdict is known. */
  passes(ids: string[], again: boolean): Promise<boolean>;
  /** Whether `id` was started on the work of `other`, directly or not. */
  buildsOn(id: string, other: string): boolean;
}

export type Finding =
  | { kind: "all-pass" }
  | { kind: "branch-fails" }
  /** `failing` is the smallest group that was seen to fail. With no `partner`, the session fails on the branch alone. */
  | { kind: "breaks"; id: string; partner: string | null; failing: string[] };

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
export async function findBreaker(ids: string[], trial: Trial): Promise<Finding> {
  const results = new Map<string, boolean>();
  const fails = async (group: string[], again = false): Promise<boolean> => {
    if (again || !results.has(group.join())) results.set(group.join(), await trial.passes(group, again));
    return results.get(group.join()) === false;
  };

  while (await fails(ids)) {
    const count = await leastFailing(1, ids.length, (length) => fails(ids.slice(0, length)));
    const [id = "", before] = [ids[count - 1], ids.slice(0, count - 1)];
    const withFirst = (length: number): string[] => [
      ...before.filter((other, index) => index < length || trial.buildsOn(id, other)),
      id,
    ];
    const needed = await leastFailing(0, before.length, (length) => fails(withFirst(length)));
    const failing = withFirst(needed);

    const hasFailedTwice = failing.length < count;
    if (!hasFailedTwice && !(await fails(failing, true))) continue;
    if (count === 1 && (await fails([]))) return { kind: "branch-fails" };
    return { kind: "breaks", id, partner: before[needed - 1] ?? null, failing };
  }
  return { kind: "all-pass" };
}
