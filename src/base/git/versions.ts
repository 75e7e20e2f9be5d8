import { type Checkout, gitFields, type RawPath } from "./run.ts";

/** What one commit does to one file. An id of zeros stands for no file. */
export interface Version {
  path: RawPath;
  id: string;
  /** The file in each of the commit's parents. */
  oldIds: string[];
}

export const isNoFile = (id: string): boolean => /^0+$/.test(id);

/** The files that these commits change, in their order. A merge changes those that it has from none of its parents. */
export async function versionsIn(at: Checkout, commits: { id: string }[]): Promise<Version[]> {
  if (commits.length === 0) return [];
  const flags = ["--stdin", "-r", "-z", "-c", "--raw", "--root", "--no-commit-id", "--no-renames"];
  const input = commits.map(({ id }) => `${id}\n`).join("");
  const fields = await gitFields(at, ["diff-tree", ...flags, "--ignore-submodules=none"], { input });
  const versions: Version[] = [];
  for (let next = 0; next < fields.length; next += 2) {
    const ids = fields[next]?.match(/[0-9a-f]{40,}/g) ?? [];
    versions.push({ path: fields[next + 1] as RawPath, id: ids.at(-1) ?? "", oldIds: ids.slice(0, -1) });
  }
  return versions;
}
