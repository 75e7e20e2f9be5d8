import { dirname } from "node:path";
import { filesOf } from "../../base/git/commits.ts";
import { fromRaw } from "../../base/git/run.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { InitOptions, ProjectSetUp } from "../../base/model/upkeep.ts";
import { makeFolder, writeAtomically } from "../../base/system/files.ts";
import { withLock } from "../../base/system/lock.ts";
import { findProgram } from "../../base/system/spawn.ts";
import { readProjectConfig } from "../../core/config/load.ts";
import { readSettingsFile } from "../../core/config/text-file.ts";
import { approve, unapproved } from "../../core/config/trust.ts";
import { requireHuman } from "../../core/context/caller.ts";
import { type Context, requireRepository, warnOf } from "../../core/context/context.ts";
import { BUILT_IN, chooseProvider } from "../../core/providers/providers.ts";
import { lockFile } from "../../core/store/layout.ts";
import { quietly } from "../../land/integrate/check.ts";
import { requireTarget } from "../../session/changes/target.ts";
import type { Place } from "../../session/check/place.ts";
import { configuredCheck } from "../../session/check/required.ts";
import { type Verdict, verdictOf } from "../../session/check/verdict.ts";
import { findChecks } from "./find-checks.ts";

const NAME_ONE = hint("Name the command that tests it", ["gz-ia", "init", "--check"], "<command>");

/** The first that passes, else the first that ran tests. One that fails before any test would fail every session. */
async function tryChecks(context: Context, commands: string[], place: Place): Promise<Verdict> {
  const { commit, tree } = await requireTarget(context);
  const verdicts: Verdict[] = [];
  for (const command of commands) {
    context.notify({ level: "info", message: `Trying on a fresh checkout: ${command}` });
    const question = { command, commit, tree, place };
    const verdict = await verdictOf(quietly(context), question, {
      output: "never",
      recheck: true,
      expectsFailure: true,
    });
    if (verdict.status === "passed") return verdict;
    verdicts.push(verdict);
  }
  const ranTests = verdicts.find(({ report }) => report?.cases.some(({ status }) => status !== "unloadable"));
  if (ranTests) return ranTests;
  const failures = verdicts.map(({ failure, digest }) => `${failure}\n${digest}`.trim()).join("\n");
  throw new HarnessError("check-failed", `No check works yet, so nothing was written.\n${failures}`, [
    "It runs on your last commit and your ignored dependencies. Install, commit or ignore what it lacks, then: gz-ia init",
    NAME_ONE,
  ]);
}

/** Approves the lines that it adds, and nothing else of the file. */
async function addSettings({ layout, env }: Context, file: string, lines: string[]): Promise<void> {
  await withLock(lockFile(layout, "trust"), async () => {
    const pending = unapproved(layout.home, file, (await readProjectConfig(layout.base, env)).gated).map(
      ({ key }) => key,
    );
    makeFolder(dirname(file));
    // At the top, where they cannot fall under a table.
    writeAtomically(file, `${lines.join("\n")}\n${readSettingsFile(file) ?? ""}`);
    const { gated } = await readProjectConfig(layout.base, env);
    approve(
      layout.home,
      file,
      gated.filter(({ key }) => !pending.includes(key)),
    );
  });
}

export async function initProject(context: Context, options: InitOptions): Promise<ProjectSetUp> {
  requireHuman(context, "init");
  const { layout, env } = context;
  const repository = requireRepository(context);
  const { file, values } = await readProjectConfig(layout.base, env);
  const isSet = (key: string): boolean => new RegExp(`^\\s*${key}\\s*=`, "m").test(readSettingsFile(file) ?? "");
  for (const key of ["check", "provider"] as const) {
    if (options[key] !== undefined && options[key] !== values[key] && isSet(key))
      throw new HarnessError("usage", `${file} already sets "${key}".`, ["Change it there, then: gz-ia trust"]);
  }
  const provider = options.provider
    ? chooseProvider(options.provider, values, env, layout.base).name
    : (values.provider ?? BUILT_IN.find(({ program }) => findProgram(program, env, layout.base))?.name ?? null);

  const given = options.check?.trim() || (await configuredCheck(context));
  const files = given ? [] : (await filesOf(repository, (await requireTarget(context)).tree)).map(fromRaw);
  const commands = given ? [given] : findChecks(layout.base, files);
  if (commands.length === 0)
    throw new HarnessError("failed", "No committed file at the root says how this project is tested.", [NAME_ONE]);
  const { enabled: sandboxed, network } = values.sandbox;
  const { command: check, status } = await tryChecks(context, commands, {
    sandboxed,
    network: sandboxed ? network : "open",
  });
  if (check !== commands[0])
    warnOf(context, {
      message: `\`${commands[0]}\` fails, so the check is \`${check}\`, which may leave tests out.`,
      hints: [`Once the first works, make it the "check" in ${file}, then: gz-ia trust`],
    });
  if (status === "failed")
    warnOf(context, { message: "Some tests already fail. No session passes until they are mended." });
  if (provider === null)
    warnOf(context, { message: "No agent client is installed. gz-ia doctor says how to get one." });

  const added = (["provider", "check"] as const).flatMap((key) => {
    const value = { provider, check }[key];
    return value === values[key] || isSet(key) ? [] : `${key} = ${JSON.stringify(value)}`;
  });
  const proposal = { file, provider, check, status, added, written: false };
  if (added.length === 0 || (options.confirm && !(await options.confirm(proposal)))) return proposal;
  await addSettings(context, file, added);
  return { ...proposal, written: true };
}
