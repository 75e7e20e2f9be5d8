import type { ChangedFile, FileStatus } from "../model/review.ts";
import { ended, start } from "../system/spawn.ts";
import { type Checkout, fromRaw, type GitOptions, gitFailure, gitFields, gitLaunch, type RawPath } from "./run.ts";

export const GITLINK_MODE = "160000";
export const SYMLINK_MODE = "120000";

export interface TreeChange {
  path: RawPath;
  oldPath?: RawPath;
  status: FileStatus;
  oldMode: string;
  newMode: string;
  oldId: string;
  newId: string;
  additions: number;
  deletions: number;
  binary: boolean;
}

const STATUSES: Record<string, FileStatus> = { A: "added", D: "deleted", R: "renamed", T: "type-changed" };
const DIFF_TREE_WITH_MAGIC = ["diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"];
const DIFF_TREE = ["--literal-pathspecs", ...DIFF_TREE_WITH_MAGIC];

/** `--raw` entries come first, then one `--numstat` entry for each, in the same order. */
function parseChanges(fields: RawPath[]): TreeChange[] {
  const changes: TreeChange[] = [];
  let next = 0;
  const take = (): RawPath => fields[next++] ?? ("" as RawPath);
  while (fields[next]?.startsWith(":")) {
    const [oldMode = "", newMode = "", oldId = "", newId = "", letter = ""] = take().slice(1).split(" ");
    const status = STATUSES[letter.charAt(0)] ?? "modified";
    const names = status === "renamed" ? { oldPath: take(), path: take() } : { path: take() };
    changes.push({ ...names, status, oldMode, newMode, oldId, newId, additions: 0, deletions: 0, binary: false });
  }
  for (const change of changes) {
    const [added, deleted] = take().split("\t");
    if (change.oldPath !== undefined) next += 2;
    Object.assign(change, { additions: Number(added) || 0, deletions: Number(deleted) || 0, binary: added === "-" });
  }
  return changes;
}

/** Whether a file counts as text is up to its attributes. */
const byContent = (from: string, to: string): GitOptions => ({ about: [from, to], bySettings: "reads" });

/** With renames found and lines counted. */
export async function changesBetween(
  at: Checkout,
  from: string,
  to: string,
  paths: string[] = [],
): Promise<TreeChange[]> {
  if (from === to) return [];
  const args = [...DIFF_TREE, "-z", "-M", "--raw", "--numstat", from, to, "--", ...paths];
  return parseChanges(await gitFields(at, args, byContent(from, to)));
}

/** Reads no file contents: a rename is a deletion and an addition, and no lines are counted. */
export async function pathChangesBetween(at: Checkout, from: string, to: string): Promise<TreeChange[]> {
  if (from === to) return [];
  return parseChanges(
    await gitFields(at, [...DIFF_TREE, "-z", "--no-renames", "--raw", from, to], { about: [from, to] }),
  );
}

/** The files in which the number of lines that open a conflict differs. */
export function filesWithMarkerChanges(at: Checkout, from: string, to: string): Promise<RawPath[]> {
  const flags = ["-z", "--name-only", "--diff-filter=M", "--pickaxe-regex", "-S^<<<<<<< "];
  return gitFields(at, [...DIFF_TREE, ...flags, from, to], byContent(from, to));
}

export function renamesBetween(at: Checkout, from: string, to: string): Promise<TreeChange[]> {
  return gitFields(at, [...DIFF_TREE, "-z", "-M", "--diff-filter=R", "--raw", from, to]).then(parseChanges);
}

export function toChangedFile({ path, oldPath, status, additions, deletions, binary }: TreeChange): ChangedFile {
  return { path: fromRaw(path), status, additions, deletions, binary, ...(oldPath && { oldPath: fromRaw(oldPath) }) };
}

const DIFF_FORMATS = {
  applicable: ["--patch", "--binary"],
  readable: ["--patch"],
  decrypted: ["--patch", "--textconv"],
  stat: ["--stat"],
};

export async function* streamDiff(
  at: Checkout,
  from: string,
  to: string,
  format: keyof typeof DIFF_FORMATS,
  paths: string[] = [],
  without: string[] = [],
): AsyncGenerator<Buffer> {
  const pathspecs = [
    ...paths.map((path) => `:(literal)${path}`),
    ...without.map((path) => `:(exclude,literal)${path}`),
  ];
  const settings = ["-c", "core.quotePath=false", "-c", "diff.suppressBlankEmpty=false"];
  const args = [
    ...settings,
    ...DIFF_TREE_WITH_MAGIC,
    "-M",
    "--no-color",
    ...DIFF_FORMATS[format],
    from,
    to,
    "--",
    ...pathspecs,
  ];
  const child = start(gitLaunch(at, args), ["ignore", "pipe", "pipe"]);
  const exit = ended(child, "close");
  let stderr = "";
  child.stderr?.on("data", (chunk) => {
    stderr += chunk;
  });
  try {
    yield* child.stdout ?? [];
    const { status } = await exit;
    if (status !== 0) throw gitFailure(args, { status, stderr });
  } finally {
    child.kill();
  }
}
