import { mkdtempSync, realpathSync, rmdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { ignoredAmong } from "../../../base/git/ignore-rules.ts";
import { commitNamed, readHead, shortBranch } from "../../../base/git/refs.ts";
import type { Repository } from "../../../base/git/repository.ts";
import { timestamp } from "../../../base/model/clock.ts";
import type { Config } from "../../../base/model/config.ts";
import { HarnessError, hint } from "../../../base/model/error.ts";
import { NEW } from "../../../base/model/lifecycle.ts";
import { checkNetwork, narrowerNetwork } from "../../../base/model/network.ts";
import { isWithin } from "../../../base/model/path.ts";
import type { Origin } from "../../../base/model/publish.ts";
import { FORMAT_VERSION, type SessionRecord } from "../../../base/model/record.ts";
import { isContainer, LOCAL_RUNNER } from "../../../base/model/runner.ts";
import { branchOf, PERMISSIONS, type Permission } from "../../../base/model/session.ts";
import type { SessionOptions } from "../../../base/model/start.ts";
import { headline, printableLine } from "../../../base/model/text.ts";
import { nearestExisting, randomId } from "../../../base/system/files.ts";
import { canHaveSandbox } from "../../../base/system/platform.ts";
import { loadConfig, requireTrust } from "../../../core/config/load.ts";
import { callingRecord } from "../../../core/context/caller.ts";
import { type Context, requireRepository } from "../../../core/context/context.ts";
import { outsideFolder } from "../../../core/store/outside.ts";
import { runnerOf } from "../../../runners/runner-of.ts";
import { chooseRunner, tellWhatStays } from "./runner.ts";

export interface SessionRequest extends SessionOptions {
  /** The issue or pull request that it starts from. */
  origin?: Origin;
  provider?: string;
  /** The name of the agent definition in use. */
  agent?: string;
  /** Default: the calling session, if there is one. */
  parent?: SessionRecord | null;
  /** For a check: the runner of the session that is checked, as that has it. */
  runner?: SessionRecord["runner"];
  /** For a check, whose worktree never lies under the base. */
  temporary?: boolean;
}

export interface SessionPlan {
  record: SessionRecord;
  config: Config;
}

const NAME_LIMIT = 100;

function checkName(name: string): string {
  const fits = name.trim() !== "" && name.length <= NAME_LIMIT && !name.startsWith("-") && printableLine(name) === name;
  if (fits) return name.normalize();
  throw new HarnessError("usage", `"${headline(name, 40)}" cannot be a session's name.`, [
    `Use up to ${NAME_LIMIT} printable characters, not starting with "-", such as: --name fix-login`,
  ]);
}

type Confinement = Pick<SessionRecord, "permission" | "sandboxed" | "network">;

function lesserPermission(one: Permission, other: Permission): Permission {
  return PERMISSIONS.indexOf(one) < PERMISSIONS.indexOf(other) ? one : other;
}

/** A child gets at most what its parent has. */
function confinementFor(request: SessionRequest, config: Config, parent: SessionRecord | null): Confinement {
  const wanted = request.permission ?? parent?.permission ?? "supervised";
  const permission = parent ? lesserPermission(wanted, parent.permission) : wanted;
  const limitsNetwork = request.network !== undefined && request.network !== "open" && request.network !== "host";
  if (limitsNetwork && request.sandbox === false) {
    throw new HarnessError("usage", "Only the sandbox can limit the network.", [
      "Leave out --no-sandbox or --network.",
    ]);
  }
  const byDefault = parent ? false : permission === "autonomous" || config.sandbox.enabled;
  const sandboxed = (parent !== null && runnerOf(parent).confines) || (request.sandbox ?? (limitsNetwork || byDefault));
  const parentsNetwork = parent && runnerOf(parent).confines ? parent.network : undefined;
  const network = narrowerNetwork(
    request.network ?? parentsNetwork ?? config.sandbox.network,
    parentsNetwork ?? "host",
  );
  return { permission, sandboxed, network: sandboxed ? network : "open" };
}

async function startingPoint(
  context: Context,
  repository: Repository,
  request: SessionRequest,
  parent: SessionRecord | null,
): Promise<Pick<SessionRecord, "baseBranch" | "baseCommit">> {
  const head = await readHead(repository);
  const baseBranch = shortBranch(head?.ref ?? null);
  if (request.base !== undefined) {
    const baseCommit = await commitNamed(repository, request.base);
    if (baseCommit) return { baseBranch, baseCommit };
    throw new HarnessError("usage", `"${request.base}" is not a commit.`, [
      hint("See the branches", ["git", "branch", "--all"]),
    ]);
  }
  if (parent?.isWorktree) {
    return {
      baseBranch,
      baseCommit: await (await import("../../worktree/save-work.ts")).commitCurrentWork(context, parent),
    };
  }
  if (head) return { baseBranch, baseCommit: head.commit };
  throw new HarnessError("failed", "This branch has no commits yet, so there is nothing to start a session from.", [
    'Make the first one: git add -A && git commit -m "First commit"',
  ]);
}

function refuseWithoutWorktree(context: Context, request: SessionRequest, confinement: Confinement): void {
  const why = context.repository
    ? "--isolation is none"
    : `${context.dir} is not in a git repository, or git is not installed`;
  const fix = context.repository
    ? "Leave out --isolation none."
    : 'Make one: git init && git add -A && git commit -m "First commit"';
  if (runnerOf(confinement).confines) {
    throw new HarnessError("no-sandbox", `The sandbox needs a worktree, and ${why}.`, [
      fix,
      "Or run unprotected: --no-sandbox",
    ]);
  }
  if (request.isolation === "worktree") throw new HarnessError("failed", `No worktree can be made: ${why}.`, [fix]);
  if (request.on !== undefined && request.on !== LOCAL_RUNNER)
    throw new HarnessError("usage", `--on needs a worktree, and ${why}.`, [fix]);
  if (request.base !== undefined) throw new HarnessError("usage", `--base needs a worktree, and ${why}.`, [fix]);
}

/** Only trying tells: root has the permission to write in /proc, and still cannot. */
function canMakeFolderIn(parent: string): boolean {
  try {
    rmdirSync(mkdtempSync(join(parent, ".gz-ia-")));
    return true;
  } catch {
    return false;
  }
}

/** Refuses a `worktrees` folder that cannot be made, or whose sessions would show in the developer's `git status`. */
async function checkWorktreesFolder(context: Context, folder: string): Promise<void> {
  const { layout } = context;
  const repository = requireRepository(context);
  const refuse = (why: string, fix: string): never => {
    throw new HarnessError("bad-config", `\`worktrees\` is ${folder}, ${why}.`, [fix]);
  };
  const elsewhere = 'Name another folder in the config, such as: worktrees = "~/worktrees/{repo}"';
  const nearest = nearestExisting(folder);
  const real = join(realpathSync.native(nearest), relative(nearest, folder));
  if (isWithin(layout.harness, real)) return;
  if (isWithin(repository.commonDir, real) || real === layout.base) refuse("which is the repository's own", elsewhere);
  if (!canMakeFolderIn(nearest)) refuse(`and ${nearest} is not a folder that you can write to`, elsewhere);
  const inBase = relative(layout.base, real);
  if (isWithin(layout.base, real) && (await ignoredAmong(repository, [`${inBase}/any`])).length === 0)
    refuse("which is in your checkout and is not ignored", `Add /${inBase}/ to .gitignore or .git/info/exclude.`);
}

/** The folder that gets a new worktree. A check's never lies under the base, whatever the config says. */
async function worktreesFolder(
  context: Context,
  config: Config,
  { isConfined, isTemporary }: { isConfined: boolean; isTemporary: boolean },
): Promise<string> {
  const { layout, env } = context;
  const folder = isConfined ? config.sandboxedWorktrees : config.worktrees;
  if (folder === null || (isTemporary && isWithin(layout.base, folder)))
    return join(outsideFolder(layout, env), "worktrees");
  await checkWorktreesFolder(context, folder);
  return folder;
}

/** Another session like one that is planned, with a name and a task of its own. */
export function planAlike(record: SessionRecord, { name, description }: SessionRequest): SessionRecord {
  const id = randomId();
  return {
    ...record,
    ...(record.isWorktree && { path: join(dirname(record.path), id), branch: branchOf(id) }),
    id,
    name: name === undefined ? null : checkName(name),
    task: description === undefined ? null : headline(description, 200),
  };
}

/** Decides everything about a new session, and refuses what cannot work, before anything is made. */
export async function planSession(context: Context, request: SessionRequest): Promise<SessionPlan> {
  const { layout } = context;
  const name = request.name === undefined ? null : checkName(request.name);
  if (request.network !== undefined) checkNetwork(request.network);
  const loaded = await loadConfig(layout, context.env);
  const parent = request.parent === undefined ? callingRecord(context) : request.parent;
  const repository = request.isolation === "none" ? null : context.repository;
  const lacksSandbox = !canHaveSandbox() && runnerOf(confinementFor(request, loaded.values, parent)).confines;
  const runner =
    request.runner ??
    (repository || request.on ? chooseRunner(loaded, request, parent, context.env, lacksSandbox) : undefined);
  const isInContainer = runner !== undefined && isContainer(runner.settings);
  const confinement = confinementFor(isInContainer ? { ...request, sandbox: true } : request, loaded.values, parent);
  if (repository) requireTrust(loaded, "worktrees", "setup", "sandbox");
  else refuseWithoutWorktree(context, request, confinement);
  const id = randomId();
  const planned = { id, provider: request.provider ?? null, ...confinement, ...(runner && { runner }) };
  await runnerOf(planned).probe(context, planned);
  if (runner && !request.runner) tellWhatStays(context, loaded.values, runner.settings);
  const createdAt = timestamp();
  const use = { isConfined: runnerOf(planned).confines, isTemporary: request.temporary ?? false };
  const place = repository
    ? {
        path: join(await worktreesFolder(context, loaded.values, use), id),
        branch: branchOf(id),
        ...(await startingPoint(context, repository, request, parent)),
      }
    : { path: parent?.path ?? context.dir, branch: null, baseBranch: null, baseCommit: null };
  const record: SessionRecord = {
    formatVersion: FORMAT_VERSION,
    ...planned,
    name,
    lifecycle: NEW,
    worktreeRemoved: false,
    isWorktree: repository !== null,
    ...place,
    costUsd: 0,
    createdAt,
    updatedAt: createdAt,
    task: request.description === undefined ? null : headline(request.description, 200),
    parentId: parent?.id ?? null,
    follows: [],
    port: null,
    finalMessage: null,
    basePath: layout.base,
    baseGitDir: layout.baseGitDir,
    start: null,
    synced: [],
    conflicted: [],
    provisioned: [],
    provisionedAt: 0,
    keep: request.keep ?? false,
    agent: request.agent ?? null,
    conversationId: null,
    integrations: [],
    undone: [],
    lastRead: null,
  };
  return { record, config: loaded.values };
}
