import { type Checkout, fromRaw, gitFields } from "./run.ts";

/** The paths in the index, plain files apart from symbolic links. Submodules are left out. */
export async function trackedFilesAndLinks(at: Checkout): Promise<{ files: string[]; links: string[] }> {
  const entries = await gitFields(at, ["ls-files", "-z", "--stage"]);
  const withMode = (start: string): string[] =>
    entries
      .filter((entry) => entry.startsWith(start))
      .map((entry) => entry.slice(entry.indexOf("\t") + 1))
      .map(decoded);
  return { files: withMode("100"), links: withMode("120") };
}

/** Decoding every name of a large repository would take longer than git does to list them. */
const decoded = (path: string): string => (/[\x80-\xff]/.test(path) ? fromRaw(path) : path);
