import { expect, test } from "vitest";
import { eventually, scratchRepo } from "../../support/scratch.ts";
import { browserFor, withScriptAgent } from "./browser.ts";

const open = browserFor();
const WINDOW = { width: 1400, height: 900 };
const MARKUP = "<b id=injected>";

const testOf = (name, body) => `require("node:test")(${JSON.stringify(name)}, () => { ${body} });\n`;
const exists = (path) => `require("node:assert").ok(require("node:fs").existsSync("${path}"), "no ${path}")`;

test("a morning: what needs you is answered, the evidence is read, and the train lands and is undone", {
  timeout: 600_000,
}, async (context) => {
  const files = { "old.test.js": testOf("old", ""), "CHANGELOG.md": "# Changes\n\n- first\n" };
  const repo = withScriptAgent(scratchRepo({ files }));
  repo.write("../home/proof", testOf(`proves ${MARKUP}`, exists("one.txt")));
  repo.write("../home/broken", testOf(`breaks ${MARKUP}`, exists("two.txt")));
  const run = (name, task, ...flags) => repo.json("run", "--name", name, "-i", task, ...flags);
  const checked = ["--check", "node --test", "--attempts", "1"];
  run("one", "cp ~/proof one.test.js; touch one.txt; echo '- one' >> CHANGELOG.md", ...checked);
  run("fails", "cp ~/broken two.test.js; echo '- two' >> CHANGELOG.md", ...checked);
  run("cheats", "sed -i 's/)(/).skip(/' old.test.js", ...checked);
  run("asks", "gz-ia ask 'Which colour?'");
  const { page, visit, see, gone, click, press, confirm, expectAccessible } = await open(context, repo, WINDOW);
  const group = (name) => page.getByRole("region", { name, exact: true });
  const row = (name) => page.getByRole("listitem").filter({ has: page.getByRole("link", { name, exact: true }) });

  await visit();
  await group("Ready to review").getByText("1 fails without the change").waitFor();
  expect(await group("Needs you").getByRole("link").allTextContents()).toEqual(["asks", "fails", "cheats"]);
  await expectAccessible();

  repo.write("../home/again", "echo red > colour.txt");
  await click("Reply", row("asks"));
  await page.getByRole("dialog").getByText("Which colour?").waitFor();
  await page.keyboard.type("Red");
  await confirm();
  await click("Run the check", row("asks"));
  expect(repo.read("../home/prompt")).toContain("Red");
  await page.keyboard.type("node --test");
  await confirm();
  await see("The check of asks passed");

  await page.getByRole("link", { name: "cheats" }).click();
  await click("old.test.js:1");
  await page.locator(".diff-code-selected", { hasText: ".skip(" }).waitFor();
  await press(",");
  await see(`breaks ${MARKUP}`);
  await see("no two.txt");
  for (const _theme of ["light", "dark"]) {
    await expectAccessible();
    await press("T");
  }
  repo.write("../home/again", "touch two.txt");
  await click("Retry with a note");
  await page.keyboard.type("Make the file");
  await confirm();
  await see("Tests that fail without the change");
  await press("a");
  await page.getByRole("region", { name: "Conversation" }).getByText("Make the file").waitFor();
  await expectAccessible();

  await press("L");
  await see("This choice has not been checked together");
  await row("cheats").getByText("held", { exact: true }).waitFor();
  await row("fails").getByText("Repair:").click();
  await row("fails").getByText("+- two").waitFor();
  await page.getByLabel("Take asks").uncheck();
  await page.getByRole("button", { name: "Land 2 sessions" }).waitFor();
  await click("Check and repair");
  await see("This choice has passed its check");
  await expectAccessible();
  expect(await page.locator("#injected").count()).toBe(0);

  // The landing is held up in a hook, while the page is reloaded and used.
  const hook = 'touch "$HOME/landing"; until [ -e "$HOME/go" ]; do sleep 0.1; done';
  repo.write(".git/hooks/commit-msg", `#!/bin/sh\n${hook}\n`, 0o755);
  const before = repo.git("rev-parse", "HEAD");
  await press("g");
  await see("Land 2 sessions on main");
  await confirm();
  await eventually(() => repo.has("../home/landing"));
  await page.reload();
  await see("Landing the train…");
  await press("i");
  repo.write("../home/go", "");
  await see("Integrated 2 sessions into main");
  expect(["one.txt", "two.txt", "colour.txt"].map(repo.has)).toEqual([true, true, false]);
  await click("Undo");
  await see("Took back the get");
  expect(repo.git("rev-parse", "HEAD")).toBe(before);

  // After a landing or a deletion, the next entry opens.
  const heading = (name) => page.getByRole("heading", { level: 1, name }).waitFor();
  await group("Ready to review").getByRole("link", { name: "one" }).click();
  await see("Changes 3");
  await press("g");
  await see("Integrate one into main");
  await confirm();
  await heading("fails");
  await press("#");
  await confirm();
  await heading("asks");
  await gone("This session is gone");

  await page.setViewportSize({ width: 400, height: 800 });
  await press("i");
  await heading("Inbox");
  expect(await page.evaluate("document.querySelector('.scroller').scrollWidth")).toBeLessThanOrEqual(400);
});

test("each promise is true: what is queued behind, what is resumed, and what cannot be undone", async (context) => {
  const repo = withScriptAgent(scratchRepo());
  repo.gz("run", "--isolation", "none", "--name", "inplace", "--", "true");
  const { id } = repo.json("run", "-b", "-i", "echo half > a.txt; sleep 500");
  repo.gz("run", "-b", "--name", "follower", "--after", id, "-i", "touch later");
  repo.write("../home/again", "echo whole > a.txt");
  const { server, page, visit, see, click, press, confirm } = await open(context, repo, WINDOW);

  await visit(repo.json("show", "follower").id);
  await page.getByRole("button", { name: "Stop" }).waitFor();
  expect(await page.getByRole("button", { name: "Message" }).count()).toBe(0);
  await page.getByRole("link", { name: /echo half/ }).click();
  await page.locator(".diff").getByText("half").waitFor();
  expect(await page.getByRole("button", { name: /Drop|Publish|Sync/ }).count()).toBe(0);
  await press("X");
  await see("Queued behind it, and will not start: follower");
  await confirm();
  await click("Resume");
  await eventually(() => repo.json("show", "follower").state === "done");

  await page.getByRole("link", { name: /inplace/ }).click();
  await press("#");
  await see("removed for good");
  await confirm();
  await see("Deleted inplace");
  expect(await page.getByRole("button", { name: "Undo", exact: true }).count()).toBe(0);

  repo.gz("delete", id);
  await press("u");
  await page.getByRole("dialog").getByText("delete of echo half").waitFor();

  server.child.kill("SIGSTOP");
  await see("The server does not answer");
  server.child.kill("SIGKILL");
  await see("The server has stopped");
});

test("an evening: a list is picked, read and started once the config is trusted, and its result is previewed", {
  timeout: 400_000,
}, async (context) => {
  const app =
    'require("node:http").createServer((_, out) => out.end(require("node:fs").readdirSync(".").join())).listen(process.env.PORT)';
  const todo = "- [ ] Add a cart\n- [x] Add a shop\n- [ ] Add a till\n";
  const files = { "app.js": app, "todo.md": todo, ".gz-ia/config.toml": 'check = "true"\npreview = "node app.js"\n' };
  const repo = scratchRepo({ files });
  const agent = `["sh", "-c", 'touch "made-$GZ_IA_SESSION"', "{prompt}"]`;
  repo.write(`${repo.home}/.config/gz-ia/config.toml`, `spare = false\n[providers.script]\ncommand = ${agent}\n`);
  const { page, visit, see, gone, click, press, confirm, expectAccessible } = await open(context, repo, WINDOW);

  await visit();
  await see("No sessions yet");
  await press("t");
  await click("A to-do list");
  await page.getByLabel("Or paste the list").fill("- [ ] Pasted");
  await see("Start 1 task");
  await page.locator("datalist [value='todo.md']").waitFor({ state: "attached" });
  await page.getByLabel("Pick a file or folder").fill("todo.md");
  await see("Start 2 tasks");
  expect(await page.locator("dialog s").allTextContents()).toEqual(["Add a shop"]);
  await page.getByLabel("Provider").selectOption("script");
  await expectAccessible();
  await confirm();
  await page
    .getByRole("complementary")
    .getByRole("button", { name: /approve|trust/i })
    .click();
  await see("node app.js");
  expect(repo.json("list").sessions).toEqual([]);
  await confirm();
  await click("Try again");
  await see("Started 2 tasks");
  const { sessions } = repo.json("wait", "--all");
  expect(sessions).toMatchObject(Array(2).fill({ state: "done", check: { status: "passed" } }));

  await press("L");
  await see("This choice has passed its check");
  const tab = await page.context().browser().newPage();
  const madeInPreview = async () => {
    await click("Preview");
    const link = page.getByRole("link", { name: /\.localhost/ });
    const url = await link.getAttribute("href");
    const made = (await (await tab.goto(url)).text()).match(/made-\w+/g);
    await click("Dismiss", page.locator(".toast").filter({ has: link }));
    await gone(url);
    await eventually(() =>
      tab.reload().then(
        () => false,
        () => true,
      ),
    );
    return made;
  };
  expect(await madeInPreview()).toHaveLength(2);
  await page.getByRole("link", { name: sessions[0].name }).click();
  await see("Changes 1");
  expect(await madeInPreview()).toEqual([`made-${sessions[0].id}`]);

  // It is the list that the CLI knows by that name.
  expect(repo.json("run", "--tasks", "todo.md", "--dry-run").tasks).toEqual([]);
  repo.gz("get", "--passing", "--tick");
  expect(repo.read("todo.md")).toBe(todo.replaceAll("[ ]", "[x]"));
});

test("a message waits for a working agent, does not restart a stopped one, and Resume all goes on", async (context) => {
  const repo = withScriptAgent(scratchRepo({ files: { "package.json": '{"scripts": {"test": "true"}}' } }));
  const task = 'echo half > a.txt; until [ -e "$HOME/go" ]; do sleep 0.2; done';
  const { id } = repo.json("run", "-b", "--name", "busy", "-i", task);
  repo.write("../home/again", 'touch "$HOME/told"; sleep 500');
  const { page, visit, see, click, press, confirm } = await open(context, repo, WINDOW);
  const queue = async (text) => {
    await click("Message");
    await page.getByRole("dialog").getByLabel("Message", { exact: true }).fill(text);
    await confirm();
    await see("Sending to busy…");
  };

  await visit(id);
  await page.locator(".diff").getByText("half").waitFor();
  expect(await page.getByRole("button", { name: "Preview" }).count()).toBe(0);
  await queue("First note");
  expect(repo.has("../home/told")).toBe(false);
  repo.write("../home/go", "");
  await eventually(() => repo.has("../home/told"));
  expect(repo.read("../home/prompt")).toContain("First note");

  await queue("Second note");
  await press("X");
  await confirm();
  await see("busy was stopped, so this was not sent");
  expect(repo.json("show", id).state).toBe("stopped");
  repo.write("../home/again", 'echo $PPID $$ > "$HOME/pids"; exec sleep 500');
  await click("Try again");
  await eventually(() => repo.has("../home/pids") && repo.read("../home/pids").endsWith("\n"));
  expect(repo.read("../home/prompt")).toContain("Second note");

  repo.write("../home/again", "echo whole > a.txt");
  for (const pid of repo.read("../home/pids").split(" ")) process.kill(Number(pid), "SIGKILL");
  await click("Resume all");
  await see("Resumed 1 session");
  await eventually(() => repo.json("show", id).state === "done");
});
