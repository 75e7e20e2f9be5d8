// Takes the README's picture of the review page.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openHarness } from "../dist/index.js";
import { launchChromium } from "./chromium.mjs";
import { sampleProject } from "./sample-project.mjs";

const root = mkdtempSync(join(tmpdir(), "gz-ia-screenshot-"));
const { project, env, gz } = sampleProject(root);
const server = await (await openHarness({ dir: project, env })).web();
const browser = await launchChromium();
try {
  const page = await browser.newPage({ viewport: { width: 1360, height: 800 } });
  await page.goto(server.url);
  await page.locator(".size").nth(4).waitFor();
  await page.screenshot({ path: join(import.meta.dirname, "../docs/web.png") });
} finally {
  await browser.close();
  await server.close();
  gz("kill", "search");
  rmSync(root, { recursive: true, force: true, maxRetries: 5 });
}
