// Which checks a session's work must pass. Checks only add up: none that is given later stands in for another.

import type { SessionRecord } from "../../base/model/record.ts";
import type { RunRules } from "../../base/model/start.ts";
import { loadConfig, requireTrust } from "../../core/config/load.ts";
import type { Context } from "../../core/context/context.ts";
import { readSavedCheck } from "../../core/store/checks.ts";
import { readRules } from "../../core/store/rules.ts";

export interface Checks {
  /** The session's own command, then the config's. */
  commands: string[];
  /** Patterns of the paths that it may not change. */
  protect: string[];
}

const distinct = (...texts: (string | false | null | undefined)[]): string[] =>
  [...new Set(texts)].flatMap((text) => text || []);

export async function configuredCheck({ layout, env }: Context): Promise<string | null> {
  const loaded = await loadConfig(layout, env);
  requireTrust(loaded, "check");
  return loaded.values.check;
}

/** The config's patterns, and the session's own. */
export async function protectedPatterns({ layout, env }: Context, { protect = [] }: RunRules): Promise<string[]> {
  return distinct(...(await loadConfig(layout, env)).values.protect, ...protect);
}

async function orNone(context: Context, commands: string[], rules: RunRules): Promise<Checks | null> {
  if (commands.length === 0 && !rules.protect?.length) return null;
  return { commands, protect: await protectedPatterns(context, rules) };
}

/** At the end of a turn. The config's check applies to an agent that may write, and not to a plain command. Null if there are none. */
export async function checksOfRun(context: Context, record: SessionRecord, rules: RunRules): Promise<Checks | null> {
  if (!record.isWorktree) return null;
  const takesConfigured = record.provider !== null && record.permission !== "readonly" && rules.check !== false;
  return orNone(context, distinct(rules.check, takesConfigured && (await configuredCheck(context))), rules);
}

/** Before the work is integrated or published. Null if there are none. */
export async function checksToLand(context: Context, { id }: SessionRecord): Promise<Checks | null> {
  const { layout } = context;
  const rules = readRules(layout, id);
  const commands = distinct(rules.check, await configuredCheck(context));
  // The config is a file in the checkout, so its check may be missing on the branch that is now checked out.
  const recorded = rules.check !== false && readSavedCheck(layout, id)?.command;
  return orNone(context, commands.length > 0 ? commands : distinct(recorded), rules);
}
