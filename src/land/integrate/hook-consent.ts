import { basename } from "node:path";
import { fromRaw } from "../../base/git/run.ts";
import { HarnessError } from "../../base/model/error.ts";
import { hint } from "../../base/model/hint.ts";
import type { GetOptions } from "../../base/model/integration.ts";
import { handleOf } from "../../base/model/session.ts";
import { listOf } from "../../base/model/text.ts";
import { runnerOf } from "../../runners/runner-of.ts";
import type { CommitPlan } from "./commit-plan.ts";
import { hookDefinitions, hookFileChanges } from "./hook-files.ts";
import type { GetPlan } from "./plan.ts";

const HOOKS_OF_A_GET = [
  "pre-merge-commit",
  "pre-commit",
  "prepare-commit-msg",
  "commit-msg",
  "post-commit",
  "post-merge",
];

/** Programs that run a project's scripts, tests, plugins or config files. What those load in turn cannot be told. */
const RUNS_THE_PROJECT =
  /(?<![\w.-])(npm|npx|pnpm|yarn|bunx?|deno|node|lint-staged|eslint|prettier|jest|vitest|make|just|task|cargo|go|python3?|pytest|tox|nox|uv|poetry|mypy|bundle|rake|gradlew?|mvnw?|composer|mix|dotnet)(?![\w-])/;
const ONLY_READ = /\.(md|txt|rst|adoc|png|jpe?g|gif|svg|ico|webp)$/i;

/** Says so if the developer's hooks, which run outside the sandbox, may run what a sandboxed session has changed. */
export function hookWarning(
  { inspection, offer, baseChanges }: GetPlan,
  { commits, hooks }: CommitPlan,
): string | null {
  if (!commits || !runnerOf(inspection.record).hasPrivateGit) return null;
  const definitions = hookDefinitions(offer.base, hooks, HOOKS_OF_A_GET).replace(/^\s*#(?!!).*$/gm, "");
  const heldBack = hookFileChanges(offer.base, hooks, baseChanges);
  const runsAnything = RUNS_THE_PROJECT.test(definitions) || /(^|\s)(\.\/|sh |bash )\S/.test(definitions);
  const named = new Set(definitions.split(/[^\w.-]+/));
  const paths = baseChanges
    .filter((change) => change.status !== "deleted" && !heldBack.includes(change))
    .map(({ path }) => fromRaw(path))
    .filter((path) => !ONLY_READ.test(path) && (runsAnything || named.has(basename(path))));
  if (paths.length === 0) return null;
  return `Your commit hooks run outside the sandbox, and may run what this session changed: ${listOf(paths)}`;
}

/** With nobody to ask, a plain get goes on, as scripts expect of it. The newer ways to integrate do not. */
export async function requireHookConsent(
  plan: GetPlan,
  warning: string,
  { runHooks, again, paths, allowDirty }: GetOptions,
): Promise<void> {
  const isAllowed =
    typeof runHooks === "function" ? await runHooks(warning) : (runHooks ?? !(again || paths || allowDirty));
  if (isAllowed) return;
  const handle = handleOf(plan.inspection.record);
  throw new HarnessError("refused", `${warning}\nYour checkout is unchanged.`, [
    hint("Read it first", ["gz-ia", "read", handle]),
    "Then run the command again with --run-hooks, or with --no-commit, which runs none of them.",
  ]);
}
