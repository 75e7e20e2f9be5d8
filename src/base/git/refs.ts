import { join } from "node:path";
import { HarnessError, hint } from "../model/error.ts";
import { removeIfEmpty } from "../system/files.ts";
import { entriesUnder } from "../system/untrusted-files.ts";
import { treeOf } from "./commits.ts";
import { isGcNear, secureFromGc } from "./connectivity.ts";
import { headInFiles, mayHaveStash, refsInFiles } from "./ref-files.ts";
import { type Checkout, git, gitLines, runGit } from "./run.ts";

/** The object that a revision names, or null. */
export async function resolveRevision(at: Checkout, revision: string): Promise<string | null> {
  return (await git(at, ["rev-parse", "--quiet", "--verify", "--end-of-options", revision], { expect: [1] })) || null;
}

/** Null for whatever is not one commit: a range, `^main`, a tree, or `@{upstream}` where there is none. */
export async function commitNamed(at: Checkout, revision: string): Promise<string | null> {
  // In two steps, because after `:/text` a suffix would be part of the text.
  const object = await git(at, ["rev-parse", "--quiet", "--verify", "--end-of-options", revision], {
    expect: [1, 128],
  });
  return /^[0-9a-f]+$/.test(object) ? resolveRevision(at, `${object}^{commit}`) : null;
}

export interface Head {
  commit: string;
  tree: string;
  /** The full name of the branch, or null when detached. */
  ref: string | null;
}

/** Null on a branch with no commits. */
export async function readHead(at: Checkout): Promise<Head | null> {
  const found = headInFiles(at);
  const itsTree = found && (await treeOf(at, found.commit).catch(() => null));
  if (found && itsTree) return { ...found, tree: itsTree };
  const args = ["rev-parse", "HEAD^{commit}", "HEAD^{tree}", "--symbolic-full-name", "HEAD", "--"];
  const [commit, tree, ref] = await gitLines(at, args, { expect: [128] });
  if (commit && tree && ref) return { commit, tree, ref: ref === "HEAD" ? null : ref };
  // Fails in its turn if the trouble is anything but an unborn branch.
  await git(at, ["symbolic-ref", "HEAD"]);
  return null;
}

export async function isBranchName(at: Checkout, name: string): Promise<boolean> {
  if (name.startsWith("-") || name === "HEAD" || name === "@") return false;
  return (await runGit(at, ["check-ref-format", `refs/heads/${name}`], { expect: [1] })).status === 0;
}

/** Git keeps a branch as a file, so `a` and `a/b` cannot both exist. Gives a branch that rules out the missing `ref`. */
export async function clashingBranch(at: Checkout, ref: string): Promise<string | undefined> {
  const branches = [...(await listRefs(at, [ref.split("/", 3).join("/")])).keys()];
  return branches.find((other) => ref.startsWith(`${other}/`) || other.startsWith(`${ref}/`));
}

export function shortBranch(ref: string | null): string | null {
  return ref?.replace(/^refs\/heads\//, "") ?? null;
}

/** Full names and their objects. A pattern is a prefix that ends at a slash, or a glob. */
export async function listRefs(at: Checkout, patterns: string[]): Promise<Map<string, string>> {
  const lines = await gitLines(at, ["for-each-ref", "--format=%(refname) %(objectname)", ...patterns]);
  return new Map(lines.map((line) => line.split(" ") as [string, string]));
}

/** The refs whose names begin with this text, for a caller that expects few. */
export async function listRefsFrom(at: Checkout, beginning: string): Promise<Map<string, string>> {
  return refsInFiles(at, beginning) ?? listRefs(at, [`${beginning}*`, `${beginning}*/**`]);
}

export interface RefUpdate {
  ref: string;
  /** Null deletes. */
  to: string | null;
  /** What it must be now. Null: it must not exist. Left out: anything. */
  from?: string | null;
}

export const isOurRef = (ref: string): boolean => /^refs\/(gz-ia\/|heads\/harness\/[0-9a-f]{8}(-|$))/.test(ref);

/** All or nothing. A ref of ours is never left naming what `git gc` has taken, which would break the developer's git. */
export async function updateRefs(at: Checkout, updates: RefUpdate[], reason: string): Promise<void> {
  await writeRefs(at, updates, reason);
  const tips = updates.flatMap(({ ref, to }) => (to !== null && (at.untrusted || isOurRef(ref)) ? to : []));
  if (tips.length === 0 || !isGcNear(at) || (await secureFromGc(at, tips))) return;
  // Only what is known to have been there can be put back. A branch is never deleted on a guess.
  const known = updates.filter(
    ({ ref, to, from }) => from !== undefined || (to !== null && ref.startsWith("refs/gz-ia/")),
  );
  await writeRefs(
    at,
    known.map(({ ref, to, from }) => ({ ref, to: from ?? null, from: to })),
    `take back ${reason}`,
  );
  throw new HarnessError("git-failed", "Objects that gz-ia had just written are gone, as after `git gc --prune=now`.", [
    "No file was lost. Run the command again.",
    hint("If it fails again", ["gz-ia", "doctor", "--fix"]),
  ]);
}

async function writeRefs(at: Checkout, updates: RefUpdate[], reason: string): Promise<void> {
  if (updates.length === 0) return;
  const commands = updates.map(({ ref, to, from }) => {
    if (to === null) return `delete ${ref}\0${from ?? ""}\0`;
    return from === null ? `create ${ref}\0${to}\0` : `update ${ref}\0${to}\0${from ?? ""}\0`;
  });
  await git(at, ["update-ref", "-m", `gz-ia: ${reason}`, "-z", "--stdin"], { input: commands.join("") });
}

export async function deleteRefs(at: Checkout, patterns: string[]): Promise<void> {
  const refs = await listRefs(at, patterns);
  await updateRefs(
    at,
    [...refs].map(([ref, from]) => ({ ref, to: null, from })),
    "remove",
  );
}

/** Git leaves the folders of deleted refs, and of their logs, behind. */
export function removeEmptyRefFolders(commonDir: string, prefixes: string[]): void {
  for (const root of prefixes.flatMap((prefix) => [join(commonDir, prefix), join(commonDir, "logs", prefix)])) {
    for (const { path } of [...entriesUnder(root).reverse(), { path: root }]) removeIfEmpty(path);
  }
}

export interface NamedRef {
  name: string;
  object: string;
  /** Null for a tag of something other than a commit. */
  commit: string | null;
}

export async function listBranchesAndTags(at: Checkout): Promise<NamedRef[]> {
  const format = "--format=%(refname) %(objectname) %(objecttype) %(*objectname) %(*objecttype)";
  return (await gitLines(at, ["for-each-ref", format, "refs/heads", "refs/tags"])).map((line) => {
    const [name = "", object = "", type, target = "", targetType] = line.split(" ");
    return { name, object, commit: type === "commit" ? object : targetType === "commit" ? target : null };
  });
}

export interface ReflogEntry {
  commit: string;
  message: string;
}

/** Newest first. */
export async function readReflog(at: Checkout, ref: string): Promise<ReflogEntry[]> {
  const format = ["--no-show-signature", "--no-notes", "--encoding=UTF-8", "--format=%H %gs"];
  const lines = await gitLines(at, ["log", "--walk-reflogs", "--ignore-missing", ...format, ref, "--"]);
  return lines.map((line) => ({
    commit: line.slice(0, line.indexOf(" ")),
    message: line.slice(line.indexOf(" ") + 1),
  }));
}

export async function listStash(at: Checkout): Promise<ReflogEntry[]> {
  return mayHaveStash(at) ? readReflog(at, "refs/stash") : [];
}

export async function pointHeadAt(at: Checkout, ref: string): Promise<void> {
  await git(at, ["symbolic-ref", "HEAD", ref]);
}

export async function detachHeadAt(at: Checkout, commit: string, reason: string): Promise<void> {
  await git(at, ["update-ref", "-m", `gz-ia: ${reason}`, "--no-deref", "HEAD", commit]);
}

export interface RefCommit {
  ref: string;
  commit: string;
  tree: string;
  parents: string[];
  date: string;
  subject: string;
}

/** With `reaching`, only the refs that reach one of those commits. */
export async function listRefCommits(at: Checkout, prefix: string, reaching: string[] = []): Promise<RefCommit[]> {
  if (!prefix.includes("*") && refsInFiles(at, prefix)?.size === 0) return [];
  const format = ["refname", "objectname", "tree", "parent", "committerdate:iso-strict", "subject"].map(
    (field) => `%(${field})`,
  );
  const filters = reaching.map((commit) => `--contains=${commit}`);
  return (await gitLines(at, ["for-each-ref", `--format=${format.join("%00")}`, ...filters, prefix])).map((line) => {
    const [ref = "", commit = "", tree = "", parents = "", date = "", subject = ""] = line.split("\0");
    return { ref, commit, tree, parents: parents.split(" "), date, subject };
  });
}

/** The ref that a symbolic ref leads to, or null for an ordinary or missing one. */
export async function symbolicTarget(at: Checkout, ref: string): Promise<string | null> {
  return (await git(at, ["symbolic-ref", "--quiet", ref], { expect: [1] })) || null;
}

/** The branches and tags of the developer's, and of their remotes, apart from those that reach one of `without`. */
export async function listDevelopersRefs(at: Checkout, without: string[] = []): Promise<Map<string, string>> {
  const filters = without.map((commit) => `--no-contains=${commit}`);
  const refs = await listRefs(at, [...filters, "refs/heads", "refs/remotes", "refs/tags"]);
  return new Map([...refs].filter(([ref]) => !isOurRef(ref)));
}
