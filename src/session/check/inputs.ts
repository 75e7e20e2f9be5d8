// Everything that a verdict depends on. What is missing here gives a stale pass, so settings and variables count
// unless they are listed as having no effect.

import { createHash } from "node:crypto";
import { existsSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { foldersOf } from "../../base/git/populate.ts";
import type { Config } from "../../base/model/config.ts";
import type { Env } from "../../base/model/session.ts";
import { isExecutable } from "../../base/system/spawn.ts";
import { loadConfig } from "../../core/config/load.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { findInBase, includesOf } from "../provision/provision.ts";
import { findSiblings } from "../provision/siblings.ts";
import { surveyBase } from "../provision/survey.ts";
import type { Place } from "./place.ts";

/** One command on one commit. Only the commit's tree counts, and not its history. */
export interface Question {
  command: string;
  commit: string;
  tree: string;
  place: Place;
}

export interface Inputs {
  /** A hash, so that no variable's value is stored. */
  key: string;
  /** The ignored files that the checkout gets from the base, and the siblings that it uses. They are too large to hash. */
  copied: string[];
}

const IDLE_SETTINGS: (keyof Config)[] = [
  "check",
  "preview",
  "protect",
  "provider",
  "providers",
  "publish",
  "notify",
  "jobs",
  "spare",
  "runner",
  "runners",
];
/** These differ from one terminal or login to the next. */
const IDLE_VARIABLES = new RegExp(
  `^(${[
    "_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|COLORTERM|WINDOWID|STY|GPG_TTY|DISPLAY|XAUTHORITY|SECURITYSESSIONID",
    "INVOCATION_ID|JOURNAL_STREAM|TERM|(TERM|TMUX|SSH|ITERM|KITTY|WEZTERM|KONSOLE|GNOME_TERMINAL|WT|VSCODE)_.*",
    "TMUX|(XDG_SESSION|DBUS|STARSHIP|GZ_IA)_.*",
  ].join("|")})$`,
);
const SCRIPT = /\.((ba|z)?sh|[cm]?[jt]s|py|rb|pl|mk)$/;

/** Changes when a file is written or replaced, and when a folder gains or loses an entry. */
function stampOf(path: string): string | null {
  return existsSync(path) ? `${realpathSync(path)} ${statSync(path).ctimeMs}` : null;
}

/** The folders of the PATH, and the programs and scripts outside the tree that the commands name. */
function programStamps(commands: string, { PATH = "", HOME = "" }: Env): (string | null)[] {
  const folders = PATH.split(":").filter(isAbsolute);
  const named = commands
    .replace(/~(?=\/)|\$HOME\b|\$\{HOME\}/g, () => HOME)
    .split(/[\s"';&|()<>=]+/)
    .filter(Boolean)
    .flatMap((word) => (isAbsolute(word) ? word : folders.map((folder) => join(folder, word))))
    .filter((path) => existsSync(path) && (SCRIPT.test(path) || isExecutable(path)));
  return [...folders, ...named].map(stampOf);
}

async function copiedFromBase(context: Context, config: Config, { commit, place }: Question): Promise<string[]> {
  const { base } = context.layout;
  const { dependencies, builds } = await findInBase(
    context,
    config,
    await foldersOf(requireRepository(context), commit),
  );
  const built = builds.found.map(({ path }) => path);
  const { paths } = await includesOf(context, config, [...dependencies.paths, ...built]);
  // Any other build folder is a cache, which its tool brings up to date with the tree.
  const virtualenvs = built.filter((path) => existsSync(join(base, path, "pyvenv.cfg")));
  const siblings = findSiblings(base, (await surveyBase(context)).outward);
  return [...paths, ...(place.runner ? [] : [...dependencies.paths, ...virtualenvs, ...siblings])]
    .map((path) => join(base, path))
    .filter((path) => existsSync(path));
}

const sortedWithout = (values: object, isIdle: (name: string) => boolean): [string, unknown][] =>
  Object.entries(values)
    .filter(([name, value]) => value !== undefined && !isIdle(name))
    .sort(([one], [other]) => (one < other ? -1 : 1));

export async function inputsOf(context: Context, question: Question): Promise<Inputs> {
  const { layout, env } = context;
  const { command, tree, place } = question;
  const { values: config } = await loadConfig(layout, env);
  const copied = await copiedFromBase(context, config, question);
  const services = Object.values({ ...config.services }).map((service) => service.command);
  const inputs = {
    tree,
    command,
    place: [place.runner, place.sandboxed, place.network],
    base: layout.base,
    settings: sortedWithout(config, (name) => IDLE_SETTINGS.includes(name as keyof Config)),
    variables: sortedWithout(env, (name) => IDLE_VARIABLES.test(name)),
    programs: programStamps([config.install, config.setup, ...services, command].join("\n"), env),
    copied: copied.map((path) => [path, stampOf(path)]),
  };
  return { key: createHash("sha256").update(JSON.stringify(inputs)).digest("hex"), copied };
}
