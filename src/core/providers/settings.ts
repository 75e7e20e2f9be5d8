import { deepmerge } from "deepmerge-ts";
import stripJsonComments from "strip-json-comments";
import { HarnessError } from "../../base/model/error.ts";
import { readText } from "../../base/system/files.ts";
import type { ClientJson } from "./adapter.ts";

/** JSON as the clients accept it, with comments and trailing commas. */
export function parseClientSettings(text: string, origin: string): ClientJson {
  try {
    const settings = JSON.parse(stripJsonComments(text, { trailingCommas: true }).trim() || "{}");
    if (settings?.constructor === Object) return settings;
    throw new Error("it is not an object");
  } catch (error) {
    throw new HarnessError("bad-config", `${origin} is not valid JSON: ${(error as Error).message}`, [
      "Correct it, then run the command again.",
    ]);
  }
}

export function readClientSettings(file: string): ClientJson {
  return parseClientSettings(readText(file) ?? "", file);
}

/** Layers settings as the clients do: tables are merged, lists are joined, and otherwise the later value wins. */
export function layered(...layers: unknown[]): ClientJson {
  return deepmerge(...layers);
}
