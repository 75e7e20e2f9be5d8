import { realpathSync } from "node:fs";
import { join } from "node:path";
import { DAY_MS } from "../../../base/model/duration.ts";
import { HarnessError, hint } from "../../../base/model/error.ts";
import type { Env } from "../../../base/model/session.ts";
import { exists } from "../../../base/system/files.ts";
import { withLock } from "../../../base/system/lock.ts";
import { readPlainFile } from "../../../base/system/untrusted-files.ts";
import type { Access, AgentRun, ClientJson } from "../adapter.ts";
import { homeOf } from "../client.ts";
import { codexFolder } from "../clients.ts";
import { bedrock, joinAccess } from "../clouds.ts";
import { hostsOf, variablesMatching } from "../injection.ts";
import { askCodex } from "./app-server.ts";

/** Codex renews a token that names no expiry after eight days. */
const UNDATED_LIFETIME_MS = 8 * DAY_MS;

const loginFile = (env: Env): string => join(codexFolder(env), "auth.json");

/** Whether the login would need renewing during a long run: within a day, or half its lifetime if that is shorter. */
function isDue(env: Env): boolean {
  try {
    const { tokens, last_refresh } = JSON.parse(readPlainFile(realpathSync(loginFile(env))) ?? "");
    if (!tokens.refresh_token) return false;
    const claims = JSON.parse(Buffer.from(tokens.access_token.split(".")[1] ?? "", "base64url").toString() || "{}");
    const issued = Date.parse(last_refresh) || 0;
    const expires = claims.exp * 1000 || issued + UNDATED_LIFETIME_MS;
    return expires - Date.now() < Math.min(DAY_MS, Math.max(0, expires - issued) / 2);
  } catch {
    // No subscription login, or one that is Codex's to complain of.
    return false;
  }
}

/**
 * A refresh token works once, and Codex takes no lock before using it. So one launch has Codex renew the login ahead of
 * time, while the others wait and then find it fresh.
 */
export async function renewLogin({ env, base }: AgentRun): Promise<void> {
  if (!exists(loginFile(env))) return;
  // For the user and not the repository, and not in Codex's folder, where a sandboxed agent could hold it.
  const lock = join(env.XDG_CACHE_HOME || join(homeOf(env), ".cache"), "gz-ia/codex-login.lock");
  // The file is read under the lock too, since Codex empties it before writing the new login.
  await withLock(lock, async () => {
    if (isDue(env)) await askCodex({ argv: ["codex"], cwd: base, env }, [["account/read", { refreshToken: true }]]);
  });
}

/** `config` is Codex's own, as it reports it. */
export function refuseKeyringLogin({ env, interactive }: AgentRun, config: ClientJson): void {
  const store = config.cli_auth_credentials_store;
  const isInKeyring = store === "keyring" || (store === "auto" && !exists(loginFile(env)));
  const provider = config.model_providers?.[config.model_provider];
  const needsLogin = provider ? provider.requires_openai_auth : (config.model_provider ?? "openai") === "openai";
  const hasKey = env.CODEX_ACCESS_TOKEN || (env.CODEX_API_KEY && !interactive);
  if (!isInKeyring || !needsLogin || hasKey) return;
  throw new HarnessError("refused", "Codex keeps its login in the desktop keyring, which the sandbox hides.", [
    `Put this line at the top of ${join(codexFolder(env), "config.toml")}: cli_auth_credentials_store = "file"`,
    hint("Then log in again", ["codex", "login"]),
  ]);
}

export function accessOf(env: Env, config: ClientJson): Access {
  const provider = config.model_providers?.[config.model_provider] ?? {};
  const named = [provider.env_key ?? [], Object.values<string>(provider.env_http_headers ?? {})].flat();
  const urls = [provider.base_url, config.openai_base_url, config.chatgpt_base_url, env.OPENAI_BASE_URL];
  const { region, profile } = provider.aws ?? {};
  const awsRegion = region ?? env.AWS_REGION ?? "us-east-1";
  const aws = { AWS_REGION: awsRegion, AWS_PROFILE: profile ?? env.AWS_PROFILE };
  return joinAccess([
    {
      variables: [...variablesMatching(env, /^(OPENAI|CODEX)_/), ...named],
      hosts: ["api.openai.com", "auth.openai.com", "chatgpt.com", ...hostsOf(...urls)],
    },
    ...(/^amazon-bedrock/.test(config.model_provider)
      ? [bedrock(env, aws), { hosts: [`bedrock-mantle.${awsRegion}.api.aws`] }]
      : []),
  ]);
}
