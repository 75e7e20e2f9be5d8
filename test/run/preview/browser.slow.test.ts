import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../../../scripts/chromium.mjs";
import { sandboxRepo } from "../../runners/sandbox/support.ts";
import { needs } from "../../support/programs.ts";
import { backgroundWorkEnds, eventually, PROJECT } from "../../support/scratch.ts";
import { startPreview } from "./support.ts";

const NAMES = ["one", "two"];
const showing = (text) => `document.querySelector("h1").textContent = "${text}"; import.meta.hot?.accept();`;

/** Two sandboxed sessions, each with its preview open in a tab of one browser. */
async function openBoth(testContext, files, ...command) {
  needs(testContext, "chromium");
  const html = '<h1></h1><script type="module" src="/main.js"></script>';
  const repo = sandboxRepo(testContext, { files: { "index.html": html, "main.js": "", ...files } });
  for (const name of NAMES) repo.sandboxed("--name", name).outside.write("main.js", showing(name));
  const previews = await Promise.all(NAMES.map((name) => startPreview(repo, name, ...command)));
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const profile = await browser.newContext();
  const tabs = [];
  for (const [index, { url }] of previews.entries()) {
    tabs.push(await profile.newPage());
    await tabs[index].goto(url);
    await tabs[index].getByText(NAMES[index]).waitFor();
  }
  return { repo, previews, tabs };
}

test("two Vite servers ask for one port, and an edit reaches its own tab with no reload", async (t) => {
  const scripts = { dev: `node ${join(PROJECT, "node_modules/vite/bin/vite.js")} --port 5173 --strictPort` };
  const { repo, previews, tabs } = await openBoth(t, { "package.json": JSON.stringify({ scripts }) });
  await tabs[0].evaluate("window.isSamePage = true");
  // Vite sends an update only to a tab whose WebSocket is open already.
  await eventually(async () => {
    repo.at(repo.gz("path", "one")).write("main.js", showing("edited"));
    return (await tabs[0].textContent("h1")) === "edited";
  });
  expect(await tabs[0].evaluate("window.isSamePage")).toBe(true);
  expect(await tabs[1].textContent("h1")).toBe("two");
  await Promise.all(previews.map(({ stop }) => stop()));
  await backgroundWorkEnds(repo);
});

test("two Python servers ask for one port, share no cookies, and cannot use the review page", async (t) => {
  needs(t, "python3");
  const { repo, tabs } = await openBoth(t, {}, "--", "python3", "-m", "http.server", "8000");
  await tabs[0].evaluate('document.cookie = "own=1"; document.cookie = "wide=1; Domain=localhost"');
  expect(await Promise.all(tabs.map((tab) => tab.evaluate("document.cookie")))).toEqual(["own=1", ""]);

  const web = repo.startGz(["web", "--no-open"]);
  await eventually(() => web.output.stdout.includes("\n"));
  const link = new URL(web.output.stdout.trim());
  // Even with the page's token, which an app does not have.
  const call = `${link.origin}/link?key=${link.searchParams.get("token")}`;
  const read = await tabs[0].evaluate(
    (url) => fetch(url, { method: "POST" }).then((reply) => reply.text(), String),
    call,
  );
  expect(read).toContain("Failed to fetch");
  const asApp = await fetch(call, { method: "POST", headers: { Origin: new URL(tabs[1].url()).origin } });
  expect([asApp.status, (await fetch(call, { method: "POST" })).status]).toEqual([403, 200]);
});
