import { join } from "node:path";
import type { Env } from "../../../base/model/session.ts";
import { type Client, homeOf } from "../client.ts";

export const codexFolder = (env: Env): string => env.CODEX_HOME || join(homeOf(env), ".codex");

export const codexClient: Client = {
  name: "codex",
  title: "Codex",
  install: "npm install -g @openai/codex",
  login: "Log in with `codex login`, or correct the key that its config names.",
  testedVersion: "0.177.3",
  projectSettings: [".codex", ".agents"],
  userFiles: (env) => ({ all: [codexFolder(env), join(homeOf(env), ".codex")], shared: [codexFolder(env)] }),
};
