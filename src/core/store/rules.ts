import { join } from "node:path";
import * as v from "valibot";
import { HarnessError } from "../../base/model/error.ts";
import type { RunRules } from "../../base/model/start.ts";
import { exists, removeTree, writeJsonDurably } from "../../base/system/files.ts";
import { type Layout, stateFolder } from "./layout.ts";
import { readStateFile } from "./state-file.ts";

const rulesSchema = v.partial(
  v.object({
    check: v.union([v.string(), v.literal(false)]),
    baseline: v.boolean(),
    attempts: v.number(),
    protect: v.array(v.string()),
    model: v.string(),
    maxCost: v.number(),
    maxTokens: v.number(),
    maxMemory: v.number(),
    idleTimeoutMs: v.number(),
    onLimit: v.picklist(["wait", "fail"]),
  } satisfies Record<keyof RunRules, v.GenericSchema>),
);

const rulesFile = (layout: Layout, id: string): string => join(stateFolder(layout, id), "rules.json");

/** Only the rules that are set among these options. */
export function rulesAmong(options: RunRules): RunRules {
  return Object.fromEntries(
    Object.entries(options).filter(([key, value]) => Object.hasOwn(rulesSchema.entries, key) && value !== undefined),
  );
}

export function readRules(layout: Layout, id: string): RunRules {
  const file = rulesFile(layout, id);
  const rules = readStateFile(file, rulesSchema);
  if (rules || !exists(file)) return rules ?? {};
  // Going on without them would lift a budget in silence.
  throw new HarnessError("bad-record", `The check and budgets of session ${id} are corrupt: ${file}`, [
    "Remove that file, then resume the session with those options again.",
  ]);
}

/** Lays the rules among `options` over those that the session has. */
export function saveRules(layout: Layout, id: string, options: RunRules): void {
  const given = rulesAmong(options);
  if (Object.keys(given).length > 0) writeJsonDurably(rulesFile(layout, id), { ...readRules(layout, id), ...given });
}

/** Puts the rules back as the supervisor knows them, whatever the file now holds. */
export function replaceRules(layout: Layout, id: string, rules: RunRules): void {
  const file = rulesFile(layout, id);
  if (Object.keys(rules).length === 0) removeTree(file);
  else if (exists(stateFolder(layout, id))) writeJsonDurably(file, rules);
}
