import type { Checkout } from "./run.ts";
import { git } from "./run.ts";
import { objectTypes, range, withPackFile } from "./side.ts";

export async function presentAmong(at: Checkout, objects: string[]): Promise<string[]> {
  const types = await objectTypes(at, objects);
  return objects.filter((_, index) => types[index] !== null);
}

/** Packs what `wanted` reaches, less what the receiver has through the commits in `known`. Any may be unknown here. */
export async function writePack(at: Checkout, file: string, wanted: string[], known: string[]): Promise<void> {
  const shared = await presentAmong(at, known);
  // Git looks only at the trees of commits on the edge, and a commit of uncommitted files never is.
  const trees = shared.slice(0, 3).map((commit) => `${commit}^{tree}`);
  const args = ["pack-objects", "--quiet", "--revs", "--delta-base-offset", "--stdout"];
  await withPackFile(at, args, file, range(wanted, [...shared, ...trees]));
}

/** For a pack from the developer's side. What comes the other way goes through the gate. */
export function takeTrustedPack(at: Checkout, file: string, isSmall: boolean): Promise<void> {
  return withPackFile(at, isSmall ? ["unpack-objects", "-q"] : ["index-pack", "--stdin"], file);
}

export const objectFormatOf = (at: Checkout): Promise<string> => git(at, ["rev-parse", "--show-object-format"]);
