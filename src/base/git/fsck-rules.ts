import { join } from "node:path";
import { makeFolder, randomId, removeTree, writeAtomically } from "../system/files.ts";
import { readPlainBytes } from "../system/untrusted-files.ts";
import { blobSizes } from "./blobs.ts";
import { readBlob } from "./commits.ts";
import { GITLINK_MODE } from "./diff.ts";
import { withoutGitLocation } from "./environment.ts";
import { type Checkout, fromRaw, git, type RawPath, rawLocation, runGit } from "./run.ts";
import type { IndexEntry } from "./status.ts";

// `git fsck` checks a tree even if no ref reaches it, so what it refuses must be found before any tree is written.

/** The names that Windows or macOS takes for each of git's own files. */
const ALIASES = {
  git: /^(\.git|git~1)[. ]*(:.*)?$/is,
  modules: /^(\.gitmodules|gitmod~[1-4]|(?=.{8}([. :]|$))(gi7eba|gi7eb|gi7e|gi7|gi|g|)~[1-9]\d*)[. ]*(:.*)?$/is,
  attributes: /^(\.gitattributes|gitatt~[1-4]|(?=.{8}([. :]|$))(gi7d29|gi7d2|gi7d|gi7|gi|g|)~[1-9]\d*)[. ]*(:.*)?$/is,
};
const IGNORED_BY_MACOS = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;
const LARGEST_RULE_FILE = 100 * 1024 * 1024;
const LONGEST_ATTRIBUTE_LINE = 2047;

const namesIn = (path: RawPath): string[] => fromRaw(path).replace(IGNORED_BY_MACOS, "").split(/[/\\]/);
const isRuleFile = (name: string): boolean => ALIASES.modules.test(name) || ALIASES.attributes.test(name);

/** Whether git has any rule for this path. For nearly all it has none. */
export function isSpecialPath(path: RawPath): boolean {
  return namesIn(path).some((name) => ALIASES.git.test(name) || isRuleFile(name));
}

/** Git's rules for submodules' names and URLs change between versions, so git itself is asked, in an empty repository. */
async function isSoundModulesFile(at: Checkout, content: Buffer): Promise<boolean> {
  const gitDir = join(at.gitDir, `gz-ia-fsck-${randomId()}`);
  const empty = { gitDir, workTree: gitDir, env: withoutGitLocation(at.env) };
  try {
    for (const folder of ["objects", "refs"]) makeFolder(join(gitDir, folder));
    writeAtomically(join(gitDir, "HEAD"), "ref: refs/heads/none\n");
    const blob = await git(empty, ["hash-object", "-w", "--stdin"], { input: content });
    await git(empty, ["mktree"], { input: `100644 blob ${blob}\t.gitmodules\n` });
    return (await runGit(empty, ["fsck", "--no-dangling"], { expect: [1, 2, 3, 128] })).status === 0;
  } finally {
    removeTree(gitDir);
  }
}

/** `content` gives null for anything but a plain file of a size that git accepts. */
async function isRefused(at: Checkout, path: RawPath, content: () => Promise<Buffer | null>): Promise<boolean> {
  const names = namesIn(path);
  const last = names.at(-1) ?? "";
  if (names.some((name) => ALIASES.git.test(name)) || names.slice(0, -1).some(isRuleFile)) return true;
  const bytes = await content();
  if (bytes === null) return true;
  const lines = ALIASES.attributes.test(last) ? bytes.toString("latin1").split("\n") : [];
  if (lines.some((line) => line.length > LONGEST_ATTRIBUTE_LINE)) return true;
  return ALIASES.modules.test(last) && !(await isSoundModulesFile(at, bytes));
}

/** Those of the work tree's files that no sound tree can hold. */
export async function refusedFiles(at: Checkout, paths: RawPath[]): Promise<RawPath[]> {
  const refused: RawPath[] = [];
  for (const path of paths.filter(isSpecialPath)) {
    const content = async (): Promise<Buffer | null> =>
      readPlainBytes(rawLocation(at.workTree, path), LARGEST_RULE_FILE);
    if (await isRefused(at, path, content)) refused.push(path);
  }
  return refused;
}

/** Those of the index's entries that no sound tree can hold: also any whose object is missing, or is no file's. */
export async function refusedEntries(at: Checkout, entries: IndexEntry[]): Promise<RawPath[]> {
  const ids = entries.map(({ id }) => id);
  const sizes = await blobSizes(at, ids);
  const refused: RawPath[] = [];
  for (const [position, { path, mode, id }] of entries.entries()) {
    const size = sizes[position] ?? null;
    const content = async (): Promise<Buffer | null> =>
      mode.startsWith("100") && Number(size) <= LARGEST_RULE_FILE ? readBlob(at, id) : null;
    const isWhole = mode === GITLINK_MODE ? /[^0]/.test(id) : size !== null;
    if (!isWhole || (isSpecialPath(path) && (await isRefused(at, path, content)))) refused.push(path);
  }
  return refused;
}
