import { SYMLINK_MODE } from "./diff.ts";
import { type Checkout, gitLines, type RawPath, runGit } from "./run.ts";
import { listIndex } from "./status.ts";

const BYTE_LIMIT = 4 * 1024 * 1024;

/** In the same order, with null for an object that is missing or is no blob. */
export async function blobSizes(at: Checkout, ids: string[]): Promise<(number | null)[]> {
  if (ids.length === 0) return [];
  const lines = await gitLines(at, ["cat-file", "--batch-check=%(objecttype) %(objectsize)"], {
    input: `${ids.join("\n")}\n`,
  });
  return lines.map((line) => (line.startsWith("blob ") ? Number(line.slice("blob ".length)) : null));
}

export const blobSize = async (at: Checkout, id: string): Promise<number | null> =>
  (await blobSizes(at, [id]))[0] ?? null;

/** The content of each of these objects that is there. */
export async function readObjects(at: Checkout, ids: string[]): Promise<Map<string, Buffer>> {
  const contents = new Map<string, Buffer>();
  if (ids.length === 0) return contents;
  const { stdout } = await runGit(at, ["cat-file", "--batch=%(objectsize)"], { input: `${ids.join("\n")}\n` });
  let next = 0;
  for (const id of ids) {
    const start = stdout.indexOf("\n", next) + 1;
    const size = Number(stdout.toString("latin1", next, start));
    if (size >= 0) contents.set(id, stdout.subarray(start, start + size));
    next = size >= 0 ? start + size + 1 : start;
  }
  return contents;
}

/** Those missing or over 4 MB are left out. */
export async function readBlobBytes(at: Checkout, ids: string[]): Promise<Map<string, Buffer>> {
  const distinct = [...new Set(ids)];
  const sizes = await blobSizes(at, distinct);
  const small = distinct.filter((_, position) => (sizes[position] ?? Number.NaN) <= BYTE_LIMIT);
  return readObjects(at, small);
}

/** The same as text, without a byte-order mark. */
export async function readBlobs(at: Checkout, ids: string[]): Promise<Map<string, string>> {
  return new Map([...(await readBlobBytes(at, ids))].map(([id, bytes]) => [id, new TextDecoder().decode(bytes)]));
}

/** The symlinks in the index, with their blobs. */
export async function symlinksIn(at: Checkout): Promise<Map<RawPath, string>> {
  return new Map((await listIndex(at, SYMLINK_MODE)).map(({ path, id }) => [path, id]));
}
