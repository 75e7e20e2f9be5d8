import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { foldersAbove, isWithin } from "../../../base/model/path.ts";
import type { Env } from "../../../base/model/session.ts";
import { listOf } from "../../../base/model/text.ts";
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
    "SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(CURL|REQUESTS)_CA_BUNDLE",
    ...CLIENTS.map(({ name }) => `${name}_.*`),
  ].join("|")})$`,
  "i",
);
/** Notes that a shell or npm keeps, from which nothing is loaded. */
const BOOKKEEPING = /^(_.*|PWD|OLDPWD|INIT_CWD|npm_.*)$/;

/** Installed programs, which no session gets a copy of: a conda environment, or a link to a toolchain as Nix makes. */
function isToolchain(base: string, place: string): boolean {
  const isInFolderWith = (marker: string): boolean =>
    [...foldersAbove(place), place].some((folder) => folder !== "" && existsSync(join(base, folder, marker)));
  const isLinked = !isWithin(base, realPathOf(join(base, place)) ?? base);
  return isInFolderWith("conda-meta") || (isLinked && isInFolderWith("bin") && !isInFolderWith("pyvenv.cfg"));
}

/** Makes each path into the base, or into another session, lead to the same place in the worktree. */
export function redirectVariables(inherited: Env, move: Move): Inherited {
  const { base, worktree } = move;
  const checkouts = checkoutsIn(move);
  const lacking = new Set<string>();

  const redirectPath = (name: string, entry: string): string => {
    // Two slashes start a host's name, as in http://app where the base is /app.
    const place = /^\/\/[^/]/.test(entry) ? null : placeInCheckout(move, entry);
    if (place === null) return entry;
    // A URL such as sqlite:////srv/dev.db is split at its colon, and must keep all its slashes.
    const own = `${/^\/*(?=\/)/.exec(entry)?.[0] ?? ""}${join(worktree, place, entry.endsWith("/") ? "/" : "")}`;
    if (BOOKKEEPING.test(name) || existsSync(own) || !existsSync(join(base, place))) return own;
    // In a repository of dotfiles, all that the user has installed lies in the base.
    if (isWithin(base, inherited.HOME ?? "/") || isToolchain(base, place)) return entry;
    lacking.add(`${place} (${name})`);
    return own;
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

  const message = `The session has no ${listOf([...lacking])}. Your checkout's is not used in its place.`;
  const hints = ["To give each session a copy, list it in .worktreeinclude, or make it in `setup`."];
  return { env, caveats: lacking.size > 0 ? [{ message, hints }] : [] };
}

/** The same for the text of a file such as `.env`. */
export function redirectSettings(text: string, move: Move): string {
  return text.replace(/^(\s*(?:export\s+)?(\w+)\s*=)(.*)/gm, (_, start: string, name: string, value: string) =>
    start.concat(redirectVariables({ [name]: value }, move).env[name] ?? value),
  );
}
