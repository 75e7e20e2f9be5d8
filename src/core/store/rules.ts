import { join } from "node:path";
import * as v from "valibot";
import type { RunRules } from "../../base/model/start.ts";
import { exists } from "../../base/system/files.ts";
import { type Layout, stateFolder, trashFolder } from "./layout.ts";
import { inSession, stateFile } from "./state-file.ts";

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

export const rulesFile = stateFile(inSession("rules.json"), rulesSchema, { durably: true });
const trashedRules = stateFile((layout, id) => join(trashFolder(layout, id), "state/rules.json"), rulesSchema);

/** Only the rules that are set among these options. */
export function rulesAmong(options: RunRules): RunRules {
  return Object.fromEntries(
    Object.entries(options).filter(([key, value]) => Object.hasOwn(rulesSchema.entries, key) && value !== undefined),
  );
}

/** Also of a deleted session. Refuses a damaged file, since going on without it would lift a budget in silence. */
export function readRules(layout: Layout, id: string): RunRules {
  const remedy = "Remove that file, then resume the session with those options again.";
  const rules = rulesFile.readOrRefuse(layout, id, `The check and budgets of session ${id} are corrupt`, remedy);
  return rules ?? trashedRules.read(layout, id) ?? {};
}

/** Lays the rules among `options` over those that the session has. */
export function saveRules(layout: Layout, id: string, options: RunRules): void {
  const given = rulesAmong(options);
  if (Object.keys(given).length > 0) rulesFile.save(layout, id, { ...readRules(layout, id), ...given });
}

/** Puts the rules back as the supervisor knows them, whatever the file now holds. */
export function replaceRules(layout: Layout, id: string, rules: RunRules): void {
  if (exists(stateFolder(layout, id))) rulesFile.save(layout, id, Object.keys(rules).length === 0 ? null : rules);
}
