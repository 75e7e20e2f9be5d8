import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { onTestFinished } from "vitest";

export async function connect(repo, args) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StdioClientTransport({ command: "gz-ia", args, cwd: repo.dir, env: repo.env, stderr: "ignore" }),
  );
  onTestFinished(() => client.close());
  const result = (name, input = {}) => client.callTool({ name, arguments: input }, { timeout: 100_000 });
  return { client, result, text: async (name, input) => (await result(name, input)).content[0].text };
}

/** Defines the provider "script", which runs its prompt as a shell script. */
export function scriptProvider(repo, settings = "") {
  repo.write(
    `${repo.home}/.config/gz-ia/config.toml`,
    `${settings}\n[providers.script]\ncommand = ["sh", "-c", "{prompt}"]`,
  );
}
