import type { CommitSummary } from "../model/review.ts";
import { isObjectId } from "./answers.ts";
import { type Checkout, type GitOptions, git, gitFields, gitLines, noteAnswer, type RawPath, runGit } from "./run.ts";

/** For `rev-list`: every branch and tag outside sessions. */
export const DEVELOPERS_REFS = ["--exclude=harness/*", "--branches", "--tags", "--remotes"];

const OWN_IDENTITY = {
  GIT_AUTHOR_NAME: "gz-ia",
  GIT_AUTHOR_EMAIL: "gz-ia@localhost",
  GIT_COMMITTER_NAME: "gz-ia",
  GIT_COMMITTER_EMAIL: "gz-ia@localhost",
};

/** Needs no identity, and runs no hook or signer, so nothing in the user's set-up can stop work being saved. */
export async function commitTree(
  at: Checkout,
  tree: string,
  parents: string[],
  message: string,
  date?: string,
): Promise<string> {
  // During the merge of a tag, MERGE_HEAD names the tag.
  const parentFlags = [...new Set(parents)].flatMap((parent) => ["-p", `${parent}^{commit}`]);
  const commit = await git(
    at,
    ["-c", "i18n.commitEncoding=UTF-8", "commit-tree", "--no-gpg-sign", ...parentFlags, tree],
    {
      input: `${message}\n`,
      env: { ...OWN_IDENTITY, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date },
      about: [tree, ...parents],
      bySettings: "writes",
    },
  );
  if (isObjectId(tree)) noteAnswer(at, askForTree(commit), tree);
  return commit;
}

export const isOwnCommit = ({ email }: CommitDetails): boolean => email === OWN_IDENTITY.GIT_AUTHOR_EMAIL;

/** A commit made only to ask git a question. Its fixed date gives the same question the same object. */
export function scratchCommit(at: Checkout, tree: string, parents: string[]): Promise<string> {
  return commitTree(at, tree, parents, "gz-ia scratch", "@4000000000 +0000");
}

export async function emptyTree(at: Checkout): Promise<string> {
  return git(at, ["mktree"], { input: "" });
}

export async function isAncestor(at: Checkout, ancestor: string, commit: string): Promise<boolean> {
  if (ancestor === commit) return true;
  return (
    (await runGit(at, ["merge-base", "--is-ancestor", ancestor, commit], { expect: [1], about: [ancestor, commit] }))
      .status === 0
  );
}

export function mergeBases(at: Checkout, one: string, other: string): Promise<string[]> {
  if (one === other) return Promise.resolve([one]);
  return gitLines(at, ["merge-base", "--all", one, other], { expect: [1], about: [one, other] });
}

/** The newest commit that `branch` has ever been at, going by its reflog, and that `commit` builds on. */
export async function forkPointInReflog(at: Checkout, branch: string, commit: string): Promise<string | null> {
  // Answers by settings are kept only while the branch stays where it is, and so does its reflog.
  const options: GitOptions = { expect: [1], about: [commit], bySettings: "reads" };
  return (await git(at, ["merge-base", "--fork-point", branch, commit], options)) || null;
}

/** The fewest of these commits from which all the others can be reached. */
export function independentCommits(at: Checkout, commits: string[]): Promise<string[]> {
  const distinct = [...new Set(commits)];
  return distinct.length < 2 ? Promise.resolve(distinct) : gitLines(at, ["merge-base", "--independent", ...distinct]);
}

/** For `rev-list --stdin`, since there may be more commits than a command line holds. */
function range(tips: string[], known: string[]): GitOptions {
  return { input: [...tips, ...known.map((commit) => `^${commit}`), ""].join("\n"), about: [...tips, ...known] };
}

export async function countCommits(
  at: Checkout,
  tips: string[],
  known: string[],
  { merges = true } = {},
): Promise<number> {
  if (tips.every((tip) => known.includes(tip))) return 0;
  return Number(
    await git(at, ["rev-list", "--count", ...(merges ? [] : ["--no-merges"]), "--stdin"], range(tips, known)),
  );
}

export interface CommitDetails extends CommitSummary {
  tree: string;
  /** Separated by spaces. */
  parents: string;
  body: string;
  /** Subject and body, as written. */
  message: string;
  email: string;
}

export const parentsOf = ({ parents }: CommitDetails): string[] => parents.split(" ").filter(Boolean);

const FIELDS: Record<keyof CommitDetails, string> = {
  id: "%H",
  tree: "%T",
  parents: "%P",
  author: "%an",
  date: "%aI",
  subject: "%s",
  body: "%b",
  message: "%B",
  email: "%ae",
};

/** The commits that `tips` reach and `known` do not, oldest first. */
export async function listCommits(at: Checkout, tips: string[], known: string[], limit = -1): Promise<CommitDetails[]> {
  if (tips.every((tip) => known.includes(tip))) return [];
  const format = `--format=${Object.values(FIELDS).join("%x00")}%x00`;
  const flags = ["--no-commit-header", "--encoding=UTF-8", "--topo-order", "--reverse", `--max-count=${limit}`];
  const output = await git(at, ["rev-list", ...flags, format, "--stdin"], range(tips, known));
  const names = Object.keys(FIELDS);
  const values = output.split("\0");
  const commits: CommitDetails[] = [];
  for (let first = 0; first + names.length < values.length; first += names.length) {
    const entries = names.map((name, offset) => [name, values[first + offset]?.trim()]);
    commits.push(Object.fromEntries(entries));
  }
  return commits;
}

/** The first few commits after `known` that change a path, oldest first. */
export async function commitsChanging(at: Checkout, tip: string, known: string, path: string): Promise<string[]> {
  const args = ["--literal-pathspecs", "rev-list", "--reverse", tip, `^${known}`, "--", path];
  return (await gitLines(at, args)).slice(0, 10);
}

/** A commit whose job is to keep its parents reachable. There may be more of them than a command line holds. */
export function holdingCommit(at: Checkout, tree: string, parents: string[], message: string): Promise<string> {
  const signature = `${OWN_IDENTITY.GIT_AUTHOR_NAME} <${OWN_IDENTITY.GIT_AUTHOR_EMAIL}> ${Math.floor(Date.now() / 1000)} +0000`;
  const headers = [`tree ${tree}`, ...[...new Set(parents)].map((parent) => `parent ${parent}`)];
  const input = [...headers, `author ${signature}`, `committer ${signature}`, "", message, ""].join("\n");
  return git(at, ["hash-object", "-t", "commit", "-w", "--stdin"], { input });
}

/** A tree whose job is to keep these objects reachable. Their real names might be ones that `git fsck` refuses. */
export function holdingTree(at: Checkout, blobs: string[], trees: string[] = []): Promise<string> {
  const entries = new Set([
    ...blobs.map((blob) => `100644 blob ${blob}\t${blob}\n`),
    ...trees.map((tree) => `040000 tree ${tree}\t${tree}\n`),
  ]);
  return git(at, ["mktree"], { input: [...entries].join("") });
}

export function parentsOfCommit(at: Checkout, commit: string): Promise<string[]> {
  return gitLines(at, ["rev-parse", `${commit}^@`]);
}

export async function hasObject(at: Checkout, object: string): Promise<boolean> {
  return (await runGit(at, ["cat-file", "-e", object], { expect: [1] })).status === 0;
}

export async function readBlob(at: Checkout, blob: string): Promise<Buffer> {
  return (await runGit(at, ["cat-file", "blob", blob])).stdout;
}

/** Commits that these tips reach and that nothing in `known`, nor any branch or tag outside sessions, does. */
export async function countUnsavedCommits(at: Checkout, tips: string[], known: string[]): Promise<number> {
  if (tips.every((tip) => known.includes(tip))) return 0;
  const elsewhere = ["--not", ...known, ...DEVELOPERS_REFS];
  return Number(await git(at, ["rev-list", "--count", "--ignore-missing", ...tips, ...elsewhere, "--"]));
}

const askForTree = (commit: string): string[] => ["rev-parse", "--verify", `${commit}^{tree}`];

export function treeOf(at: Checkout, commit: string): Promise<string> {
  return git(at, askForTree(commit), { about: [commit] });
}

export function filesOf(at: Checkout, tree: string): Promise<RawPath[]> {
  return gitFields(at, ["ls-tree", "-r", "-z", "--name-only", "--full-tree", tree], { about: [tree] });
}
