import { SYMLINK_MODE } from "./diff.ts";
import { type Checkout, gitFields, gitLines, type RawPath, runGit } from "./run.ts";

const BYTE_LIMIT = 4 * 1024 * 1024;

/** The text of each blob, as stored and without a byte-order mark. Those missing or over 4 MB are left out. */
export async function readBlobs(at: Checkout, ids: string[]): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  if (ids.length === 0) return texts;
  const found = await gitLines(at, ["cat-file", "--batch-check"], { input: `${ids.join("\n")}\n` });
  const blobs = found
    .map((line) => line.split(" "))
    .filter(([, type, size]) => type === "blob" && Number(size) <= BYTE_LIMIT);
  const { stdout } = await runGit(at, ["cat-file", "--batch"], { input: blobs.map(([id]) => `${id}\n`).join("") });
  let end = -1;
  for (const [id = "", , size] of blobs) {
    const start = stdout.indexOf("\n", end + 1) + 1;
    end = start + Number(size);
    texts.set(id, new TextDecoder().decode(stdout.subarray(start, end)));
  }
  return texts;
}

/** Null unless it is a blob. */
export async function blobSize(at: Checkout, id: string): Promise<number | null> {
  const [found = ""] = await gitLines(at, ["cat-file", "--batch-check"], { input: `${id}\n` });
  const [, type, size] = found.split(" ");
  return type === "blob" ? Number(size) : null;
}

/** The symlinks in the index, with their blobs. */
export async function symlinksIn(at: Checkout): Promise<Map<RawPath, string>> {
  const links = (await gitFields(at, ["ls-files", "-z", "--stage"])).filter((entry) => entry.startsWith(SYMLINK_MODE));
  return new Map(links.map((entry) => [entry.slice(entry.indexOf("\t") + 1) as RawPath, entry.split(" ")[1] ?? ""]));
}
