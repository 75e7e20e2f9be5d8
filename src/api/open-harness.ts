import type { Harness, HarnessOptions } from "../base/model/harness.ts";
import { harnessFor } from "./harness.ts";
import { openContext } from "./open.ts";

/** Opens the sessions of the checkout that holds `dir`. Opening changes nothing on disk. */
export async function openHarness({
  dir = ".",
  env = process.env,
  onNotice = () => {},
}: HarnessOptions = {}): Promise<Harness> {
  return harnessFor(await openContext(dir, env, onNotice));
}
