import { join } from "node:path";
import type { Env } from "../../../base/model/session.ts";
import { type Client, homeOf } from "../client.ts";

const LOGIN_FILES = ["oauth_creds.json", "google_accounts.json", "gemini-credentials.json"];

export const userHomeOf = (env: Env): string => env.GEMINI_CLI_HOME || homeOf(env);
export const geminiFolder = (env: Env): string => join(userHomeOf(env), ".gemini");

export const geminiClient: Client = {
  name: "gemini",
  title: "Gemini CLI",
  install: "npm install -g @google/gemini-cli",
  login: "Start `gemini` and type /auth, or correct GEMINI_API_KEY.",
  testedVersion: "0.72.0",
  projectSettings: [".gemini", ".agents"],
  userFiles: (env) => ({
    all: [geminiFolder(env), join(homeOf(env), ".gemini")],
    // Its conversations are in a home of the session's own.
    shared: LOGIN_FILES.map((name) => join(geminiFolder(env), name)),
  }),
};
