// What a client needs in order to reach a model through a cloud. Settings, and keys that open nothing but models, are
// kept without asking. A login to the cloud itself is a grant.

import { join } from "node:path";
import type { Env } from "../../base/model/session.ts";
import { exists, readText } from "../../base/system/files.ts";
import type { Access } from "./adapter.ts";
import { homeOf } from "./client.ts";
import { hostsOf, variablesMatching } from "./injection.ts";

export function joinAccess(parts: Partial<Access>[]): Access {
  return {
    variables: parts.flatMap(({ variables = [] }) => variables),
    hosts: parts.flatMap(({ hosts = [] }) => hosts),
    grants: parts.flatMap(({ grants = [] }) => grants),
  };
}

export const isSwitchedOn = (value: unknown): boolean => /^(1|true|yes|on)$/i.test(String(value));

/** Only plain names, since each becomes part of an allowed host. */
const labels = (...values: unknown[]): string[] => [
  ...new Set(values.filter((value): value is string => typeof value === "string" && /^[a-z\d-]+$/i.test(value))),
];

const present = (...paths: (string | undefined)[]): string[] =>
  paths.flatMap((path) => (path && exists(path) ? path : []));

const AWS_SETTINGS = [
  "AWS_REGION",
  "AWS_DEFAULT_REGION",
  "AWS_PROFILE",
  "AWS_CONFIG_FILE",
  "AWS_SHARED_CREDENTIALS_FILE",
  "AWS_CA_BUNDLE",
  "AWS_ENDPOINT_URL*",
  "AWS_USE_*_ENDPOINT",
  "AWS_EC2_METADATA_DISABLED",
];
const AWS_LOGIN =
  /^AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|ROLE_\w+|WEB_IDENTITY_TOKEN_FILE|CONTAINER_\w+)$/;

/**
 * `env` is the client's environment, and `settings` what its own files add to that, which the sandbox never drops.
 * `needsLogin` is false behind a gateway that signs the requests.
 */
export function bedrock(env: Env, settings: Env, needsLogin = true): Access {
  const all = { ...env, ...settings };
  const folder = join(homeOf(env), ".aws");
  const profiles = readText(all.AWS_CONFIG_FILE ?? join(folder, "config")) ?? "";
  const regions = labels(
    all.AWS_REGION ?? all.AWS_DEFAULT_REGION ?? "us-east-1",
    all.ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION,
    ...[...profiles.matchAll(/^\s*(?:sso_)?region\s*=\s*(\S+)/gm)].map(([, region]) => region),
  );
  const services = ["bedrock-runtime", "bedrock", "sts", "oidc", "portal.sso"];
  const usesFiles = !all.AWS_ACCESS_KEY_ID || all.AWS_PROFILE;
  const grant = {
    login: "AWS",
    env: variablesMatching(env, AWS_LOGIN),
    readable: usesFiles ? present(folder, all.AWS_SHARED_CREDENTIALS_FILE, all.AWS_WEB_IDENTITY_TOKEN_FILE) : [],
    writable: [],
  };
  return {
    variables: [...AWS_SETTINGS, "AWS_BEARER_TOKEN_BEDROCK"],
    hosts: [
      ...regions.flatMap((region) => services.map((service) => `${service}.${region}.amazonaws.com`)),
      ...hostsOf(...variablesMatching(all, /^AWS_ENDPOINT_URL/).map((name) => all[name])),
    ],
    grants: needsLogin && !all.AWS_BEARER_TOKEN_BEDROCK ? [grant] : [],
  };
}

export function vertex(env: Env, settings: Env, needsLogin = true): Access {
  const all = { ...env, ...settings };
  const named = variablesMatching(
    all,
    /^(CLOUD_ML_REGION|VERTEX_REGION_\w+|(GOOGLE_CLOUD|(GOOGLE_)?VERTEX)_LOCATION)$/,
  );
  const regions = labels("us-east5", "us-central1", ...named.map((name) => all[name]));
  const gcloud = all.CLOUDSDK_CONFIG ?? join(homeOf(env), ".config/gcloud");
  const key = all.GOOGLE_APPLICATION_CREDENTIALS ?? join(gcloud, "application_default_credentials.json");
  return {
    // It holds a path. The file is the secret.
    variables: ["GOOGLE_APPLICATION_CREDENTIALS"],
    hosts: [
      ...["aiplatform", "oauth2", "sts", "iamcredentials", "www"].map((name) => `${name}.googleapis.com`),
      ...regions.map((region) =>
        region.includes("-") ? `${region}-aiplatform.googleapis.com` : `aiplatform.${region}.rep.googleapis.com`,
      ),
    ],
    grants: needsLogin ? [{ login: "Google Cloud", env: [], readable: present(key), writable: [] }] : [],
  };
}

export function foundry(env: Env, resource: unknown, needsLogin: boolean): Access {
  const names = variablesMatching(env, /^AZURE_(CLIENT_\w+|TENANT_ID|AUTHORITY_HOST|FEDERATED_TOKEN_FILE|CONFIG_DIR)$/);
  const grant = {
    login: "Azure",
    env: names,
    readable: present(env.AZURE_FEDERATED_TOKEN_FILE),
    // `az` writes to its folder whenever it runs.
    writable: env.AZURE_CLIENT_ID ? [] : present(env.AZURE_CONFIG_DIR ?? join(homeOf(env), ".azure")),
  };
  const domains = ["services.ai.azure.com", "openai.azure.com", "cognitiveservices.azure.com"];
  return {
    variables: [],
    hosts: [
      "login.microsoftonline.com",
      ...labels(resource).flatMap((name) => domains.map((domain) => `${name}.${domain}`)),
    ],
    grants: needsLogin ? [grant] : [],
  };
}
