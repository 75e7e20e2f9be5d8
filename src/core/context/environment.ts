import { basename } from "node:path";
import type { SessionRecord } from "../../base/model/record.ts";
import { type Env, SESSION_ID } from "../../base/model/session.ts";
import { withGuard, withOuterGuards } from "../guard/git/install.ts";
import { guardFolder } from "../store/layout.ts";
import type { Context } from "./context.ts";
import { separateCargo } from "./inherited/cargo.ts";
import type { Move } from "./inherited/checkout-paths.ts";
import { installFolder, separateInstalls } from "./inherited/installs.ts";
import { separatePython } from "./inherited/python.ts";
import { type Inherited, redirectVariables } from "./inherited/variables.ts";

/** Publishing is the developer's act, so no session gets these, whatever its config lets through. */
const FORGE_TOKEN = /^((GH|GITHUB|GITLAB|GLAB|GL|GITEA|FORGEJO|CODEBERG)_(\w+_)?(TOKEN|PAT)|CI_JOB_TOKEN|OAUTH_TOKEN)$/;

const withoutForgeTokens = (env: Env): Env =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !FORGE_TOKEN.test(name)));

/** The developer's variables, changed so that they lead to the worktree's code and not to the base's. */
export function inheritInto(env: Env, move: Move): Inherited {
  const redirected = redirectVariables(env, move);
  const separated = separatePython(separateCargo(redirected.env, move), move);
  return { env: separated.env, caveats: [...redirected.caveats, ...separated.caveats] };
}

/** The variables of every process in a session, and what to warn of when one is launched. */
export function prepareEnvironment(context: Context, record: SessionRecord): Inherited {
  const { layout, repository } = context;
  const isInParentsWorktree = record.parentId !== null && SESSION_ID.test(basename(record.path));
  const { env, caveats } =
    record.isWorktree || isInParentsWorktree
      ? inheritInto(context.env, { base: layout.base, worktree: record.path })
      : { env: context.env, caveats: [] };
  const own = {
    ...withOuterGuards(
      withoutForgeTokens(separateInstalls(env, record.path, installFolder(layout, record.id))),
      context.callerEnv,
      repository?.commonDir,
    ),
    PWD: record.path,
    GZ_IA_SESSION: record.id,
    GZ_IA_WORKTREE: record.path,
    GZ_IA_BASE: layout.base,
    GZ_IA_PORT: record.port?.toString(),
  };
  if (!repository || !record.isWorktree) return { env: own, caveats };
  return { env: withGuard(own, guardFolder(layout, record.id), repository.commonDir, record), caveats };
}

export function sessionEnvironment(context: Context, record: SessionRecord): Env {
  return prepareEnvironment(context, record).env;
}
