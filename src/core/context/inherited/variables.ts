import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { isWithin } from "../../../base/model/path.ts";
import type { Env } from "../../../base/model/session.ts";
import { listOf } from "../../../base/model/text.ts";
import { isExecutable } from "../../../base/system/spawn.ts";
import { CLIENTS } from "../../providers/clients.ts";
import { checkoutsIn, type Move, placeInCheckout, realPathOf } from "./checkout-paths.ts";

export interface Caveat {
  message: string;
  hints: string[];
}

/** Variables for a session, and what could not be arranged. */
export interface Inherited {
  env: Env;
  caveats: Caveat[];
}

/** These locate the user's own folders and logins, not code. direnv loads the base's values again if its own change. */
const PERSONAL = new RegExp(
  `^(${[
    "HOME|SHELL|TMPDIR|TMP|TEMP|TMUX|SSH_AUTH_SOCK|XAUTHORITY|(XDG|DIRENV|GIT|GZ_IA|AWS)_.*",
    "AZURE_CONFIG_DIR|CLOUDSDK_CONFIG|DOCKER_CONFIG|GH_CONFIG_DIR|GNUPGHOME|GOOGLE_APPLICATION_CREDENTIALS",
    "KUBECONFIG|NETRC|PASSWORD_STORE_DIR|NPM_CONFIG_USERCONFIG",
    ...CLIENTS.map(({ name }) => `${name}_.*`),
  ].join("|")})$`,
  "i",
);
/** Notes that a shell or npm keeps, from which nothing is loaded. */
const BOOKKEEPING = /^(_.*|PWD|OLDPWD|INIT_CWD|npm_.*)$/;
const CODE = /\.([cm]?[jt]s|py|rb|pl|php|lua|(ba|z)?sh|so|dylib|jar)$/;

function isInCondaEnvironment(base: string, path: string): boolean {
  return path !== base && (existsSync(join(path, "conda-meta")) || isInCondaEnvironment(base, dirname(path)));
}

/** What becomes of a path that the base has and the session lacks. */
function whenLacking({ base }: Move, place: string, home: string): "tool" | "data" | "code" {
  const original = join(base, place);
  // A link to a toolchain, as Nix makes; a repository of dotfiles; an environment that cannot be copied.
  if (!isWithin(base, realPathOf(original) ?? base) && !existsSync(join(base, place.split("/")[0] ?? "", "pyvenv.cfg")))
    return "tool";
  if (isWithin(base, home) || isInCondaEnvironment(base, original)) return "tool";
  return existsSync(`${original}/`) || isExecutable(original) || CODE.test(place) ? "code" : "data";
}

/** Makes each path into the base, or into another session, lead to the same place in the worktree. */
export function redirectVariables(inherited: Env, move: Move): Inherited {
  const { base, worktree } = move;
  const checkouts = checkoutsIn(move);
  const lacking = { code: new Set<string>(), data: new Set<string>(), tool: new Set<string>() };

  const redirectPath = (name: string, entry: string): string => {
    const place = placeInCheckout(move, entry);
    if (place === null) return entry;
    const own = join(worktree, place, entry.endsWith("/") ? "/" : "");
    if (BOOKKEEPING.test(name) || existsSync(own) || !existsSync(join(base, place))) return own;
    const kind = whenLacking(move, place, inherited.HOME ?? "/");
    lacking[kind].add(`${place} (${name})`);
    return kind === "code" ? own : entry;
  };

  const amongWords = new RegExp(`${checkouts.source}(?:/[^\\s"':;,]*)?`, "g");
  const redirect = (name: string, entry: string): string => {
    const isOnePath = isAbsolute(entry) && (!/[\s,;]/.test(entry) || existsSync(entry));
    return isOnePath ? redirectPath(name, entry) : entry.replace(amongWords, (path) => redirectPath(name, path));
  };

  const env = { ...inherited };
  for (const [name, value] of Object.entries(inherited)) {
    if (!value?.includes("/") || PERSONAL.test(name)) continue;
    // The base's own name may hold the colon that separates entries.
    const whole = base.includes(":") ? value.replace(checkouts, () => worktree) : value;
    env[name] = whole.replace(/(?:file:\/\/|[^:])+/g, (entry) => redirect(name, entry));
  }

  const caveats: Caveat[] = [];
  const hints = ["To give each session a copy, list it in .worktreeinclude, or make it in `setup`."];
  if (lacking.code.size > 0) {
    const message = `The session has no ${listOf([...lacking.code])}. Your checkout's is not used in its place.`;
    caveats.push({ message, hints });
  }
  if (lacking.data.size > 0) {
    caveats.push({ message: `The session uses your checkout's own ${listOf([...lacking.data])}.`, hints });
  }
  return { env, caveats };
}
