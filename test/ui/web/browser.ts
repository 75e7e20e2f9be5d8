import axe from "axe-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { launchChromium } from "../../../scripts/chromium.mjs";
import { needs } from "../../support/programs.ts";
import { serve } from "./serve.ts";

/** Gives the function that opens a repository's page. A file's tests share one browser. */
export function browserFor() {
  let browser: Awaited<ReturnType<typeof launchChromium>> | undefined;
  afterAll(() => browser?.close());

  /** Fails the test if the page throws, breaks its policy or asks anything of another origin. */
  return async function open(context, repo, viewport = { width: 1400, height: 2400 }) {
    needs(context, "chromium");
    browser ??= await launchChromium();
    const server = await serve(repo);
    const page = await browser.newPage({ viewport });
    page.setDefaultTimeout(60_000);
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => /Content.Security|Trusted/.test(message.text()) && faults.push(message.text()));
    page.on("request", (request) => request.url().startsWith(server.url.origin) || faults.push(request.url()));
    onTestFinished(async ({ task }) => {
      if (task.result?.state === "fail") console.log(await page.locator("body").innerText());
      await page.context().close();
      expect(faults).toEqual([]);
    });
    const see = (text) => page.getByText(text).first().waitFor();
    const gone = (text) => page.getByText(text).first().waitFor({ state: "detached" });
    const click = (name, within = page) => within.getByRole("button", { name, exact: true }).last().click();
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    /** Submits the open dialog by its key. */
    const confirm = async () => {
      await page.getByRole("dialog").locator("[type=submit]:enabled").waitFor();
      await press("Control+Enter");
      await page.getByRole("dialog").waitFor({ state: "detached" });
    };
    const expectAccessible = async () => {
      await page.evaluate(`${axe.source}; Promise.all(document.getAnimations().map((each) => each.cancel()))`);
      const { violations } = await page.evaluate("axe.run({ preload: false })");
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      expect(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)).toEqual([]);
    };
    const visit = (route = "") => page.goto(`${server.url}#${route}`);
    return { server, page, visit, see, gone, click, press, confirm, expectAccessible };
  };
}

/** A provider that runs its task as a shell script. A later prompt is kept in a file, and it runs `~/again` instead. */
export function withScriptAgent(repo) {
  const again = 'printf %s "$1" > "$HOME/prompt"; [ ! -e "$HOME/again" ] || . "$HOME/again"';
  const first = 'touch "$HOME/ran-$GZ_IA_SESSION"; eval "$1"';
  repo.write("../agent.sh", `if [ -e "$HOME/ran-$GZ_IA_SESSION" ]; then ${again}; else ${first}; fi\n`);
  repo.write(
    `${repo.home}/.config/gz-ia/config.toml`,
    `spare = false\nprovider = "script"\n[providers.script]\ncommand = ["sh", "${repo.root}/agent.sh", "{prompt}"]\n`,
  );
  return repo;
}

export const numbered = (edits = {}, length = 60) =>
  Array.from({ length }, (_, index) => `${edits[index + 1] ?? `line ${index + 1}`}\n`).join("");
