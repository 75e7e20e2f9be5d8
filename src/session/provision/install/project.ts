import { join } from "node:path";
import { readPlainFile } from "../../../base/system/untrusted-files.ts";

const LARGEST_LOCK_FILE_BYTES = 64 * 2 ** 20;

/** One folder of a check's checkout, beside the same folder of the base, whose dependencies were copied into it. */
export interface Project {
  /** From the root of the checkout, and empty for the root itself. */
  folder: string;
  own: string;
  base: string;
  /** The tracked manifests and lock files in and below it, from the folder. */
  files: string[];
}

/** What one package manager has to do in one project. */
export interface Install {
  /** None if the dependencies in the checkout are already the ones that its files name. */
  commands: string[][];
  /** Nothing was copied, and the files are the base's. The check may well not need them, so a failure is passed over. */
  isOptional?: boolean;
  /** Fixed shell code that must run before the check. */
  prelude?: string;
}

/** Line ends and a byte-order mark are no difference. */
export function readProjectFile(folder: string, path: string): string | null {
  const text = readPlainFile(join(folder, path), LARGEST_LOCK_FILE_BYTES);
  return text?.replace(/^\ufeff/, "").replaceAll("\r\n", "\n") ?? null;
}

/** Whether one of these files differs from the base's, in the part that `essence` keeps. */
export function differsFromBase(
  { own, base }: Project,
  paths: string[],
  essence: (text: string | null) => unknown = (text) => text,
): boolean {
  const read = (folder: string, path: string): string => JSON.stringify(essence(readProjectFile(folder, path)));
  return paths.some((path) => read(own, path) !== read(base, path));
}
