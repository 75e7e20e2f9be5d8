// A small project with sessions in several states. Shell scripts stand in for the agents.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export const CLI = join(import.meta.dirname, "../dist/cli.cjs");

const CLIENT = `import { parseReply } from "./replies.ts";
import type { Charge, Receipt } from "./types.ts";

const ENDPOINT = "/v2/charges";

/** Talks to the payment service. */
export class PaymentClient {
  constructor(
    private readonly host: string,
    private readonly key: string,
  ) {}

  async charge(charge: Charge): Promise<Receipt> {
    const response = await fetch(this.host + ENDPOINT, {
      method: "POST",
      headers: { authorization: this.key },
      body: JSON.stringify(charge),
    });
    if (!response.ok) throw new Error("The charge failed");
    return parseReply(await response.json());
  }
}
`;

const RETRY = `import { setTimeout as sleep } from "node:timers/promises";

/** Tries again after a server error, waiting twice as long each time. */
export async function withRetry(send: () => Promise<Response>, tries = 4): Promise<Response> {
  for (let wait = 200; ; wait *= 2) {
    const response = await send();
    if (response.status < 500 || --tries === 0) return response;
    await sleep(wait);
  }
}
`;

const RETRYING_CLIENT = CLIENT.replace("import type", 'import { withRetry } from "./retry.ts";\nimport type')
  .replace("await fetch(", "await withRetry(() => fetch(")
  .replace("    });", "    }));")
  .replace('"The charge failed"', '"The charge failed: " + response.status');

const testOf = (name, path, word) => `const { readFileSync } = require("node:fs");
require("node:test")("${name}", () => require("node:assert").match(readFileSync("${path}", "utf8"), /${word}/));
`;

export function sampleProject(root) {
  const project = join(root, "shop");
  const env = { PATH: process.env.PATH, HOME: root, GIT_CONFIG_NOSYSTEM: "1" };
  const run = (program, ...args) => execFileSync(program, args, { cwd: project, env, encoding: "utf8", stdio: "pipe" });
  const gz = (...args) => run(process.execPath, CLI, ...args);
  const write = (folder, files) => {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
  };
  const commit = (files) => {
    write(project, files);
    run("git", "add", ".");
    run("git", "commit", "--message=Work on the shop");
  };
  const session = (name, task, files, ending = "true", ...flags) => {
    write(root, { "agent.sh": `cp -R "$HOME/work/${name}/." . && ${ending}` });
    mkdirSync(join(root, "work", name), { recursive: true });
    write(join(root, "work", name), files);
    const argv = [CLI, "run", "--name", name, "-p", "script", "--check", "node --test", "--attempts", "1", "-i", task];
    // One of them fails its check.
    spawnSync(process.execPath, [...argv, ...flags], { cwd: project, env });
  };

  write(root, {
    ".gitconfig": "[user]\nname = Developer\nemail = developer@example.com\n",
    ".config/gz-ia/config.toml": `spare = false\n[providers.script]\ncommand = ["sh", "${root}/agent.sh"]\n`,
  });
  mkdirSync(project);
  run("git", "init", "--initial-branch=main");
  commit({
    "src/payments/client.ts": CLIENT,
    "src/cart.ts": "export const TAX = 0.2;\n",
    "test/cart.test.js": testOf("the cart adds tax", "src/cart.ts", "TAX"),
    "README.md": "# Shop\n",
  });
  session("tax-rates", "Read the tax rate from the region", { "src/cart.ts": "export const TAX = rateOf(region);\n" });
  commit({ "src/cart.ts": "export const TAX = 0.21;\n" });
  session("currency", "Show prices in the customer's currency", {}, `node ${CLI} ask "Round to the cent, or to five?"`);
  session("coupons", "Take coupons at the till", {
    "test/coupon.test.js": testOf("a coupon lowers the total", "src/cart.ts", "coupon"),
  });
  session("setup-guide", "Explain how to run the shop locally", { "README.md": "# Shop\n\nRun `npm start`.\n" });
  const retrying = {
    "src/payments/client.ts": RETRYING_CLIENT,
    "src/payments/retry.ts": RETRY,
    "test/retry.test.js": testOf("a charge is tried again", "src/payments/client.ts", "withRetry"),
  };
  session("retry-charges", "Retry a charge when the payment service answers with a server error", retrying);
  gz("comment", "retry-charges", "src/payments/client.ts:15", "A retry could charge twice. Send an idempotency key.");
  session("search", "Add a search box to the catalogue", { "src/search.ts": "export {};\n" }, "sleep 600", "-b");
  return { project, env, gz };
}
