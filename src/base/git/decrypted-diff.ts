import { buffer } from "node:stream/consumers";
import { changesBetween, streamDiff, type TreeChange } from "./diff.ts";
import { overridesIn, withOverrides } from "./environment.ts";
import { ENCRYPTING_DRIVER, hasFilterKeys } from "./filter-keys.ts";
import { type Checkout, fromRaw, gitFields, rawInput } from "./run.ts";

export interface ReadableChanges {
  changes: Promise<TreeChange[]>;
  /** Starts git only when it is read. */
  patch: AsyncIterable<Buffer>;
}

/** The encrypted ones, each with its diff driver. */
async function encryptedAmong(at: Checkout, changes: TreeChange[]): Promise<[TreeChange, string][]> {
  const binary = changes.filter((change) => change.binary);
  if (binary.length === 0) return [];
  const input = rawInput(binary.map(({ path }) => path));
  // Three fields a path: itself, the attribute and its value.
  const fields = await gitFields(at, ["check-attr", "-z", "--stdin", "diff"], { input });
  return binary
    .map((change, index): [TreeChange, string] => [change, fields[3 * index + 2] ?? ""])
    .filter(([, driver]) => ENCRYPTING_DRIVER.test(driver));
}

const namesOf = ({ path, oldPath }: TreeChange): string[] => (oldPath ? [oldPath, path] : [path]).map(fromRaw);

/** Git counts a file's lines before it decrypts them, so they are counted in the patch. */
function countedIn(patch: Buffer): Pick<TreeChange, "additions" | "deletions" | "binary"> {
  const [, ...hunks] = patch.toString("latin1").split(/^@@/m);
  const count = (mark: RegExp): number => hunks.join("@@").match(mark)?.length ?? 0;
  return { additions: count(/\n\+/g), deletions: count(/\n-/g), binary: false };
}

async function decryptedPatches(
  session: Checkout,
  from: string,
  to: string,
  changes: TreeChange[],
): Promise<Map<TreeChange, Buffer>> {
  const patches = new Map<TreeChange, Buffer>();
  for (const [change, driver] of await encryptedAmong(session, changes)) {
    // Git has run the smudge filter by then, and git-crypt's own converter prints nothing for a short file.
    const env = withOverrides(session.env, [...overridesIn(session.env), [`diff.${driver}.textconv`, "cat"]]);
    const patch = await buffer(streamDiff({ ...session, env }, from, to, "decrypted", namesOf(change)));
    // What is binary even now stays among the others, as does a name that is not UTF-8 and cannot be asked for.
    if (patch.length > 0 && !patch.includes(0)) patches.set(change, patch);
  }
  return patches;
}

/**
 * The changes as a reviewer should see them: encrypted files in plain text, after the others, where `session` has the
 * key. No other `textconv` is used, since one may leave out what the file holds.
 */
export async function readableChanges(
  base: Checkout,
  session: Checkout,
  from: string,
  to: string,
  paths: string[] = [],
): Promise<ReadableChanges> {
  const pending = changesBetween(base, from, to, paths);
  if (!hasFilterKeys(session.gitDir)) return { changes: pending, patch: streamDiff(base, from, to, "readable", paths) };
  const stored = await pending;
  const patches = await decryptedPatches(session, from, to, stored);
  async function* patch(): AsyncGenerator<Buffer> {
    yield* streamDiff(base, from, to, "readable", paths, [...patches.keys()].flatMap(namesOf));
    yield* patches.values();
  }
  const changes = stored.map((change) => {
    const decrypted = patches.get(change);
    return decrypted ? { ...change, ...countedIn(decrypted) } : change;
  });
  return { changes: Promise.resolve(changes), patch: patch() };
}
