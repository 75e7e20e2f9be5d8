import { type Setting, valuesOf } from "../../../base/git/config.ts";
import type { ConfigEntry } from "../../../base/git/environment.ts";
import { hasUrlCredentials } from "../../../base/git/secrets.ts";
import { shellWord } from "../../../base/model/text.ts";

/** A URL that reaches no server: git's `ext` transport runs our refusal in its place, with no shell in between. */
const deadEndFor = (folder: string): string => `ext::sh ${folder.replace(/[% ]/g, "%$&")}/refuse-push `;
const EXPLAIN = 'sh "$(git config gz-ia.guard)/refuse-push"';

/** Git stops at this value before it reads any URL. It leaves no event, so it is the last resort. */
const STOP_EVERY_PUSH: ConfigEntry = [
  "push.recurseSubmodules",
  "(gz-ia: a session cannot push; commit your work here)",
];

export interface GuardSettings {
  /** For every git command of the session. Safe to be read twice. */
  shared: ConfigEntry[];
  worktreeOnly: ConfigEntry[];
  baseOnly: ConfigEntry[];
  submodules: ConfigEntry[];
}

/** These run no file of the project's, and look at the files of the checkout that they filter. */
const SELF_CONTAINED_FILTER = /^filter\.(lfs|annex|git-crypt[\w-]*)\./;

/** The key and command of each filter that may run a file of the project's. */
export function projectFilters(settings: Setting[]): [key: string, command: string][] {
  const filters = settings.filter(({ key }) => /^filter\..+\.(clean|smudge|process)$/.test(key));
  const commands = new Map(filters.map(({ key, value }) => [key, value]));
  return [...commands].filter(([key, command]) => command !== "" && !SELF_CONTAINED_FILTER.test(key));
}

/**
 * Git starts a filter in the worktree, where `./filter.sh` or `python -m name` would find a sandboxed session's file.
 * With these settings any git but the session's own starts the filter in the base checkout.
 */
export function filtersFromBase(settings: Setting[], id: string, base: string): ConfigEntry[] {
  // To git, `%` starts a placeholder in the command of a filter that is not a `process`.
  const folderFor = (key: string): string => shellWord(key.endsWith(".process") ? base : base.replaceAll("%", "%%"));
  return projectFilters(settings).map(([key, command]) => [
    key,
    `[ "$GZ_IA_SESSION" = ${id} ] || cd ${folderFor(key)} || exit; ${command}`,
  ]);
}

function remoteNames(settings: Setting[]): string[] {
  return [...new Set(settings.flatMap(({ key }) => key.match(/^remote\.(.+)\.(?:push)?url$/)?.[1] ?? []))];
}

/** `canResetLists`: from git 2.46 an empty `pushurl` clears the earlier ones. */
export function guardSettings(folder: string, settings: Setting[], canResetLists: boolean): GuardSettings {
  const deadEnd = deadEndFor(folder);
  const barrier: ConfigEntry[] = [
    // `user` keeps the transport closed to URLs that come from a repository's files, such as a submodule's.
    ["protocol.ext.allow", "user"],
    [`url.${deadEnd}.pushInsteadOf`, ""],
  ];
  const guard: GuardSettings = {
    shared: [
      ["core.hooksPath", `${folder}/hooks`],
      ["gz-ia.guard", folder],
      // Housekeeping rewrites every ref, which the hook would refuse.
      ["gc.auto", "0"],
      ["gc.packRefs", "false"],
      ["maintenance.auto", "false"],
      ["fetch.pruneTags", "false"],
      // A rebase would also move the developer's branches that lie in its range.
      ["rebase.updateRefs", "false"],
      // Checking out a remote's branch by its bare name replaces the files before the hook can refuse the new branch.
      ["checkout.guess", "false"],
      // Otherwise a bare `git push` would stop at the missing upstream, and advise setting one.
      ["push.default", "current"],
      ...barrier,
    ],
    worktreeOnly: [],
    baseOnly: [],
    submodules: barrier,
  };
  for (const remote of remoteNames(settings)) {
    guard.shared.push([`remote.${remote}.tagOpt`, "--no-tags"]);
    blockRemote(guard, deadEnd, remote, settings, canResetLists);
  }
  return guard;
}

/** The catch-all rewrite misses a remote that has a `pushurl`, and loses to any rewrite of the user's own. */
function blockRemote(
  guard: GuardSettings,
  deadEnd: string,
  remote: string,
  settings: Setting[],
  canResetLists: boolean,
): void {
  const valuesLike = (pattern: RegExp): string[] =>
    settings.filter(({ key }) => pattern.test(key)).map(({ value }) => value);
  const pushUrls = valuesOf(settings, `remote.${remote}.pushurl`).filter(Boolean);
  const pushUrl = `remote.${remote}.pushurl`;
  if (pushUrls.length === 0) {
    const urls = valuesOf(settings, `remote.${remote}.url`);
    // Of two rewrites of the same length git takes the first, which is the user's. And ours must not copy a password.
    if (urls.some(hasUrlCredentials) || valuesLike(/^url\..*\.pushinsteadof$/).some((prefix) => urls.includes(prefix)))
      guard.shared.push([pushUrl, deadEnd]);
    else guard.shared.push(...urls.map((url): ConfigEntry => [`url.${deadEnd}.pushInsteadOf`, url]));
    return;
  }
  if (canResetLists) {
    guard.shared.push([pushUrl, ""], [pushUrl, deadEnd]);
    return;
  }
  // `insteadOf` does apply to a `pushurl`, but to fetches as well.
  const others = valuesLike(/^(remote|submodule)\..*\.url$|^url\..*\.insteadof$/);
  if (!pushUrls.some((url) => hasUrlCredentials(url) || others.some((other) => other.startsWith(url)))) {
    guard.shared.push(...pushUrls.map((url): ConfigEntry => [`url.${deadEnd}.insteadOf`, url]));
  } else if (
    pushUrls.every((url) => /^(\.|\/|file:)/.test(url)) &&
    valuesOf(settings, `remote.${remote}.receivepack`).length === 0
  ) {
    guard.worktreeOnly.push([`remote.${remote}.receivepack`, EXPLAIN]);
    guard.baseOnly.push(STOP_EVERY_PUSH);
  } else {
    guard.shared.push(STOP_EVERY_PUSH);
  }
}
