import { clineClient, copilotClient, qwenClient } from "./acp/clients.ts";
import { claudeClient } from "./claude/client.ts";
import type { Client } from "./client.ts";
import { codexClient } from "./codex/client.ts";
import { geminiClient } from "./gemini/client.ts";
import { opencodeClient } from "./opencode/client.ts";

/** For code that needs no adapter, and should not pay for loading them all. */
export const CLIENTS: Client[] = [
  claudeClient,
  codexClient,
  geminiClient,
  opencodeClient,
  copilotClient,
  qwenClient,
  clineClient,
];
