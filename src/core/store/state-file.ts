import * as v from "valibot";
import { readText } from "../../base/system/files.ts";

/** Null for a file that is missing, or that a crash of the machine has left torn. */
export function readStateFile<Schema extends v.GenericSchema>(
  file: string,
  schema: Schema,
): v.InferOutput<Schema> | null {
  const text = readText(file);
  if (text === null) return null;
  const { success, output } = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), text);
  return success ? output : null;
}
