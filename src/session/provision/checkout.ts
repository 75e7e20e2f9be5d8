import { cloneFiles } from "../../base/git/clone-files.ts";
import type { Setting } from "../../base/git/config.ts";
import { checkOut } from "../../base/git/populate.ts";
import type { Checkout } from "../../base/git/run.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";

/** Writes the files of a commit that the checkout lacks, and tells how far it has come. */
export async function writeCheckout(
  context: Context,
  at: Checkout,
  settings: Setting[],
  commit: string,
  title: string,
): Promise<void> {
  context.notify({ level: "progress", message: title });
  const onProgress = (percent: number): void => context.notify({ level: "progress", message: `${title}: ${percent}%` });
  await cloneFiles(requireRepository(context), at, settings, commit, onProgress);
  await checkOut(at, settings, commit, onProgress);
}
