import { lastValue, readSettings } from "../../base/git/config.ts";
import { readHead, shortBranch } from "../../base/git/refs.ts";
import { listRemotes, remoteUrls } from "../../base/git/remotes.ts";
import type { Config } from "../../base/model/config.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { ForgeName } from "../../base/model/publish.ts";
import { listOf, printableLine } from "../../base/model/text.ts";
import { loadConfig, readUserSettings, requireTrust } from "../../core/config/load.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { addressOf, forgeAt, withoutPassword } from "./address.ts";
import type { Forge, ForgeAddress } from "./forges/forge.ts";
import { gitea } from "./forges/gitea.ts";
import { github } from "./forges/github.ts";
import { gitlab } from "./forges/gitlab.ts";

const FORGES: Record<ForgeName, typeof gitea> = { gitea, github, gitlab };

export interface Remote {
  name: string;
  /** Where pushes go, fit to show. */
  urls: string[];
  /** What to fetch from to see what was pushed: the name, unless pushes go to another URL. */
  pushedTo: string;
  /** The repository that is fetched from, and the one that is pushed to. */
  address: ForgeAddress | null;
  pushAddress: ForgeAddress | null;
  /** Null if it is none that we know. */
  forge: Forge | null;
}

/** The repository's remotes, and what the user has said about them. */
export interface Remotes {
  all: Remote[];
  settings: Config["publish"];
  /** From git's config: where the branch is pushed to, and where it is pulled from. */
  pushRemote: string | undefined;
  tracked: string | undefined;
  /** The remote chosen with `gh repo set-default`. */
  ghDefault: string | undefined;
}

/** `branch` is the developer's branch whose settings apply: by default, the one checked out. */
export async function readRemotes(context: Context, branch?: string | null): Promise<Remotes> {
  const base = requireRepository(context);
  const [config, user, names, git] = await Promise.all([
    loadConfig(context.layout, context.env),
    readUserSettings(context.env),
    listRemotes(base),
    readSettings(base),
  ]);
  requireTrust(config, "publish");
  const settings = config.values.publish;
  const section = `branch.${branch ?? shortBranch((await readHead(base))?.ref ?? null)}`;
  // A project's own file can set `forge` without `gz-ia trust`, so only the user's vouches for the host of `origin`.
  const originUrl = lastValue(git, `remote.${names.length === 1 ? names[0] : "origin"}.url`) ?? "";
  const configured = settings.url ?? (user.publish?.forge === "gitea" ? addressOf(originUrl)?.site : undefined);
  const describe = async (name: string): Promise<Remote> => {
    const [[url = ""], urls] = await Promise.all([remoteUrls(base, name, "fetch"), remoteUrls(base, name, "push")]);
    const [pushUrl = url] = urls;
    // `insteadOf` may lead to a mirror on disk, and then only the URL as written names the forge.
    const asWritten = (key: string) => addressOf(lastValue(git, `remote.${name}.${key}`) ?? "", settings.url);
    const address = addressOf(url, settings.url) ?? asWritten("url");
    const kind = address && (settings.forge ?? forgeAt(address));
    return {
      name,
      urls: urls.map(withoutPassword),
      pushedTo: pushUrl === url ? name : pushUrl,
      address,
      pushAddress: addressOf(pushUrl, settings.url) ?? asWritten("pushurl") ?? address,
      forge: address && kind && FORGES[kind](address, context.env, configured),
    };
  };
  return {
    all: await Promise.all(names.map(describe)),
    settings,
    pushRemote: lastValue(git, `${section}.pushremote`) ?? lastValue(git, "remote.pushdefault"),
    tracked: names.find((name) => name === lastValue(git, `${section}.remote`)),
    ghDefault: names.find((name) => lastValue(git, `remote.${name}.gh-resolved`) === "base"),
  };
}

export function remoteNamed({ all }: Remotes, name: string): Remote {
  const remote = all.find((one) => one.name === name);
  if (remote) return remote;
  throw new HarnessError("usage", `This repository has no remote "${printableLine(name)}".`, [
    all.length > 0
      ? `It has: ${listOf(all.map((one) => one.name))}.`
      : hint("Add one", ["git", "remote", "add", "origin"], "<url>"),
  ]);
}

/** As for `gh`, a remote named `upstream` makes the other a fork. */
const projectRemote = ({ ghDefault }: Remotes): string => ghDefault ?? "upstream";

/** Where `git push` goes, except that a fork is preferred to the project that the branch is pulled from. */
export function remoteToPushTo(remotes: Remotes, named?: string): Remote {
  const { all, settings, pushRemote, tracked } = remotes;
  const usual = all.length === 1 ? all[0]?.name : tracked === projectRemote(remotes) ? undefined : tracked;
  return remoteNamed(remotes, named ?? settings.remote ?? pushRemote ?? usual ?? "origin");
}

/** The remote that takes pull requests and has the issues. */
export function upstreamOf(remotes: Remotes, remote: Remote): Remote {
  const { all, settings, pushRemote, tracked = "origin" } = remotes;
  if (settings.upstream !== undefined) return remoteNamed(remotes, settings.upstream);
  const project = all.find(({ name, address }) => address && name === projectRemote(remotes));
  const parent = project ?? all.find(({ name }) => remote.name === pushRemote && name === tracked);
  return parent && parent.address?.site === remote.address?.site ? parent : remote;
}

export const NAME_THE_FORGE = 'Name it in the config, under [publish]: forge = "github", "gitlab" or "gitea"';

export function requireForge({ name, forge, address }: Remote): Forge {
  if (forge) return forge;
  throw new HarnessError("failed", `gz-ia cannot tell which forge the remote ${name} is on.`, [
    address ? NAME_THE_FORGE : hint("Its URL names no repository on a forge", ["git", "remote", "--verbose"]),
  ]);
}
