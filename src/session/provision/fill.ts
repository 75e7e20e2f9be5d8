import { join } from "node:path";
import { isAncestor } from "../../base/git/commits.ts";
import { readSettings } from "../../base/git/config.ts";
import { indexOf } from "../../base/git/index-file.ts";
import { foldersOf, postCheckoutCommand, runPostCheckout, settleIndexLater } from "../../base/git/populate.ts";
import { readHead } from "../../base/git/refs.ts";
import { sessionCheckout } from "../../base/git/repository.ts";
import type { Checkout } from "../../base/git/run.ts";
import { gitDirOf, listGitlinks } from "../../base/git/submodule-changes.ts";
import { cloneSubmodule } from "../../base/git/submodule-clone.ts";
import type { Config } from "../../base/model/config.ts";
import { HarnessError } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { exists, readText, removeTree, statOf } from "../../base/system/files.ts";
import { startChore } from "../../core/context/chores.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { inheritInto } from "../../core/context/environment.ts";
import { hasProjectHook } from "../../core/context/guard.ts";
import { stateFolder } from "../../core/store/layout.ts";
import { keepReserve } from "../../core/store/reserve.ts";
import { discard } from "../../core/store/trash.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import { writeCheckout } from "./checkout.ts";
import { type Claimed, canHoldSpare, claimSpare } from "./pool/claim.ts";
import { noteFirstCheckout } from "./pool/first-checkout.ts";
import { aheadOfRefills } from "./pool/give-way.ts";
import { recipeOf } from "./pool/spare-state.ts";
import { copyDependencies, copyIgnored, type FromBase, findInBase, provisionAround } from "./provision.ts";

/** With `spare = "auto"`, a spare is kept where a session takes longer than this without one. */
const SLOW_START_MS = 1000;
/** With fewer files, letting `git status` reread them is cheaper than settling the index's time stamps. */
const MANY_FILES = 500;
const INDEX_ENTRY_BYTES = 80;

export interface Filled {
  /** Ignored paths copied in from the base. */
  provisioned: string[];
  /** Taken before the post-checkout hook, so that a copy which the hook changes counts as the session's own. */
  provisionedAt: number;
  /** No hook has run, so the files are exactly the commit's. */
  pristine: boolean;
  wantsSpare: boolean;
}

async function checkOutFresh(
  context: Context,
  config: Config,
  session: Checkout,
  commit: string,
): Promise<FromBase & { recipe: string }> {
  const write = async (): Promise<string> => {
    const settings = await readSettings(session);
    const recipe = recipeOf(session, requireRepository(context), settings);
    await writeCheckout(context, session, settings, commit, "Checking out the files");
    return recipe;
  };
  // Both must end before a failure is rolled back, or git would go on writing into the folder.
  const [written, found] = await Promise.allSettled([
    write(),
    foldersOf(session, commit).then((folders) => findInBase(context, config, folders)),
  ]);
  if (written.status === "rejected") throw written.reason;
  if (found.status === "rejected") throw found.reason;
  return { ...found.value, recipe: written.value };
}

/** Fills each empty submodule that is filled in `base`, a checkout of the same project, at any depth. */
async function fillSubmodules(context: Context, base: string, session: Checkout): Promise<void> {
  if (!exists(join(session.workTree, ".gitmodules"))) return;
  for (const { path, commit } of await listGitlinks(session)) {
    const source = join(base, path);
    const target = join(session.workTree, path);
    const gitDir = gitDirOf(source);
    // A sparse checkout has no folder for a submodule that it leaves out.
    if (gitDir === null || !statOf(target)?.isDirectory() || exists(join(target, ".git"))) continue;
    context.notify({ level: "progress", message: `Checking out the submodule ${path}` });
    await fillSubmodules(
      context,
      source,
      await cloneSubmodule({ gitDir, workTree: source, env: session.env }, target, commit),
    );
  }
}

/** A commit that the developer's branch lacks may hold a sandboxed session's code, and the hook may run that. */
async function mustConfineHook(context: Context, record: SessionRecord, commit: string): Promise<boolean> {
  if (!runnerOf(record).hasPrivateGit) return false;
  const base = requireRepository(context);
  const head = await readHead(base);
  return head === null || !(await isAncestor(base, commit, head.commit));
}

async function runCheckoutHookInside(context: Context, record: SessionRecord, commit: string): Promise<void> {
  if (runnerOf(record).hasMirror) return;
  const { runProcess } = await import("../../runners/launch.ts");
  const options = { stdio: "notices", key: `${record.id}-post-checkout`, endsOnSignal: true } as const;
  const { status } = await runProcess(context, record, { argv: postCheckoutCommand(commit) }, options);
  if (status === 0) return;
  throw new HarnessError("git-failed", `The post-checkout hook exited with status ${status} in the sandbox.`, [
    "Fix the hook, then run the command again.",
  ]);
}

async function runCheckoutHook(
  context: Context,
  record: SessionRecord,
  session: Checkout,
  commit: string,
): Promise<void> {
  context.notify({ level: "progress", message: "Running the post-checkout hook" });
  if (await mustConfineHook(context, record, commit)) return runCheckoutHookInside(context, record, commit);
  const log = join(stateFolder(context.layout, record.id), "post-checkout.log");
  const { env } = inheritInto(session.env, { base: context.layout.base, worktree: session.workTree });
  const status = await runPostCheckout({ ...session, env }, commit, log);
  const output = readText(log)?.trim().slice(-4000) ?? "";
  removeTree(log);
  if (status !== 0) {
    throw new HarnessError("git-failed", `The post-checkout hook exited with status ${status}.\n${output}`.trim(), [
      "Fix the hook, then run the command again.",
    ]);
  }
  if (output !== "") context.notify({ level: "info", message: output });
}

/** Removes what is left of the claimed spare: at once if that is a few small files, and otherwise in the background. */
function clearClaim(context: Context, claim: string, claimed: Claimed | null): void {
  if (claimed && !claimed.copies.some(exists)) removeTree(claim);
  else if (exists(claim)) {
    discard(context.layout, claim);
    startChore(context, "tidy");
  }
}

/** Fills a worktree that holds only its `.git` file with the files of `record.baseCommit`, and provisions it. */
export async function fillWorktree(context: Context, record: SessionRecord, config: Config): Promise<Filled> {
  const { layout } = context;
  const session = sessionCheckout(requireRepository(context), record);
  const commit = record.baseCommit;
  if (commit === null) throw new HarnessError("not-a-worktree", `Session ${record.id} has no commit to check out.`);

  const started = performance.now();
  const claim = join(stateFolder(layout, record.id), "spare");
  const { claimed, dependencies, builds } = await aheadOfRefills(layout, record.id, async () => {
    const claimed = await claimSpare(context, config, session, commit, claim);
    const { recipe, ...wanted } = claimed ?? (await checkOutFresh(context, config, session, commit));
    const checkoutMs = claimed?.checkoutMs ?? performance.now() - started;
    if (config.spare !== false)
      noteFirstCheckout(stateFolder(layout, record.id), session, { commit, recipe, checkoutMs });
    return {
      claimed,
      builds: wanted.builds,
      dependencies: await copyDependencies(context, record.path, wanted.dependencies),
    };
  });
  const filesMs = performance.now() - started;

  await fillSubmodules(context, layout.base, session);
  await provisionAround(context, record);
  const resumed = performance.now();
  const provisioned = await copyIgnored(context, record, config, dependencies, builds);
  const provisionedAt = Date.now();
  const buildsMs = builds.found.length > 0 ? performance.now() - resumed : 0;
  const coldMs = claimed?.buildMs ?? filesMs + buildsMs;
  clearClaim(context, claim, claimed);
  const hasHook = hasProjectHook(layout, record, "post-checkout");
  if (hasHook) await runCheckoutHook(context, record, session, commit);

  const indexBytes = statOf(indexOf(session))?.size ?? 0;
  if ((claimed?.rewrittenFiles ?? indexBytes / INDEX_ENTRY_BYTES) >= MANY_FILES) settleIndexLater(session);
  await keepReserve(layout, indexBytes);
  const paysOff = config.spare === "auto" ? coldMs > SLOW_START_MS : config.spare !== false;
  const wantsSpare = paysOff && canHoldSpare(context, record.path);
  return { provisioned, provisionedAt, pristine: !hasHook, wantsSpare };
}
