import { SYMLINK_MODE } from "./diff.ts";
import { type Checkout, gitFields, gitLines, type RawPath, runGit } from "./run.ts";

const BYTE_LIMIT = 4 * 1024 * 1024;

/** Those missing or over 4 MB are left out. */
export async function readBlobBytes(at: Checkout, ids: string[]): Promise<Map<string, Buffer>> {
  const contents = new Map<string, Buffer>();
  if (ids.length === 0) return contents;
  const found = await gitLines(at, ["cat-file", "--batch-check"], { input: `${[...new Set(ids)].join("\n")}\n` });
  const blobs = found
    .map((line) => line.split(" "))
    .filter(([, type, size]) => type === "blob" && Number(size) <= BYTE_LIMIT);
  const { stdout } = await runGit(at, ["cat-file", "--batch"], { input: blobs.map(([id]) => `${id}\n`).join("") });
  let end = -1;
  for (const [id = "", , size] of blobs) {
    const start = stdout.indexOf("\n", end + 1) + 1;
    end = start + Number(size);
    contents.set(id, stdout.subarray(start, end));
  }
  return contents;
}

/** The same as text, without a byte-order mark. */
export async function readBlobs(at: Checkout, ids: string[]): Promise<Map<string, string>> {
  return new Map([...(await readBlobBytes(at, ids))].map(([id, bytes]) => [id, new TextDecoder().decode(bytes)]));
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
