import type { Config, LoadedConfig } from "../../../base/model/config.ts";
import { HarnessError } from "../../../base/model/error.ts";
import type { SessionRecord } from "../../../base/model/record.ts";
import {
  CONTAINER_RUNNER,
  isContainer,
  LOCAL_RUNNER,
  type RunnerSettings,
  runnerNames,
} from "../../../base/model/runner.ts";
import type { Env } from "../../../base/model/session.ts";
import type { SessionOptions } from "../../../base/model/start.ts";
import { headline } from "../../../base/model/text.ts";
import { listFolder } from "../../../base/system/files.ts";
import { requireTrust } from "../../../core/config/load.ts";
import type { Context } from "../../../core/context/context.ts";
import { builtInContainer } from "../../../runners/far/places/built-in.ts";
import { installedEngine } from "../../../runners/far/places/engine.ts";
import { installCommandFor } from "../../provision/dependencies.ts";

/** Undefined for this machine. A subagent runs beside its parent, and a session with no worktree where it is started. */
export function chooseRunner(
  loaded: LoadedConfig,
  { on, isolation, provider }: SessionOptions & { provider?: string },
  parent: SessionRecord | null,
  env: Env,
  lacksSandbox = false,
): SessionRecord["runner"] {
  const { runner, runners } = loaded.values;
  const mustStay = parent !== null || isolation === "none";
  const standIn = lacksSandbox && installedEngine(env) ? CONTAINER_RUNNER : null;
  const name = on ?? (mustStay ? null : (runner ?? standIn));
  if (name === LOCAL_RUNNER && on === undefined) requireTrust(loaded, "runners");
  if (name === null || name === LOCAL_RUNNER) return undefined;
  if (mustStay) {
    const why = parent ? "A subagent runs where its parent does" : "A session on a runner needs a worktree";
    throw new HarnessError("usage", `${why}.`, ["Leave out --on."]);
  }
  const own = Object.hasOwn(runners, name) ? runners[name] : undefined;
  const settings = own ?? (name === CONTAINER_RUNNER ? builtInContainer(provider ?? null, env) : undefined);
  if (settings === undefined) {
    throw new HarnessError("usage", `There is no runner named "${headline(name, 40)}".`, [
      `The runners are: ${runnerNames(runners).join(", ")}.`,
      'To add one, put in ~/.config/gz-ia/config.toml: [runners.<name>] and below it ssh = "me@host"',
    ]);
  }
  requireTrust(loaded, "runners");
  if (!isContainer(settings)) return { name, settings };
  // The session stays with this engine, even if the other is installed later.
  const engine = settings.engine ?? installedEngine(env);
  return { name, settings: { ...settings, ...(engine && { engine }) } };
}

const INSTALLED = ["node_modules", ".venv", "venv"];

/** A session here gets these from the developer's checkout, and one on a runner does not. */
export function tellWhatStays(context: Context, { setup }: Config, { devcontainer }: RunnerSettings): void {
  if (setup !== null || devcontainer) return;
  const names = listFolder(context.layout.base);
  const install = names.map(installCommandFor).find(Boolean) ?? "<the command that installs them>";
  const installed = INSTALLED.find((name) => names.includes(name));
  const [message, command] = installed
    ? [`${installed} is not sent to a runner, so the session has no dependencies.`, install]
    : ["Submodules are not sent to a runner, and work in one does not come back.", "git submodule update --init"];
  if (installed || names.includes(".gitmodules"))
    context.notify({ level: "info", message, hints: [`To have them there, add to the config: setup = "${command}"`] });
}
