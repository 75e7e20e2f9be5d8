import { expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../../../scripts/chromium.mjs";
import { needs } from "../../support/programs.ts";
import { serve } from "../../ui/web/serve.ts";
import { repoWithRemote } from "./support.ts";

test("the page shows the dry run before it pushes", async (context) => {
  needs(context, "chromium");
  const { repo, remote } = repoWithRemote();
  const { id } = repo.session("main", "echo c > c.txt");
  const [server, browser] = await Promise.all([serve(repo), launchChromium()]);
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
  const click = (name) => page.getByRole("button", { name, exact: true }).last().click();
  await page.goto(`${server.url}#${id}`);
  await click("Publish");
  const dialog = page.getByRole("dialog");
  await dialog.getByText("main is the default branch").waitFor();
  expect(await dialog.getByRole("button", { name: "Publish" }).isDisabled()).toBe(true);
  await dialog.getByLabel("Branch").fill("topic");
  await click("Preview");
  await dialog.getByText("Pushes 1 commit to origin/topic").waitFor();
  expect(await dialog.innerText()).toContain("c.txt");
  expect(remote.git("branch", "--list", "topic")).toBe("");
  await click("Publish");
  await page.getByText("Published main as origin/topic").waitFor();
  expect(remote.git("show", "topic:c.txt")).toBe("c");
});
