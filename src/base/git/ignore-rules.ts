import { type Checkout, fromRaw, gitFields, rawInput, toRaw } from "./run.ts";

/** Those of the paths that the checkout's ignore rules cover. None may be in a submodule, and a folder must exist. */
export async function ignoredAmong(at: Checkout, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  // The ./ keeps a name that starts with a colon from being read as pathspec magic.
  const input = rawInput(paths.map((path) => toRaw(`./${path}`)));
  const ignored = await gitFields(at, ["check-ignore", "--no-index", "-z", "--stdin"], { input, expect: [1] });
  return ignored.map((path) => fromRaw(path).slice(2));
}

export interface Matches {
  /** Untracked folders that match as a whole. */
  folders: string[];
  /** Every untracked file that matches, in those folders too. A nested repository counts as one file. */
  files: string[];
  /** Those of the files that are nested repositories. */
  repositories: string[];
}

/** The untracked paths that match these patterns, in gitignore syntax. */
export async function untrackedMatches(at: Checkout, patterns: string[]): Promise<Matches> {
  const rules = patterns.map((pattern) => `--exclude=${pattern}`);
  const list = async (...flags: string[]): Promise<string[]> =>
    (await gitFields(at, ["ls-files", "-z", "--others", "--ignored", ...flags, ...rules])).map(fromRaw);
  const [collapsed, files] = await Promise.all([list("--directory"), list()]);
  return {
    folders: collapsed.filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1)),
    files: files.map((path) => path.replace(/\/$/, "")),
    repositories: files.filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1)),
  };
}
