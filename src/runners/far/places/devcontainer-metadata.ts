import { shellWord } from "../../../base/model/text.ts";

/** What a container is made from. */
export interface Blueprint {
  image: string;
  user?: string | undefined;
  env: Record<string, string>;
  setup?: string;
}

/** A line for the shell, a program with its arguments, or several of those by name. */
type Command = string | string[] | Record<string, string | string[]>;

const CREATE_COMMANDS = ["onCreateCommand", "updateContentCommand", "postCreateCommand"] as const;

/** The settings of a devcontainer.json, of a feature or of a base image, with their `${…}` still in them. */
export interface Metadata extends Partial<Record<(typeof CREATE_COMMANDS)[number], Command>> {
  containerUser?: string;
  remoteUser?: string;
  containerEnv?: Record<string, string>;
  remoteEnv?: Record<string, string | null>;
  [key: string]: unknown;
}

/** These reach out of the container, or belong to an editor's way of starting one. */
const NOT_USED = [
  ...["mounts", "workspaceMount", "runArgs", "initializeCommand", "privileged", "capAdd", "securityOpt"],
  ...["appPort", "forwardPorts", "entrypoint", "postStartCommand", "postAttachCommand"],
];

const WORKSPACE = /\$\{containerWorkspaceFolder\}/;
const VARIABLE = /\$\{(localEnv|env|containerEnv):([^:}]*)(?::([^}]*))?\}/g;
const UNKNOWABLE = /\$\{(localWorkspaceFolder(Basename)?|containerWorkspaceFolderBasename|devcontainerId)\}/;

/** This machine's variables count as unset. */
function expand(text: string, env: Record<string, string>): string {
  return text.replace(VARIABLE, (_whole, scope: string, name: string, fallback = "") =>
    scope === "containerEnv" ? (env[name] ?? fallback) : fallback,
  );
}

function wordsOf(command: Command): string[][] {
  if (typeof command === "string") return [["sh", "-c", command]];
  return Array.isArray(command) ? [command] : Object.values(command).flatMap(wordsOf);
}

/** `layers` go from the base image to the project's file, which is `file`. `imageEnv` has the image's own variables. */
export function interpret(
  layers: Metadata[],
  file: Metadata,
  imageEnv: string[],
): Omit<Blueprint, "image"> & { passedOver: string[] } {
  const all = [...layers, file];
  const passedOver = new Set(NOT_USED.filter((key) => all.some((layer) => layer[key])));
  for (const [whole, scope] of JSON.stringify(all).matchAll(VARIABLE))
    if (scope !== "containerEnv") passedOver.add(whole);

  const env: Record<string, string> = {};
  const inherited = Object.fromEntries(imageEnv.map((entry) => entry.split(/=(.*)/s)));
  for (const key of ["containerEnv", "remoteEnv"] as const) {
    const before = { ...inherited, ...env };
    const merged: Record<string, string | null> = Object.assign({}, ...layers.map((layer) => layer[key]));
    for (const [name, value] of Object.entries(merged)) {
      if (value === null || WORKSPACE.test(value) || UNKNOWABLE.test(value)) passedOver.add(`${key}.${name}`);
      else env[name] = expand(String(value), before);
    }
  }

  // Setup starts in the checkout.
  const quote = (word: string): string =>
    expand(word, { ...inherited, ...env })
      .split(WORKSPACE)
      .map(shellWord)
      .join('"$PWD"');
  const lines = CREATE_COMMANDS.flatMap((key) =>
    layers
      .flatMap((layer) => wordsOf(layer[key] || {}))
      .flatMap((words) => {
        if (!words.some((word) => UNKNOWABLE.test(word))) return words.map(quote).join(" ") || [];
        passedOver.add(key);
        return [];
      }),
  );

  const last = (key: "remoteUser" | "containerUser"): string =>
    expand(layers.findLast((layer) => layer[key])?.[key] ?? "", {});
  const user = last("remoteUser") || last("containerUser") || undefined;
  return { user, env, setup: lines.join(" && "), passedOver: [...passedOver] };
}
