import { isUtf8 } from "node:buffer";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { type ErrorCode, HarnessError, orNull } from "../../base/model/error.ts";
import { unlessMissing } from "../../base/system/files.ts";

const SIZE_LIMIT = 1_000_000;

/** UTF-8 as a person saved it, without the byte-order mark and with plain line ends. */
export function decodeText(bytes: Uint8Array, origin: string, code: ErrorCode): string {
  if (isUtf8(bytes) && !bytes.includes(0)) return new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
  throw new HarnessError(code, `${origin} is not UTF-8 text.`, ["Save it as UTF-8, then try again."]);
}

/** A settings file that people write by hand. Null if there is none. */
export function readSettingsFile(file: string): string | null {
  const stats = unlessMissing(() => statSync(file, { throwIfNoEntry: false }));
  if (!stats) return null;
  if (!stats.isFile()) throw new HarnessError("bad-config", `${file} is not a file.`, ["Move it out of the way."]);
  if (stats.size > SIZE_LIMIT) {
    throw new HarnessError("bad-config", `${file} is larger than the limit of 1 MB.`, ["Shorten it, then try again."]);
  }
  return decodeText(readFileSync(file), file, "bad-config");
}

export const INCLUDE_FILE = ".worktreeinclude";

/** The files at any depth of `root/folder`, relative to `root` and in order. */
export function filesIn(root: string, folder = ""): string[] {
  const names = unlessMissing(() => readdirSync(join(root, folder), { recursive: true, encoding: "utf8" })) ?? [];
  return names
    .map((name) => join(folder, name))
    .filter((name) => orNull(() => statSync(join(root, name)))?.isFile())
    .sort();
}
