import { isAbsolute, join } from "node:path";
import {
  type ConfigEntry,
  configInEnvironment,
  overridesIn,
  withConfigInEnvironment,
  withOverrides,
} from "../../base/git/environment.ts";
import type { Env } from "../../base/model/session.ts";
import { matchesWildcard } from "../../base/model/wildcard.ts";
import { CLIENTS } from "../../core/providers/clients.ts";

const words = (text: string): string[] => text.trim().split(/\s+/);

const IN_HOME = words(`
  .ssh .gnupg .netrc .authinfo .git-credentials .git-credential-cache .password-store .pki
  .aws .azure .kube .oci .boto .s3cfg .gsutil .docker .fly .vault-token .terraformrc .terraform.d/credentials.tfrc.json
  .pulumi/credentials.json .wrangler .databrickscfg .pgpass .my.cnf .pypirc .gem/credentials .cargo/credentials
  .cargo/credentials.toml .m2/settings.xml .gradle/gradle.properties .composer/auth.json .cache/huggingface/token
  .mozilla snap/firefox snap/chromium .var/app .thunderbird .bash_history .zsh_history .Xauthority
`);
const IN_CONFIG = words(`
  git/credentials gh hub glab-cli tea github-copilot gcloud doctl hcloud rclone netlify configstore .wrangler
  op sops containers/auth.json composer/auth.json google-chrome chromium BraveSoftware microsoft-edge mozilla
  google-chrome-beta google-chrome-unstable opera vivaldi
`);
const IN_DATA = words("keyrings kwalletd com.vercel.cli fish/fish_history");

/** Variables that move one of those elsewhere. */
const LOCATING_VARIABLES = words(`
  AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE AZURE_CONFIG_DIR CLOUDSDK_CONFIG DOCKER_CONFIG GH_CONFIG_DIR
  GNUPGHOME GOOGLE_APPLICATION_CREDENTIALS KUBECONFIG NETRC PASSWORD_STORE_DIR XAUTHORITY
`);

const SECRET_VARIABLE =
  /TOKEN(?!S|IZER)|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|APIKEY|(^|_)(KEY|PAT|PASS|AUTH|JWT|DSN)(_|$)|^(AWS|AZURE|ARM|OP_SESSION|BW)_/i;
const HOST_SERVICE_VARIABLE =
  /^(SSH_(AGENT_PID|ASKPASS)|GIT_ASKPASS|GPG_AGENT_INFO|KRB5CCNAME|DBUS_\w+|DOCKER_HOST|TMUX(_PANE)?|STY|(WAYLAND_)?DISPLAY|WSL_INTEROP|VSCODE_\w*(IPC|ASKPASS)\w*)$/;
const OWN_VARIABLE = /^(GZ_IA_|GIT_CONFIG_|(https?|all)_proxy$)/i;

/** Over HTTP a lone user name is often a token; over SSH it is only a name. */
const URL_CREDENTIALS = /(?<=\bhttps?:\/\/)[^/@\s]+@|(?<=:\/\/)[^/@\s:]*:[^/@\s]+@/g;
const SECRET_SETTING = /^credential\.|\.(extraheader|cookiefile|askpass|\w*(token|password|pass|secret|apikey))$/i;

const hasUrlCredentials = (text: string): boolean => text.search(URL_CREDENTIALS) >= 0;

export function credentialPaths(home: string, env: Env): string[] {
  return [
    ...IN_HOME.map((path) => join(home, path)),
    ...IN_CONFIG.map((path) => join(env.XDG_CONFIG_HOME || join(home, ".config"), path)),
    ...IN_DATA.map((path) => join(env.XDG_DATA_HOME || join(home, ".local/share"), path)),
    ...CLIENTS.flatMap((client) => client.userFiles({ ...env, HOME: home }).all),
    ...LOCATING_VARIABLES.flatMap((name) => env[name]?.split(":") ?? []),
  ].filter((path) => isAbsolute(path));
}

/** A name in `kept` may hold `*`. */
export function withoutSecretVariables(env: Env, kept: string[]): Env {
  const isKept = (name: string): boolean => OWN_VARIABLE.test(name) || kept.some((own) => matchesWildcard(own, name));
  const isSecret = (name: string, value = ""): boolean =>
    SECRET_VARIABLE.test(name) || HOST_SERVICE_VARIABLE.test(name) || hasUrlCredentials(value);
  const rest = Object.fromEntries(
    Object.entries(env).filter(([name, value]) => isKept(name) || !isSecret(name, value)),
  );
  const settings = withoutSecretSettings(configInEnvironment(env));
  return withOverrides(withConfigInEnvironment(rest, settings), withoutSecretSettings(overridesIn(env)));
}

export function isSecretSetting([key, value]: ConfigEntry): boolean {
  return SECRET_SETTING.test(key) || hasUrlCredentials(key) || hasUrlCredentials(value);
}

export function withoutSecretSettings(entries: ConfigEntry[]): ConfigEntry[] {
  return entries
    .filter(([key]) => !SECRET_SETTING.test(key))
    .map(([key, value]) => [key.replace(URL_CREDENTIALS, ""), value.replace(URL_CREDENTIALS, "")]);
}

/** Files whose registry settings are needed inside and whose tokens are not. */
export function registryFiles(home: string, env: Env): string[] {
  const npmrc = env.npm_config_userconfig ?? env.NPM_CONFIG_USERCONFIG ?? [];
  const usual = [".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".config/pip/pip.conf", ".pip/pip.conf"];
  return usual.map((name) => join(home, name)).concat(npmrc);
}

export function withoutTokenLines(text: string): string {
  const tokenLine = /^.*(_auth(Token)?|password|extraheader|npmAuth(Token|Ident)|\btoken)"?\s*[=:\s].*$/gim;
  return text.replace(tokenLine, "").replace(URL_CREDENTIALS, "");
}
