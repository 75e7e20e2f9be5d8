import { createHash } from "node:crypto";
import { join } from "node:path";
import { HarnessError } from "../../../base/model/error.ts";
import type { Env } from "../../../base/model/session.ts";
import { readText, writeAtomically } from "../../../base/system/files.ts";
import { usualOutsideRoot } from "../../../core/store/outside.ts";

// Anyone can run a Gitea, and GITEA_TOKEN does not say which one issued it. A remote's name is no proof of that.

function hostOf(site: string): string {
  const url = site.includes("://") ? site : `https://${site}`;
  return URL.canParse(url) ? new URL(url).host : site;
}

export const howToLogIn = (site: string): string =>
  `Make a token at ${site}/user/settings/applications that may write repositories and issues, then: export GITEA_TOKEN=<token> GITEA_HOST=${hostOf(site)}`;

export interface GiteaToken {
  value: string;
  /** Call once the host has accepted it. It then goes to no other, whatever another repository's config says. */
  accepted(): void;
}

/** Throws unless the token is for `site`. `configured` is the Gitea that the user's config names, if any. */
export function giteaTokenFor(site: string, env: Env, configured: string | undefined): GiteaToken {
  const host = hostOf(site);
  const value = env.GITEA_TOKEN?.trim() ?? "";
  // An error about a bad header would quote it.
  if (!/^[!-~]+$/.test(value))
    throw new HarnessError("failed", `GITEA_TOKEN does not hold a token for ${host}.`, [howToLogIn(site)]);
  const file = join(usualOutsideRoot(env), "gitea-hosts", createHash("sha256").update(value).digest("hex"));
  const remembered = readText(file);
  const owner = env.GITEA_HOST?.trim() || remembered || configured;
  if (owner === undefined || hostOf(owner) !== host) {
    const doubt = owner ? `GITEA_TOKEN is for ${hostOf(owner)}` : "Nothing says which host GITEA_TOKEN is for";
    throw new HarnessError("refused", `${doubt}, so it was not sent to ${host}.`, [
      `If you made it there: export GITEA_HOST=${host}`,
    ]);
  }
  return {
    value,
    accepted() {
      if (remembered !== host) writeAtomically(file, host);
    },
  };
}
