import { copyFileSync, renameSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { readSettings } from "../../../base/git/config.ts";
import { pathChangesBetween } from "../../../base/git/diff.ts";
import { indexOf } from "../../../base/git/index-file.ts";
import { isShapingFile, moveCheckout } from "../../../base/git/populate.ts";
import type { Checkout } from "../../../base/git/run.ts";
import type { Config } from "../../../base/model/config.ts";
import { errnoOf } from "../../../base/model/error.ts";
import { foldersAbove } from "../../../base/model/path.ts";
import type { Context } from "../../../core/context/context.ts";
import { requireRepository } from "../../../core/context/context.ts";
import { type FromBase, findInBase } from "../provision.ts";
import { listSpares, takeSpare } from "./shelf.ts";
import {
  currentCopies,
  intactMirrors,
  isIntact,
  readSpareState,
  recipeOf,
  type Spare,
  spareAt,
} from "./spare-state.ts";

export interface Claimed extends FromBase {
  /** Where each of its copies lies, wanted or not. */
  copies: string[];
  /** What the spare took to build. */
  buildMs: number;
  checkoutMs: number;
  recipe: string;
  rewrittenFiles: number;
}

export function canHoldSpare({ layout }: Context, worktree: string): boolean {
  return statSync(worktree).dev === statSync(layout.home).dev;
}

/** Brings the spare to the commit. Null if the result could differ in any way from a fresh checkout. */
async function prepare(
  context: Context,
  config: Config,
  spare: Spare,
  session: Checkout,
  commit: string,
): Promise<Claimed | null> {
  const base = requireRepository(context);
  const state = readSpareState(spare);
  if (state === null) return null;
  const inspect = async () => {
    const changes = state.commit === commit ? [] : await pathChangesBetween(base, state.commit, commit);
    const folders = [...state.watched, ...new Set(changes.flatMap(({ path }) => foldersAbove(path)))];
    const { dependencies, builds } = await findInBase(context, config, folders);
    dependencies.ready = await currentCopies(spare, state, base, dependencies.paths);
    builds.ready = await intactMirrors(spare, state, base, builds.found);
    return { changes, dependencies, builds };
  };
  const [intact, settings, { changes, dependencies, builds }] = await Promise.all([
    isIntact(spare, state),
    readSettings(session),
    inspect(),
  ]);
  if (!intact || state.recipe !== recipeOf(session, base, settings)) return null;
  if (changes.some(({ path }) => isShapingFile(path))) return null;
  if (changes.length > 0) await moveCheckout(spare, settings, state.commit, commit);
  const copies = [
    ...Object.keys(state.dependencies).map((path) => join(spare.dependencies, path)),
    ...Object.keys(state.builds).map((path) => join(spare.builds, path)),
  ];
  return {
    dependencies,
    builds,
    copies,
    buildMs: state.buildMs,
    checkoutMs: state.checkoutMs,
    recipe: state.recipe,
    rewrittenFiles: changes.length,
  };
}

/** The worktree's folder is swapped for the spare's. False, with nothing changed, across a mount point. */
function install(spare: Spare, session: Checkout, claim: string): boolean {
  copyFileSync(join(session.workTree, ".git"), join(spare.workTree, ".git"));
  try {
    renameSync(session.workTree, join(claim, "replaced"));
  } catch (error) {
    if (errnoOf(error) === "EXDEV") return false;
    throw error;
  }
  renameSync(spare.workTree, session.workTree);
  renameSync(indexOf(spare), indexOf(session));
  return true;
}

/**
 * Fills the session's empty worktree from a spare, if there is a good one. The spare moves to `claim` first, which
 * only one session can do, and the caller throws away what is left there.
 */
export async function claimSpare(
  context: Context,
  config: Config,
  session: Checkout,
  commit: string,
  claim: string,
): Promise<Claimed | null> {
  const spares = listSpares(context.layout);
  if (spares.length === 0 || !canHoldSpare(context, session.workTree)) return null;
  if (config.spare === false) {
    for (const spare of spares) takeSpare(spare, join(claim, basename(spare.folder)));
    return null;
  }
  if (!spares.some((spare) => takeSpare(spare, claim))) return null;
  const spare = spareAt(claim, requireRepository(context));
  // Whatever is wrong with a spare, a fresh checkout either works or reports the real cause.
  const claimed = await prepare(context, config, spare, session, commit).catch(() => null);
  return claimed && install(spare, session, claim) ? claimed : null;
}
