import { isAbsolute, join } from "node:path";
import type { Setting } from "../../base/git/config.ts";
import {
  configInEnvironment,
  overridesIn,
  withConfigInEnvironment,
  withOverrides,
} from "../../base/git/environment.ts";
import { hasUrlCredentials, withoutSecretSettings, withoutUrlCredentials } from "../../base/git/secrets.ts";
import type { Env } from "../../base/model/session.ts";
import { matchesWildcard } from "../../base/model/text.ts";
import { statOf } from "../../base/system/files.ts";
import { CLIENTS } from "../../core/providers/clients.ts";
import { realLocation } from "./mounts.ts";

const words = (text: string): string[] => text.trim().split(/\s+/);

const IN_HOME = words(`
  .ssh .gnupg .netrc .authinfo .git-credentials .git-credential-cache .password-store .pki
  .aws .azure .kube .oci .boto .s3cfg .gsutil .docker .fly .vault-token .terraformrc .terraform.d/credentials.tfrc.json
  .pulumi/credentials.json .wrangler .databrickscfg .pgpass .my.cnf .pypirc .gem/credentials .cargo/credentials
  .cargo/credentials.toml .m2/settings.xml .gradle/gradle.properties .composer/auth.json .cache/huggingface/token .cache/huggingface/stored_tokens
  .mozilla snap/firefox snap/chromium .var/app .thunderbird .bash_history .zsh_history .Xauthority
`);
const IN_CONFIG = words(`
  git/credentials gh hub glab-cli tea github-copilot gcloud doctl hcloud rclone netlify configstore .wrangler
  op sops containers/auth.json composer/auth.json google-chrome chromium BraveSoftware microsoft-edge mozilla
  google-chrome-beta google-chrome-unstable opera vivaldi
`);
const IN_DATA = words("keyrings kwalletd com.vercel.cli fish/fish_history");

/** Variables that move one of those elsewhere. Any other whose name speaks of a secret counts too, if it names a file. */
const LOCATING_VARIABLES = words(`
  AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE AWS_CONFIG_FILE AZURE_CONFIG_DIR BOTO_CONFIG CLOUDSDK_CONFIG
  DATABRICKS_CONFIG_FILE DIGITALOCEAN_CONFIG DOCKER_CERT_PATH DOCKER_CONFIG GOOGLE_APPLICATION_CREDENTIALS FLY_CONFIG_DIR GH_CONFIG_DIR GLAB_CONFIG_DIR
  GNUPGHOME HCLOUD_CONFIG HISTFILE HUB_CONFIG KUBECONFIG NETRC OCI_CLI_CONFIG_FILE OP_CONFIG_DIR PASSWORD_STORE_DIR
  PGPASSFILE PGSERVICEFILE RCLONE_CONFIG S3CMD_CONFIG TF_CLI_CONFIG_FILE XAUTHORITY
`);

/** Variables that move a tool's whole folder, of which only these files are secret. */
const IN_MOVED_FOLDERS = {
  CARGO_HOME: ["credentials", "credentials.toml"],
  COMPOSER_HOME: ["auth.json"],
  GRADLE_USER_HOME: ["gradle.properties"],
  HF_HOME: ["token", "stored_tokens"],
  MAVEN_USER_HOME: ["settings.xml"],
  PULUMI_HOME: ["credentials.json"],
  XDG_CACHE_HOME: ["huggingface/token", "huggingface/stored_tokens"],
  ZDOTDIR: [".zsh_history"],
};

const SECRET_VARIABLE =
  /TOKEN(?!S|IZER)|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|APIKEY|_PWD$|(SLACK|DISCORD|TEAMS)_\w*WEBHOOK|(^|_)(KEY|PAT|PASS|AUTH|JWT|DSN)(_|$)/i;
/** direnv and mise note in these every variable that they have loaded, with its value. */
const COPYING_VARIABLE = /^(DIRENV_DIFF|__MISE_(DIFF|SESSION))$/;
/** In a connection string, or a URL's query. */
const SECRET_PARAMETER = /[;?&] ?(password|pwd|secret|(access_)?token|(api[-_]?|account)key)=/i;
const CLOUD_VARIABLE = /^(AWS|AZURE|ARM|OP_SESSION|BW)_/i;
const HOST_SERVICE_VARIABLE =
  /^(SSH_(AGENT_PID|ASKPASS)|GIT_ASKPASS|GPG_AGENT_INFO|KRB5CCNAME|DBUS_\w+|DOCKER_HOST|TMUX(_PANE)?|STY|(WAYLAND_)?DISPLAY|WSL_INTEROP|VSCODE_\w*(IPC|ASKPASS)\w*)$/;
const OWN_VARIABLE = /^(GZ_IA_|GIT_CONFIG_|(https?|all)_proxy$)/i;

/** The file of `credential.helper = store --file=...`, a cookie jar, or a TLS key. */
function filesNamedIn({ key, value }: Setting, home: string): string[] {
  const stored = /^credential\.(.+\.)?helper$/.test(key) && /--file[= ]\s*["']?([^"']+)/.exec(value)?.[1]?.trim();
  const file = /^http\.(.+\.)?(cookiefile|sslkey)$/.test(key) ? value : stored;
  return file ? [file.replace(/^(~|\$HOME)(?=\/)/, () => home)] : [];
}

/** The usual place of a credential is listed even where a variable has moved it, as an old one may lie there. */
export function credentialPaths(home: string, env: Env, settings: Setting[], kept: string[]): string[] {
  const inEach = (folders: (string | undefined)[], names: string[]): string[] =>
    folders.flatMap((folder) => (folder ? names.map((name) => join(folder, name)) : []));
  const namesSecretFile = ([name, value = ""]: [string, string | undefined]): boolean =>
    SECRET_VARIABLE.test(name) &&
    !kept.some((own) => matchesWildcard(own, name)) &&
    isAbsolute(value) &&
    statOf(realLocation(value) ?? "/")?.isFile() === true;
  return [
    ...inEach([home], IN_HOME),
    ...inEach([env.XDG_CONFIG_HOME, join(home, ".config")], IN_CONFIG),
    ...inEach([env.XDG_DATA_HOME, join(home, ".local/share")], IN_DATA),
    ...Object.entries(IN_MOVED_FOLDERS).flatMap(([variable, names]) => inEach([env[variable]], names)),
    ...CLIENTS.flatMap((client) => client.userFiles({ ...env, HOME: home }).all),
    ...LOCATING_VARIABLES.flatMap((name) => env[name]?.split(":") ?? []),
    ...Object.entries(env).flatMap((entry) => (namesSecretFile(entry) ? (entry[1] ?? []) : [])),
    ...settings.flatMap((setting) => filesNamedIn(setting, home)),
  ].filter((path) => isAbsolute(path));
}

/** A name in `kept` may hold `*`. */
export function withoutSecretVariables(env: Env, kept: string[]): Env {
  const isKept = (name: string): boolean => OWN_VARIABLE.test(name) || kept.some((own) => matchesWildcard(own, name));
  const isSecret = (name: string, value = ""): boolean =>
    [SECRET_VARIABLE, COPYING_VARIABLE, CLOUD_VARIABLE, HOST_SERVICE_VARIABLE].some((pattern) => pattern.test(name)) ||
    SECRET_PARAMETER.test(value) ||
    hasUrlCredentials(value);
  const rest = Object.fromEntries(
    Object.entries(env).filter(([name, value]) => isKept(name) || !isSecret(name, value)),
  );
  const settings = withoutSecretSettings(configInEnvironment(env));
  return withOverrides(withConfigInEnvironment(rest, settings), withoutSecretSettings(overridesIn(env)));
}

/** Files whose registry settings are needed inside and whose tokens are not. */
export function registryFiles(home: string, env: Env): string[] {
  const usual = [".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".pip/pip.conf", ".cargo/config.toml"];
  const moved = ["npm_config_userconfig", "NPM_CONFIG_USERCONFIG", "PIP_CONFIG_FILE", "UV_CONFIG_FILE"];
  return [
    ...usual.map((name) => join(home, name)),
    ...["pip/pip.conf", "uv/uv.toml", "pnpm/rc"].map((name) =>
      join(env.XDG_CONFIG_HOME || join(home, ".config"), name),
    ),
    ...moved.flatMap((name) => env[name] ?? []),
    ...(env.CARGO_HOME ? [join(env.CARGO_HOME, "config.toml")] : []),
  ];
}

export function withoutTokenLines(text: string): string {
  const tokenLine = /^.*(_auth(Token)?|password|extraheader|npmAuth(Token|Ident)|\btoken)"?\s*[=:\s].*$/gim;
  return withoutUrlCredentials(text.replace(tokenLine, ""));
}
