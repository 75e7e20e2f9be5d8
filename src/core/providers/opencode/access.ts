import { join } from "node:path";
import type { Env } from "../../../base/model/session.ts";
import { parseJson } from "../../../base/system/files.ts";
import { readPlainFile } from "../../../base/system/untrusted-files.ts";
import type { Access, ClientJson } from "../adapter.ts";
import { opencodeFolders } from "../clients.ts";
import { bedrock, foundry, joinAccess, vertex } from "../clouds.ts";
import { hostsOf, variablesMatching } from "../injection.ts";

const CATALOGUE_LIMIT_BYTES = 64 * 1024 * 1024;

const ALWAYS = [
  ...["opencode.ai", "models.opencode.ai", "models.dev"],
  ...["api.anthropic.com", "api.openai.com", "generativelanguage.googleapis.com", "openrouter.ai"],
  ...["auth.openai.com", "chatgpt.com", "api.githubcopilot.com"],
];

/** The catalogue gives no address for a vendor that has a library of its own. */
const LIBRARY_HOSTS: Record<string, string> = {
  cerebras: "api.cerebras.ai",
  cohere: "api.cohere.com",
  deepinfra: "api.deepinfra.com",
  groq: "api.groq.com",
  mistral: "api.mistral.ai",
  perplexity: "api.perplexity.ai",
  togetherai: "api.together.xyz",
  vercel: "ai-gateway.vercel.sh",
  xai: "api.x.ai",
};

/** One of opencode's own files. It does without a damaged one, and so do we. */
const readOwn = (file: string): ClientJson => Object(parseJson(readPlainFile(file, CATALOGUE_LIMIT_BYTES) ?? ""));

/** The vendors that the user has chosen: in the settings, or last in the interface. */
function chosenVendors(config: ClientJson, model: string | null, state: string): string[] {
  const agents = Object.values<ClientJson>(config.agent ?? {});
  const models = [model, config.model, config.small_model, ...agents.map((agent) => agent?.model)];
  return [
    ...models.flatMap((name) => (typeof name === "string" ? name.split("/", 1) : [])),
    ...Object.keys(config.provider ?? {}),
    ...(config.enabled_providers ?? []),
    ...(model || config.model ? [] : [readOwn(join(state, "model.json")).recent?.[0]?.providerID ?? []].flat()),
  ];
}

function cloudOf(vendor: string, env: Env, options: ClientJson, hasLogin: boolean): Access | null {
  if (vendor === "amazon-bedrock") {
    const settings = { AWS_REGION: options.region ?? env.AWS_REGION, AWS_PROFILE: options.profile ?? env.AWS_PROFILE };
    const access = bedrock(env, settings, !hasLogin);
    return { ...access, hosts: [...access.hosts, ...hostsOf(options.endpoint)] };
  }
  if (vendor.startsWith("google-vertex"))
    return vertex(env, options.location ? { VERTEX_LOCATION: options.location } : {});
  if (vendor !== "azure") return null;
  const access = foundry(env, options.resourceName ?? env.AZURE_RESOURCE_NAME, false);
  return { ...access, variables: ["AZURE_API_KEY", "AZURE_RESOURCE_NAME"] };
}

/** The variables, hosts and logins of the vendors that opencode is set up to use. `config` is all of its settings. */
export function accessOf(env: Env, config: ClientJson, model: string | null): Access {
  const { cache, data, state } = opencodeFolders(env);
  const catalogue = readOwn(env.OPENCODE_MODELS_PATH ?? join(cache, "models.json"));
  const logins = readOwn(join(data, "auth.json"));
  const vendorHosts = (vendor: string): string[] => [
    ...hostsOf(catalogue[vendor]?.api),
    ...[LIBRARY_HOSTS[vendor] ?? []].flat(),
  ];
  const chosen = [...new Set(chosenVendors(config, model, state))].map((vendor) => {
    const { options = {}, env: ownKeys = [], api } = config.provider?.[vendor] ?? {};
    const keys = catalogue[vendor]?.env ?? [`${vendor.toUpperCase().replaceAll("-", "_")}_API_KEY`];
    return joinAccess([
      { variables: ownKeys, hosts: hostsOf(options.baseURL, api) },
      cloudOf(vendor, env, options, vendor in logins || "apiKey" in options) ?? {
        variables: keys,
        hosts: vendorHosts(vendor),
      },
    ]);
  });
  const named = [...JSON.stringify(config.provider ?? {}).matchAll(/\{env:(\w+)\}/g)].flatMap(([, name]) => name ?? []);
  return joinAccess([
    {
      variables: [...variablesMatching(env, /^(OPENCODE|ANTHROPIC|OPENAI|OPENROUTER|GEMINI)_/), ...named],
      hosts: ALWAYS,
    },
    // A sandboxed agent can add to the logins, so one brings its vendor's host and never a variable.
    {
      hosts: Object.keys(logins)
        .filter((vendor) => Object.hasOwn(catalogue, vendor) || Object.hasOwn(LIBRARY_HOSTS, vendor))
        .flatMap(vendorHosts),
    },
    ...chosen,
  ]);
}
