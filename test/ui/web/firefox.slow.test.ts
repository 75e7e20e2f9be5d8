import puppeteer from "puppeteer-core";
import { expect, onTestFinished, test } from "vitest";
import { needs } from "../../support/programs.ts";
import { scratchRepo } from "../../support/scratch.ts";
import { numbered } from "./browser.ts";
import { serve } from "./serve.ts";

test("in Firefox, a session is searched, commented on, landed in the train and taken back, by keys", {
  timeout: 400_000,
}, async (context) => {
  needs(context, "firefox-esr");
  const repo = scratchRepo();
  repo.write("../home/long.txt", numbered({ 500: "the needle" }, 600));
  const { id } = repo.session("fix", "cp ~/long.txt .", "--check", "true");
  const server = await serve(repo);
  // Playwright drives only its own build of Firefox. This one is stock, and can look up no host.
  const browser = await puppeteer.launch({
    browser: "firefox",
    executablePath: repo.sh("command -v firefox-esr"),
    env: repo.env,
    extraPrefsFirefox: { "network.dns.disabled": true },
    defaultViewport: { width: 1400, height: 800 },
    timeout: 120_000,
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  // Puppeteer's own waiting compiles a string, which the page's policy forbids.
  const see = (text) =>
    expect
      .poll(() => page.evaluate("document.body.innerText").catch(String), { timeout: 60_000, interval: 200 })
      .toContain(text);
  const type = (text) => page.keyboard.type(text);
  const submit = async () => {
    await page.keyboard.down("Control");
    await page.keyboard.press("Enter");
    await page.keyboard.up("Control");
  };

  await page.goto(server.url.href);
  await see("1 ready");
  await type(".");
  await see("line 10");
  await type("Fneedle\n");
  await see("the needle");
  await page.keyboard.press("Escape");
  await type("cWhy ");
  await page.evaluate("document.querySelector('.changes > .scroller').scrollTo(0, 0)");
  await see("line 10\n");
  await type("did Dave");
  await submit();
  await see("not sent yet");
  expect(repo.json("comments", id).comments).toMatchObject([{ line: 500, text: "Why did Dave" }]);

  await page.evaluate("setTimeout(() => { document.body.replaceChildren(); location.reload(); })");
  await see("Changes 1");
  await type("L");
  await see("This choice has passed its check");
  await type("g");
  await see("Land 1 session on main");
  await submit();
  await see("Integrated 1 session into main");
  expect(repo.has("long.txt")).toBe(true);
  await type("U");
  await see("Took back the get");
  expect([repo.has("long.txt"), faults]).toEqual([false, []]);
});
