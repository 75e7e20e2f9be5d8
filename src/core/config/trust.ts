import { join } from "node:path";
import type { Config, TrustedKey } from "../../base/model/config.ts";
import { widensNetwork } from "../../base/model/network.ts";
import { LOCAL_RUNNER } from "../../base/model/runner.ts";
import type { Settings } from "../../base/model/settings.ts";
import { readJson, writeJson } from "../../base/system/files.ts";
import { INCLUDE_FILE, readSettingsFile } from "./text-file.ts";

/** A value of the project's file that needs approval. `value` is JSON, which TOML reads alike. */
export interface GatedSetting {
  group: TrustedKey;
  key: string;
  value: string;
}

/** For each config file, by its absolute path, the value approved for each key. */
type Approvals = Record<string, Record<string, string> | undefined>;

/** A setting's group and key, and its value as it was read. */
type Gate = [group: TrustedKey, key: string, value: unknown];

/** `own` is the user's config alone, and `layered` is the same with the project's file over it. */
export function gatedSettings(base: string, project: Settings, own: Config, layered: Config): GatedSetting[] {
  const gates = [...gatedHere(project, own, layered), ...gatedForRunners(base, project, own, layered)];
  return gates.map(([group, key, value]) => ({ group, key, value: JSON.stringify(value) }));
}

function* gatedHere(project: Settings, own: Config, layered: Config): Generator<Gate> {
  if (layered.sandboxedWorktrees !== own.sandboxedWorktrees) yield ["worktrees", "worktrees", project.worktrees];
  for (const key of ["install", "setup", "teardown", "check", "preview", "notify"] as const) {
    if (project[key]?.trim()) yield [key, key, project[key]];
  }
  for (const [name, settings] of Object.entries(project.services ?? {})) {
    for (const key of ["command", "env"] as const) {
      if (settings[key]) yield ["services", `services.${name}.${key}`, settings[key]];
    }
  }
  // The user's own runner may be what keeps agents off this machine.
  if (layered.runner === LOCAL_RUNNER && (own.runner ?? LOCAL_RUNNER) !== LOCAL_RUNNER)
    yield ["runners", "runner", LOCAL_RUNNER];
  if (own.sandbox.enabled && !layered.sandbox.enabled) yield ["sandbox", "sandbox.enabled", false];
  if (widensNetwork(own.sandbox.network, layered.sandbox.network))
    yield ["sandbox", "sandbox.network", layered.sandbox.network];
  for (const key of ["writable", "readable", "env"] as const) {
    const addsOne = layered.sandbox[key].some((item) => !own.sandbox[key].includes(item));
    if (addsOne) yield ["sandbox", `sandbox.${key}`, project.sandbox?.[key]];
  }
  for (const key of ["remote", "upstream", "url"] as const) {
    if (layered.publish[key] !== own.publish[key]) yield ["publish", `publish.${key}`, layered.publish[key]];
  }
  for (const [name, { command, acp }] of Object.entries(project.providers ?? {})) {
    yield ["providers", `providers.${name}.${acp ? "acp" : "command"}`, acp ?? command];
  }
}

const DEVCONTAINER_FILES = [".devcontainer/devcontainer.json", ".devcontainer.json"];

const linesOf = (file: string): string[] =>
  (readSettingsFile(file) ?? "").split("\n").flatMap((line) => line.trim() || []);

/** Whoever defines a runner, the project decides which ignored files go there, and what its dev container is. */
function* gatedForRunners(base: string, project: Settings, own: Config, layered: Config): Generator<Gate> {
  const runners = Object.entries(layered.runners);
  if (runners.length === 0) return;
  for (const [name, settings] of Object.entries(project.runners ?? {})) {
    for (const [key, value] of Object.entries(settings)) yield ["runners", `runners.${name}.${key}`, value];
  }
  if (layered.runner !== own.runner && layered.runner !== LOCAL_RUNNER) yield ["runners", "runner", layered.runner];
  for (const file of runners.some(([, { devcontainer }]) => devcontainer) ? DEVCONTAINER_FILES : []) {
    const lines = linesOf(join(base, file));
    // The line ends stay, since they say where a comment stops.
    if (lines.length > 0) yield ["runners", file, lines.join("\n")];
  }
  const included = linesOf(join(base, INCLUDE_FILE)).filter((line) => !line.startsWith("#"));
  const files = [...layered.copy, ...included];
  for (const [name, { ssh, ssh_options, image, devcontainer, slurm, command }] of files.length > 0 ? runners : [])
    yield ["copy", `copy to runner ${name}`, { files, ssh, ssh_options, image, devcontainer, slurm, command }];
}

const approvalsFile = (home: string): string => join(home, "trust.json");

/** A damaged file approves nothing, and `gz-ia trust` writes it anew. */
const readApprovals = (home: string): Approvals => Object(readJson(approvalsFile(home)));

export function unapproved(home: string, file: string, gated: GatedSetting[]): GatedSetting[] {
  if (gated.length === 0) return [];
  const approved = readApprovals(home)[file];
  return gated.filter(({ key, value }) => approved?.[key] !== value);
}

export function approve(home: string, file: string, gated: GatedSetting[]): void {
  const approved = Object.fromEntries(gated.map(({ key, value }) => [key, value]));
  writeJson(approvalsFile(home), { ...readApprovals(home), [file]: approved });
}
