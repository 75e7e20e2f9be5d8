import { join } from "node:path";
import * as v from "valibot";
import { HarnessError } from "../../base/model/error.ts";
import { exists, parseJson, readText, removeTree, writeJson, writeJsonDurably } from "../../base/system/files.ts";
import { type Layout, stateFolder } from "./layout.ts";

type Value<Schema extends v.GenericSchema> = v.InferOutput<Schema>;

/** Undefined for a file that is missing, and null for one that is damaged. */
function load<Schema extends v.GenericSchema>(file: string, schema: Schema): Value<Schema> | null | undefined {
  const text = readText(file);
  if (text === null) return undefined;
  const { success, output } = v.safeParse(schema, parseJson(text));
  return success ? output : null;
}

/** Null for a file that is missing, or that a crash of the machine has left torn. */
export function readStateFile<Schema extends v.GenericSchema>(file: string, schema: Schema): Value<Schema> | null {
  return load(file, schema) ?? null;
}

/** A kind of JSON file, of which there is one for each key. What a later step relies on is written `durably`. */
export function stateFile<Schema extends v.GenericSchema>(
  path: (layout: Layout, key: string) => string,
  schema: Schema,
  { durably = false } = {},
) {
  return {
    path,
    exists: (layout: Layout, key: string): boolean => exists(path(layout, key)),
    isDamaged: (layout: Layout, key: string): boolean => load(path(layout, key), schema) === null,
    /** Null if it is missing or damaged. */
    read: (layout: Layout, key: string): Value<Schema> | null => readStateFile(path(layout, key), schema),
    /** Null only if it is missing, for where going on without it would do harm. */
    readOrRefuse(layout: Layout, key: string, complaint: string, remedy: string): Value<Schema> | null {
      const value = load(path(layout, key), schema);
      if (value === null) throw new HarnessError("bad-record", `${complaint}: ${path(layout, key)}`, [remedy]);
      return value ?? null;
    },
    /** Null removes it. */
    save(layout: Layout, key: string, value: Value<Schema> | null): void {
      if (value === null) removeTree(path(layout, key));
      else (durably ? writeJsonDurably : writeJson)(path(layout, key), value);
    },
    remove: (layout: Layout, key: string): void => removeTree(path(layout, key)),
  };
}

/** A file in the session's state folder goes to the trash with it, and comes back with it. */
export function inSession(name: string): (layout: Layout, id: string) => string {
  return (layout, id) => join(stateFolder(layout, id), name);
}
