import { expect, test } from "vitest";
import { eventually, scratchRepo } from "../../support/scratch.ts";
import { browserFor, numbered, withScriptAgent } from "./browser.ts";

const open = browserFor();
const WINDOW = { width: 1400, height: 800 };
const SLOW = { timeout: 400_000 };

const long = (edits) => numbered(Object.fromEntries(edits.map((line) => [line, `needle ${line}`])), 600);
const EDITED = Array.from({ length: 29 }, (_, index) => 20 * (index + 1));

test("typing runs no command, and comments are edited and sent by keys", SLOW, async (context) => {
  const repo = withScriptAgent(scratchRepo({ files: { "a.txt": long([]), "z.txt": "z\n" } }));
  repo.write("../home/a.txt", long(EDITED));
  const { id, path } = repo.json("run", "-i", "cp ~/a.txt .; echo needle > yarn.lock");
  const { page, visit, see, gone, click, press, confirm } = await open(context, repo, WINDOW);
  const scrollTo = (top) =>
    page.getByRole("region", { name: "Diff", exact: true }).evaluate((diff, y) => diff.scrollTo(0, y), top);
  const texts = () => repo.json("comments", id).comments.map(({ line, text }) => `${line} ${text}`);
  await visit(id);
  await see("needle 20");

  await press("n", "j", "c");
  await page.keyboard.type("Why ");
  await scrollTo(4000);
  await see("needle 400");
  await page.keyboard.type("did ");
  // As a drag of the scroll bar does.
  await page.getByRole("region", { name: "Diff", exact: true }).focus();
  await page.keyboard.type("Dave");
  await press("Control+Enter");
  await see("not sent yet");
  await page.getByRole("textbox", { name: /Comment on/ }).waitFor({ state: "detached" });
  expect(texts()).toEqual(["20 Why did Dave"]);
  expect(repo.at(path).read("a.txt")).toBe(long(EDITED));
  expect(await page.evaluate("document.activeElement.ariaLabel")).toBe("Diff");

  const write = async (keys, text) => {
    await press(...keys);
    await page.keyboard.type(text);
    await press("Control+Enter");
    await page.locator(".editor").waitFor({ state: "detached" });
  };
  await write(["n", "j", "c"], "Second");
  await write(["n", "j", "c"], "Third");
  await see("Send 3 comments");
  await press("}");
  await page.locator("article[aria-current=true]", { hasText: "Dave" }).waitFor();
  await write(["E"], " do this?");
  await click("Delete", page.getByRole("article").filter({ hasText: "Third" }));
  await confirm();
  await see("Send 2 comments");

  // One of the two is outdated by the time that they are sent.
  repo.at(path).sh("sed -i 's/^needle 40$/changed/' a.txt");
  repo.write("../home/again", "echo fixed > z.txt");
  await press("S");
  await confirm();
  await see("Sent to");
  repo.gz("wait", id);
  expect(repo.read("../home/prompt")).toMatch(/Why did Dave do this\?.*was \| needle 40.*Second/s);
  await press("r");
  await click("Since my comments");
  await see("0 of 2 viewed");
  await press("W");
  await see("0 of 3 viewed");
  await press("{");
  await page.locator("article[aria-current=true]", { hasText: "outdated" }).waitFor();
  await write(["R"], "Still");
  await see("Send 1 comment");
  await press("z");
  await see("Resolved: Second");

  await page.getByLabel("Filter the files").fill("z.txt");
  await gone("Why did Dave");
  await page.getByLabel("Filter the files").fill("");
  await press("Escape", "F");
  await page.keyboard.type("needle");
  await press("Shift+Enter");
  await see("29 of 29");
  await page.locator(".diff-code-selected").getByText("needle", { exact: true }).waitFor();
  await press("Escape", ...Array(10).fill("<"));
  await page.locator(".diff-code-selected", { hasText: "needle 400" }).waitFor();

  // The place holds through a change of layout, and a reload.
  const isInView = () =>
    page.getByText("needle 400").evaluate((cell) => Math.abs(cell.getBoundingClientRect().top - 500) < 300);
  await eventually(() =>
    page.evaluate(
      "Object.keys(sessionStorage).some((key) => /line..3[5-9]/.test(sessionStorage[key]) && key.endsWith('place'))",
    ),
  );
  await press("s");
  await page.locator(".diff-split").first().waitFor();
  await eventually(isInView);
  await page.reload();
  await eventually(isInView);
});

test("the diff hides nothing, and what is unread stays unread", SLOW, async (context) => {
  const repo = withScriptAgent(
    scratchRepo({ files: { "a.txt": numbered(), "old name": numbered({ 1: "x" }), tool: "t\n" } }),
  );
  repo.commit({ latin: Buffer.from("caf\xe9\n", "latin1") });
  repo.write("../home/a.txt", numbered({ 5: "five", 6: "six", 7: "seven", 30: "thirty", 50: "fifty" }));
  const task = String.raw`cp ~/a.txt .; mv 'old name' new; chmod +x tool; ln -s tool link; printf 'caf\350\n' > latin`;
  const { id, path } = repo.json("run", "-i", task);
  const { page, visit, see, gone, click, press } = await open(context, repo, { width: 500, height: 2400 });
  const viewed = (name) => page.getByRole("region", { name, exact: true }).getByLabel("Viewed");
  await visit(id);
  for (const text of ["symlink", "executable", "renamed", "old name →", "caf\\xe9", "caf\\xe8"]) await see(text);

  await page.setViewportSize({ width: 1700, height: 2400 });
  await page.locator('.diff-split .diff-gutter[data-change-key="D6"]').hover();
  await page.mouse.down();
  await page.locator('.diff-gutter[data-change-key="D7"]').hover();
  await page.mouse.up();
  const draft = page.getByRole("textbox", { name: "Comment on lines 6 to 7" });
  expect(await draft.inputValue()).toBe("You removed:\n> line 6\n> line 7\n\n");
  await click("Discard");

  await page.route("**/api/markViewed", (route) => route.abort(), { times: 1 });
  await viewed("tool").click();
  await see("The server has stopped");
  expect(await viewed("tool").isChecked()).toBe(false);
  await click("Dismiss");

  // A glance during the run, and two quick drops after it.
  repo.write("../home/again", 'sed -i s/^five/FIXED/ a.txt; until [ -e "$HOME/go" ]; do sleep 0.1; done; touch last');
  repo.gz("send", id, "Fix it");
  await click("Show the latest");
  await see("FIXED");
  repo.write("../home/go", "");
  repo.gz("wait", id);
  await click("Show the latest");
  await see("Changes 6");
  const drops = page.getByRole("button", { name: "Drop hunk" });
  await drops.nth(2).waitFor();
  await drops.evaluateAll((buttons) => [1, 2].map((index) => buttons[index].click()));
  await gone("fifty");
  expect(repo.at(path).read("a.txt")).toBe(numbered({ 5: "FIXED", 6: "six", 7: "seven" }));
  await press("w");
  await see("0 of 2 viewed");
  await see("FIXED");
  await viewed("a.txt").check();
  await press("w");
  await see("0 of 6 viewed");
});
