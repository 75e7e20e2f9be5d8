import { join } from "node:path";
import type { Env } from "../../../base/model/session.ts";
import { type Client, homeOf } from "../client.ts";

export function opencodeFolders(env: Env): Record<"settings" | "cache" | "data" | "state", string> {
  const folder = (variable: string, usual: string) => join(env[variable] || join(homeOf(env), usual), "opencode");
  return {
    settings: folder("XDG_CONFIG_HOME", ".config"),
    cache: folder("XDG_CACHE_HOME", ".cache"),
    data: folder("XDG_DATA_HOME", ".local/share"),
    state: folder("XDG_STATE_HOME", ".local/state"),
  };
}

export const opencodeClient: Client = {
  name: "opencode",
  title: "opencode",
  install: "npm install -g opencode-ai",
  login: "Log in with `opencode auth login`, or correct the key in its config.",
  testedVersion: "1.19.5",
  unsupported: {
    from: "2.0.0",
    why: "it hands the work to a background service, outside the sandbox and the guards",
  },
  projectSettings: [".opencode", "opencode.json", "opencode.jsonc"],
  userFiles: (env) => ({
    all: [opencodeFolders(env), opencodeFolders({ HOME: env.HOME })].flatMap(({ settings, data, state }) => [
      settings,
      data,
      state,
    ]),
    shared: [opencodeFolders(env).data],
  }),
};
