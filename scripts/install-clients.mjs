// Installs the pinned agent clients and lefthook for the tests into .clients/, or into $GZ_IA_TEST_CLIENTS.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join, resolve } from "node:path";

const root = join(import.meta.dirname, "..");
const pinned = join(root, "test/clients");
const target = resolve(process.env.GZ_IA_TEST_CLIENTS ?? join(root, ".clients"));
const stamp = join(target, "installed-lock.json");
const lock = fs.readFileSync(join(pinned, "package-lock.json"), "utf8");

// Install scripts stay off, so some of the packages' own commands are placeholders: link to the binaries.
const platform = `${process.platform}-${process.arch}`;
const PROGRAMS = {
  claude: `@anthropic-ai/claude-code-${platform}/claude`,
  codex: "@openai/codex/bin/codex.js",
  gemini: "@google/gemini-cli/bundle/gemini.js",
  opencode: `opencode-${platform}/bin/opencode`,
  copilot: `@github/copilot-${platform}/copilot`,
  qwen: "@qwen-code/qwen-code/cli-entry.js",
  cline: `@cline/cli-${platform}/bin/cline`,
};

if (!fs.existsSync(stamp) || fs.readFileSync(stamp, "utf8") !== lock) {
  fs.rmSync(join(target, "bin"), { recursive: true, force: true });
  fs.mkdirSync(join(target, "bin"), { recursive: true });
  for (const file of ["package.json", "package-lock.json"]) fs.copyFileSync(join(pinned, file), join(target, file));
  // This follows the lock file too. `npm ci` refuses it, because it lacks some of opencode's builds for other platforms.
  const install = ["install", "--no-save", "--ignore-scripts", "--no-audit", "--no-fund"];
  execFileSync("npm", install, { cwd: target, stdio: "inherit" });
  for (const [name, path] of Object.entries(PROGRAMS)) {
    fs.symlinkSync(join("../node_modules", path), join(target, "bin", name));
  }
  fs.writeFileSync(stamp, lock);
}
console.log(`The agent clients are in ${target}`);
