import { join } from "node:path";
import type { Env } from "../../../base/model/session.ts";
import { type Client, homeOf } from "../client.ts";

export const claudeFolder = (env: Env): string => env.CLAUDE_CONFIG_DIR || join(homeOf(env), ".claude");

export const claudeClient: Client = {
  name: "claude",
  title: "Claude Code",
  install: "npm install -g @anthropic-ai/claude-code",
  login: "Log in with `claude auth login`, or correct ANTHROPIC_API_KEY.",
  testedVersion: "2.1.358",
  modelAliases: /^(default|best|fable|opus|opusplan|sonnet|haiku)(\[1m\])?$/i,
  projectSettings: [".claude", ".mcp.json"],
  projectDefinitions: [".claude/agents"],
  makesWorktrees: true,
  userFiles: (env) => ({
    all: [claudeFolder(env), join(homeOf(env), ".claude"), join(homeOf(env), ".claude.json")],
    // It replaces .credentials.json by rename, under a lock beside it, so nothing less than the folder will do.
    shared: [claudeFolder(env)],
    definitions: [join(claudeFolder(env), "agents")],
  }),
};
