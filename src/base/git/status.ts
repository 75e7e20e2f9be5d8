import { lstatSync } from "node:fs";
import { errnoOf } from "../model/error.ts";
import { type Checkout, fromRaw, gitFields, type RawPath, rawLocation, runGit } from "./run.ts";

/** Something in a work tree that git cannot take in. */
export interface LeftOut {
  path: string;
  /** Follows "because". */
  reason: string;
}

export interface IndexEntry {
  path: RawPath;
  mode: string;
  id: string;
}

export const pathsOf = (files: { path: RawPath }[]): RawPath[] => files.map(({ path }) => path);

/** Reads an entry as `ls-files --stage` prints it: `<mode> <id> <stage>`, a tab, and the path. */
export function parseEntry(line: string): IndexEntry {
  const tab = line.indexOf("\t");
  return { mode: line.slice(0, 6), id: line.slice(7, tab - 2), path: line.slice(tab + 1) as RawPath };
}

/** The entries whose mode starts so: "100" gives the plain files. */
export async function listIndex(at: Checkout, mode = ""): Promise<IndexEntry[]> {
  return (await gitFields(at, ["ls-files", "-z", "--stage"])).filter((line) => line.startsWith(mode)).map(parseEntry);
}

export interface Status {
  /** Null on a branch with no commits. */
  head: string | null;
  /** Tracked paths that differ from HEAD in the index or on disk. */
  changed: RawPath[];
  /** Those of them whose file differs from the index. */
  unstaged: RawPath[];
  unmerged: RawPath[];
  isIndexAtHead: boolean;
  /** The entries that differ from HEAD's, apart from deletions. */
  staged: IndexEntry[];
  /** The entries of plain files that git takes for edited, and whose mode is the same. */
  edited: IndexEntry[];
  /** Submodules that are checked out at another commit than the one in the index. */
  movedSubmodules: { path: RawPath; inIndex: string; isStaged: boolean }[];
  /** A name that ends in a slash is a repository of its own. */
  untracked: RawPath[];
  /** Files and folders that could not be looked at. Nothing in them is in `untracked`. */
  unreachable: LeftOut[];
  /** The whole answer, to tell later whether anything is different. */
  text: string;
}

/** How many fields come before the path in each kind of porcelain v2 line. */
const FIELDS_BEFORE_PATH: Record<string, number> = { "1": 8, u: 10, "?": 1 };

const TOO_LONG = "its path is too long";
const CLOSED = "it cannot be read";

/** Git only warns of a folder that it cannot open, and goes on as if it were empty. It cuts a long warning short. */
function unopenedFolders(stderr: string): LeftOut[] {
  return [...stderr.matchAll(/^warning: could not open directory '(.*?)(?:': ([^:\n]*))?$/gm)].map(
    ([, path = "", cause]) => ({ path, reason: cause === undefined || /too long/.test(cause) ? TOO_LONG : CLOSED }),
  );
}

function obstacleTo(location: Buffer): string | null {
  try {
    lstatSync(location, { throwIfNoEntry: false });
    return null;
  } catch (error) {
    return errnoOf(error) === "ENAMETOOLONG" ? TOO_LONG : CLOSED;
  }
}

/** Never looks inside a submodule or a nested repository, which would run git with that one's config. */
export async function readStatus(at: Checkout, untracked: "all" | "no" = "all"): Promise<Status> {
  const flags = ["--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--ignore-submodules=dirty"];
  const args = ["-c", "core.untrackedCache=keep", "status", ...flags, `--untracked-files=${untracked}`];
  const { stdout, stderr } = await runGit(at, args, { env: { LANGUAGE: "en" } });
  const lines = stdout.toString("latin1").split("\0");
  const status: Status = {
    head: null,
    changed: [],
    unstaged: [],
    unmerged: [],
    isIndexAtHead: true,
    staged: [],
    edited: [],
    unreachable: unopenedFolders(stderr),
    movedSubmodules: [],
    untracked: [],
    text: [...lines, stderr].join("\0"),
  };
  for (const line of lines) {
    status.head ??= line.match(/^# branch\.oid ([0-9a-f]+)$/)?.[1] ?? null;
    const kind = line.charAt(0);
    const skipped = FIELDS_BEFORE_PATH[kind];
    if (skipped === undefined) continue;
    const fields = line.split(" ");
    const path = fields.slice(skipped).join(" ") as RawPath;
    const obstacle = kind === "?" ? obstacleTo(rawLocation(at.workTree, path)) : null;
    if (obstacle === null) status[kind === "?" ? "untracked" : "changed"].push(path);
    else status.unreachable.push({ path: fromRaw(path), reason: obstacle });
    if (kind !== "?" && line[2] !== ".") status.isIndexAtHead = false;
    const entry = { path, mode: fields[4] ?? "", id: fields[7] ?? "" };
    if (kind === "1" && line[2] !== "." && line[2] !== "D") status.staged.push(entry);
    if (kind === "1" && line[3] === "M" && entry.mode.startsWith("100") && entry.mode === fields[5])
      status.edited.push(entry);
    if (kind === "u") status.unmerged.push(path);
    if (kind === "u" || (kind === "1" && line[3] !== ".")) status.unstaged.push(path);
    if (kind === "1" && line[3] === "M" && fields[2]?.startsWith("SC"))
      status.movedSubmodules.push({ path, inIndex: entry.id, isStaged: line[2] !== "." });
  }
  return status;
}

/** The `staged` of a status, found without looking at any file. */
export async function stagedEntries(at: Checkout, head: string): Promise<IndexEntry[]> {
  const fields = await gitFields(at, ["diff-index", "--cached", "-z", "--no-renames", "--diff-filter=AMT", head]);
  return fields.flatMap((field, position) => {
    const [, mode = "", , id = ""] = field.split(" ");
    return position % 2 === 0 ? { path: fields[position + 1] as RawPath, mode, id } : [];
  });
}

/** Ignored files, with a folder that is ignored whole given once and ending in a slash. */
export function ignoredPaths(at: Checkout): Promise<RawPath[]> {
  return gitFields(at, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
}
