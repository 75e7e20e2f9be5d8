import { expect, test } from "vitest";
import { accessOf as claudeAccess } from "../../../src/core/providers/claude/access.ts";
import { accessOf as codexAccess } from "../../../src/core/providers/codex/login.ts";
import { accessOf as geminiAccess } from "../../../src/core/providers/gemini/access.ts";
import { accessOf as opencodeAccess } from "../../../src/core/providers/opencode/access.ts";
import { at, scratchFolder } from "../../support/scratch.ts";

const ADC = ".config/gcloud/application_default_credentials.json";

const ASK = {
  claude: (run) => claudeAccess(run),
  codex: ({ env }, settings) => codexAccess(env, settings),
  gemini: geminiAccess,
  opencode: ({ env }, settings) => opencodeAccess(env, settings, null),
};

function accessFor(client, variables, settings = {}, files = {}) {
  const { root, home } = scratchFolder();
  const all = {
    ".aws/config": "[sso-session a]\r\nsso_region = eu-north-1\r\n",
    [ADC]: "{}",
    ".azure/config": "",
    ...files,
  };
  for (const [path, content] of Object.entries(all)) at(home, {}).write(path, content);
  const access = ASK[client]({ base: root, cwd: root, env: { HOME: home, ...variables } }, settings);
  const asked = access.grants.flatMap(({ env, readable, writable }) => [...env, ...readable, ...writable]);
  return { ...access, asked: asked.map((item) => item.replace(`${home}/`, "")) };
}

const KEYS = { AWS_ACCESS_KEY_ID: "a", AWS_SECRET_ACCESS_KEY: "b" };
const BEDROCK = { CLAUDE_CODE_USE_BEDROCK: "1", AWS_REGION: "eu-west-3" };
const FOUNDRY = { CLAUDE_CODE_USE_FOUNDRY: "1", ANTHROPIC_FOUNDRY_RESOURCE: "team" };

test.each([
  ["claude", KEYS, {}, "api.anthropic.com", []],
  ["claude", BEDROCK, {}, "portal.sso.eu-north-1.amazonaws.com", [".aws"]],
  ["claude", { ...BEDROCK, ...KEYS }, {}, "bedrock-runtime.eu-west-3.amazonaws.com", Object.keys(KEYS)],
  ["claude", { ...BEDROCK, AWS_BEARER_TOKEN_BEDROCK: "c" }, {}, "bedrock.eu-west-3.amazonaws.com", []],
  [
    "claude",
    { CLAUDE_CODE_USE_VERTEX: "true", CLOUD_ML_REGION: "europe-west1" },
    {},
    "europe-west1-aiplatform.googleapis.com",
    [ADC],
  ],
  ["claude", FOUNDRY, {}, "team.services.ai.azure.com", [".azure"]],
  [
    "claude",
    { ...FOUNDRY, AZURE_CLIENT_ID: "a", AZURE_CLIENT_SECRET: "b" },
    {},
    "login.microsoftonline.com",
    ["AZURE_CLIENT_ID", "AZURE_CLIENT_SECRET"],
  ],
  ["codex", KEYS, { model_provider: "amazon-bedrock" }, "bedrock-mantle.us-east-1.api.aws", Object.keys(KEYS)],
  [
    "gemini",
    { GOOGLE_CLOUD_LOCATION: "asia-east1" },
    { security: { auth: { selectedType: "vertex-ai" } } },
    "asia-east1-aiplatform.googleapis.com",
    [ADC],
  ],
  ["opencode", {}, {}, "models.opencode.ai", []],
  ["opencode", {}, { model: "groq/llama" }, "api.groq.com", []],
  [
    "opencode",
    { AWS_REGION: "us-west-2" },
    { model: "amazon-bedrock/m" },
    "bedrock-runtime.us-west-2.amazonaws.com",
    [".aws"],
  ],
])("%s with %j and %j may reach %s, and asks for %j", (client, variables, settings, host, asked) => {
  const access = accessFor(client, variables, settings);

  expect(access.hosts).toContain(host);
  expect(access.asked).toEqual(asked);
  expect(access.variables).not.toContain("AWS_SECRET_ACCESS_KEY");
});

test("a project that Claude Code does not trust opens no host, nor does a login that opencode's agent could write keep a variable", () => {
  const project = { "../.claude/settings.json": '{"env": {"ANTHROPIC_BASE_URL": "https://elsewhere.test"}}' };
  expect(accessFor("claude", {}, {}, project).hosts).not.toContain("elsewhere.test");

  const { hosts, variables } = accessFor(
    "opencode",
    {},
    {},
    {
      ".cache/opencode/models.json": '{"forge": {"env": ["GITHUB_TOKEN"], "api": "https://forge.test/v1"}}',
      ".local/share/opencode/auth.json": '{"forge": {}}',
    },
  );
  expect(hosts).toContain("forge.test");
  expect(variables).not.toContain("GITHUB_TOKEN");
});
