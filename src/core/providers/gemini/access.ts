import { realpathSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { HarnessError } from "../../../base/model/error.ts";
import { foldersUpFrom } from "../../../base/model/path.ts";
import type { Env } from "../../../base/model/session.ts";
import { exists, unlessMissing } from "../../../base/system/files.ts";
import { readPlainFile } from "../../../base/system/untrusted-files.ts";
import type { Access, AgentRun, ClientJson } from "../adapter.ts";
import { geminiFolder, geminiHome } from "../clients.ts";
import { isSwitchedOn, joinAccess, vertex } from "../clouds.ts";
import { hostsOf, variablesMatching } from "../injection.ts";

/** It loads the first .env file that it finds in these. */
function dotEnvIn(folders: string[]): Env {
  const file = folders.flatMap((folder) => [join(folder, ".gemini/.env"), join(folder, ".env")]).find(exists);
  const real = file && unlessMissing(() => realpathSync(file));
  return real ? (parseEnv(readPlainFile(real) ?? "") as Env) : {};
}

function refuseKeyringLogin({ env, cwd }: AgentRun): void {
  const hasKey = env.GEMINI_API_KEY || dotEnvIn([...foldersUpFrom(cwd), geminiHome(env)]).GEMINI_API_KEY;
  if (hasKey || exists(join(geminiFolder(env), "gemini-credentials.json"))) return;
  throw new HarnessError("refused", "Gemini CLI has no API key outside the desktop keyring, which the sandbox hides.", [
    `Export GEMINI_API_KEY, or put this line in ${join(geminiFolder(env), ".env")}: GEMINI_API_KEY=<your key>`,
  ]);
}

/** The variables, hosts and logins by which Gemini CLI reaches its model. Throws if the sandbox cannot offer them. */
export function accessOf(run: AgentRun, settings: ClientJson): Access {
  const { env } = run;
  // Only the user's own file: the agent could name any host in the worktree's.
  const saved = { ...dotEnvIn([geminiHome(env)]), ...env };
  const method =
    settings.security?.auth?.selectedType ?? (isSwitchedOn(saved.GOOGLE_GENAI_USE_VERTEXAI) ? "vertex-ai" : null);
  if (method === "gemini-api-key") refuseKeyringLogin(run);
  return joinAccess([
    {
      variables: variablesMatching(env, /^(GEMINI|GOOGLE)_/),
      hosts: [
        ...["generativelanguage", "cloudcode-pa", "oauth2", "www"].map((name) => `${name}.googleapis.com`),
        ...hostsOf(saved.GOOGLE_GEMINI_BASE_URL, saved.GOOGLE_VERTEX_BASE_URL),
      ],
    },
    method === "vertex-ai" ? vertex(env, saved, !saved.GOOGLE_API_KEY) : {},
  ]);
}
