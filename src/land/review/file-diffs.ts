import { blobSize } from "../../base/git/blobs.ts";
import { readBlob } from "../../base/git/commits.ts";
import { readableChanges } from "../../base/git/decrypted-diff.ts";
import { toChangedFile } from "../../base/git/diff.ts";
import { headerOf, patchesByFile } from "../../base/git/file-patches.ts";
import { type FileDiff, type FileDiffOptions, parseHunks } from "../../base/model/diff.ts";
import { HarnessError } from "../../base/model/error.ts";
import { OBJECT_ID } from "../../base/model/object-id.ts";
import type { Review } from "../../base/model/review.ts";
import { bytesInWords } from "../../base/model/text.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { findSession } from "../../core/context/lookup.ts";
import { requireWorktree } from "../../session/worktree/inspect.ts";

const FILE_LIMIT = 8_000_000;
const TOTAL_LIMIT = 32_000_000;

export function requireObjectId(id: string): void {
  if (OBJECT_ID.test(id)) return;
  throw new HarnessError("usage", `${id} is not an object's full id.`, ["Use one that `read` or `fileDiffs` gave."]);
}

export async function fileDiffs(context: Context, handle: string, options: FileDiffOptions): Promise<FileDiff[]> {
  const { from, to, paths, maxFileBytes = FILE_LIMIT, maxTotalBytes = TOTAL_LIMIT } = options;
  for (const id of [from, to]) requireObjectId(id);
  const checkout = requireWorktree(context, findSession(context, handle));
  const readable = await readableChanges(requireRepository(context), checkout, from, to, paths);
  const limits = { fileBytes: maxFileBytes, totalBytes: maxTotalBytes };
  const [changes, patches] = await Promise.all([readable.changes, patchesByFile(readable.patch, limits)]);
  return changes.map((change) => {
    const { oldMode, newMode, oldId, newId } = change;
    const patch = patches.get(headerOf(change));
    const hunks = patch ? parseHunks(patch) : null;
    return { ...toChangedFile(change), oldMode, newMode, oldId, newId, hunks };
  });
}

export async function fileContent(context: Context, blob: string): Promise<Uint8Array> {
  requireObjectId(blob);
  const base = requireRepository(context);
  const size = await blobSize(base, blob);
  if (size === null) throw new HarnessError("not-found", `No file has the id ${blob}.`, ["Read the session again."]);
  if (size > FILE_LIMIT) {
    const message = `That file has ${bytesInWords(size)}, and the limit is ${bytesInWords(FILE_LIMIT)}.`;
    throw new HarnessError("refused", message, ["Open it in the session's worktree."]);
  }
  return readBlob(base, blob);
}

/** Whole lines, up to `limit` bytes. */
export async function patchText(
  stream: AsyncIterable<Buffer>,
  limit: number,
): Promise<Pick<Review, "diff" | "truncated">> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > limit) break;
  }
  const bytes = Buffer.concat(chunks);
  const end = size > limit ? bytes.lastIndexOf("\n", Math.max(0, limit - 1)) + 1 : size;
  return { diff: bytes.toString("utf8", 0, end), truncated: size > limit };
}
