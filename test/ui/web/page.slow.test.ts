import { expect, test } from "vitest";
import { breakSandbox } from "../../land/integrate/support.ts";
import { sandboxRepo } from "../../runners/sandbox/support.ts";
import { configure, relayRepo } from "../../runners/support.ts";
import { eventually, scratchRepo } from "../../support/scratch.ts";
import { browserFor, numbered, withScriptAgent } from "./browser.ts";

const open = browserFor();

test("a review: comments, drafts, viewed files, what is new, drops, and integrating just what is on the screen", async (context) => {
  const repo = scratchRepo({ files: { "a.js": numbered(), "b.txt": "b\n" } });
  const session = repo.at(repo.session("fix", "echo B > b.txt; echo C > c.txt; echo locked > yarn.lock").path);
  session.write("a.js", numbered({ 5: "line five", 50: "line fifty" }));
  const { server, page, see, click, press } = await open(context, repo);
  await page.goto(server.url.origin);
  await page.getByRole("textbox").fill(server.code);
  await press("Enter");
  await page.getByRole("link", { name: "fix" }).click();
  await see("line fifty");
  expect(await page.locator(".diff-code-edit").allTextContents()).toEqual(["5", "five", "50", "fifty"]);
  expect(await page.getByText("locked", { exact: true }).count()).toBe(0);

  await page.locator('.diff-gutter[data-change-key="I5"]').last().hover();
  await page.mouse.down();
  await page.locator('.diff-gutter[data-change-key="N7"]').last().hover();
  await page.mouse.up();
  await page.keyboard.type("Why in words?");
  expect(page.url()).not.toContain("token");
  await page.reload();
  const draft = page.getByRole("textbox", { name: "Comment on lines 5 to 7" });
  expect(await draft.inputValue()).toBe("Why in words?");
  await page.getByRole("button", { name: "Show all hidden lines" }).nth(1).click();
  await see("line 27");
  await page.getByRole("region", { name: "b.txt" }).getByLabel("Viewed").check();
  await page.getByRole("region", { name: "c.txt" }).getByLabel("Viewed").check();

  // The agent moves on. The screen holds still, and its snapshot can no longer be integrated.
  session.write("a.js", `new first line\n${numbered({ 5: "line five", 50: "line fifty" })}`);
  session.write("c.txt", "C again\n");
  await see("The session has changed since this snapshot");
  expect(await page.getByText("new first line").count()).toBe(0);
  await click("Integrate");
  expect(await page.getByRole("dialog").getByRole("button", { name: "Integrate" }).isDisabled()).toBe(true);
  await press("Escape", "r");
  await see("C again");
  await see("1 of 4 viewed");
  await draft.press("Control+Enter");
  await see("not sent yet");
  expect(repo.json("comments", "fix").comments).toMatchObject([
    { path: "a.js", line: 6, endLine: 8, text: "Why in words?" },
  ]);

  await press("w");
  await see("0 of 2 viewed");
  expect(await page.getByText("line fifty").count()).toBe(0);
  await press("w");
  await see("line fifty");
  await page.getByRole("region", { name: "c.txt" }).getByLabel("Drop the file").click();
  await see("Dropped the changes to c.txt");
  await page.getByText("C again").waitFor({ state: "detached" });
  await click("Undo");
  await see("C again");
  await page.getByText("line fifty").click();
  await press("d");
  await see("Dropped a hunk of a.js");
  expect(session.read("a.js")).toBe(`new first line\n${numbered({ 5: "line five" })}`);
  await page.getByText("line fifty").waitFor({ state: "detached" });

  await page.getByLabel("Take c.txt").uncheck();
  await press("g");
  await see("1 comment that you have not resolved");
  await press("Control+Enter");
  await see("Integrated 3 files");
  expect([repo.read("a.js"), repo.read("b.txt"), repo.has("c.txt")]).toEqual([session.read("a.js"), "B\n", false]);
  await click("Undo");
  await see("Took back the get");
  expect(repo.read("b.txt")).toBe("b\n");
});

test("sessions are started, stopped, told of comments, compared, synced, deleted and brought back by keys", async (context) => {
  const repo = withScriptAgent(scratchRepo());
  const { server, page, see, press } = await open(context, repo);
  await page.goto(server.url.href);
  await see("No sessions yet");
  await press("t");
  await page.getByLabel("What should the agent do?").fill("echo first try > a.txt; sleep 500");
  await page.getByLabel("Name").fill("one");
  await press("Control+Enter");
  await page.locator(".diff").getByText("first try").waitFor();
  await press("X", "Enter");
  await see("Stopped one");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  expect(repo.json("show", "one").state).toBe("stopped");

  await press("n", "j", "c");
  await page.keyboard.type("Try harder");
  await press("Control+Enter");
  await see("Send 1 comment");
  await page.getByRole("textbox", { name: "Comment on line 1" }).waitFor({ state: "detached" });
  await press("S", "Control+Enter");
  await eventually(() => repo.has("../home/prompt") && repo.read("../home/prompt").includes("Try harder"));
  repo.gz("wait", "one");

  repo.session("two", "echo second try > a.txt");
  repo.commit({ "b.txt": "moved on\n" });
  await page
    .getByRole("navigation", { name: "Sessions" })
    .getByRole("link", { name: /two.*1 file/ })
    .waitFor();
  await press("=", "Enter");
  await page.locator(".diff-code-delete", { hasText: "first try" }).waitFor();
  await page.locator(".diff-code-insert", { hasText: "second try" }).waitFor();
  await press("=");
  await page.getByRole("button", { name: "Sync" }).waitFor();
  await press("y", "Enter");
  await see("Merged your branch into one");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await press("#", "Enter");
  await see("Deleted one");
  expect(repo.json("list").sessions.map(({ name }) => name)).toEqual(["two"]);
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await press("u");
  await page.getByRole("button", { name: /^Undo the delete/ }).click();
  await see("undone");
  expect(repo.json("show", "one").change).toMatchObject({ files: 1, behind: 0 });
});

test("while it loads, the page shows no count of changes, and calls no integrated session ready", async (context) => {
  const repo = scratchRepo();
  repo.session("landed", "echo new > a.txt");
  repo.git("cherry-pick", repo.at(repo.gz("path", "landed")).commit({}, "by hand"));
  const { id } = repo.session("fix", "echo new > b.txt");
  const { server, page, see } = await open(context, repo);
  const held = [];
  await page.route("**/api/review", (route) => held.push(route));
  // The first overview is made before any worktree has been read.
  const first = await server.call("overview", { focus: null });
  await page.route("**/api/overview", (route) => route.fulfill({ json: first }));
  await page.goto(`${server.url}#${id}`);
  await see("Reading the changes");
  const members = (name) => page.getByRole("region", { name }).locator("b").allTextContents();
  expect([await members("Being read"), await members("Ready to review")]).toEqual([["landed", "fix"], []]);
  expect((await page.getByRole("button", { name: /^Changes/ }).textContent()).trim()).toBe("Changes");

  await eventually(() => held.length > 0);
  await held[0].continue();
  await page.unrouteAll();
  await see("Changes 1");
  await page.getByRole("region", { name: "Being read" }).waitFor({ state: "detached" });
  expect([await members("Ready to review"), await members("Nothing to review")]).toEqual([["fix"], ["landed"]]);

  await page.route("**/api/review", () => {});
  await page.keyboard.press(".");
  await see("Reading the changes");
  expect(await page.getByText("b.txt", { exact: true }).count()).toBe(0);
});

test("a task is started on the runner that is chosen, and the page says when that is out of reach", async (context) => {
  const repo = relayRepo();
  configure(repo, 'provider = "script"');
  configure(repo, '[providers.script]\ncommand = ["sh", "-c", "echo done there > a.txt", "{prompt}"]');
  const { server, page, see, press } = await open(context, repo);
  await page.goto(server.url.href);
  await see("No sessions yet");
  await press("t");
  await page.getByLabel("What should the agent do?").fill("## Edit a file");
  await page.getByLabel("Runner").selectOption("far");
  await press("Control+Enter");
  await page.locator(".diff").getByText("done there").waitFor();
  await see("on far");
  expect(await page.getByText("## Edit").count()).toBe(0);
  expect(repo.json("wait", "--all").sessions).toMatchObject([{ runner: "far", task: "Edit a file" }]);
  repo.cut();
  repo.gz("list");
  await see("on far, out of reach");
});

test("markup in names, code, tasks, commits, comments and output stays text", async (context) => {
  const markup = (where) => `<img src=x id=injected onerror=alert(1)><b id=injected>${where}`;
  const repo = withScriptAgent(scratchRepo());
  const script = `: '${markup("task")}'
    echo '${markup("code")}<script>alert(1)</script>' > '${markup("file")}.html'
    echo '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>' > picture.svg
    git add -A; git commit -qm '${markup("commit")}'; echo '${markup("printed")}' | sed s/printed/output/`;
  repo.gz("run", "-b", "--name", markup("name"), "-i", script);
  const [{ id }] = repo.json("list").sessions;
  repo.gz("wait", id);
  const { server, page, see, press } = await open(context, repo);
  const { result: comment } = await server.call("comment", {
    id,
    snapshot: repo.json("read", id).snapshot,
    path: "picture.svg",
    line: 1,
    text: markup("comment"),
  });
  await server.call("reply", { id, comment: comment.id, text: markup("reply") });
  await page.goto(server.url.href);
  await page.getByRole("link", { name: markup("name") }).click();

  await page.getByText("1 commit", { exact: true }).click();
  await page.getByRole("region", { name: "Task" }).getByText("git add -A").waitFor();
  for (const where of ["name", "task", "code", "file", "commit", "comment", "reply"]) await see(markup(where));
  await press("a");
  await page.getByText("What it printed last").click();
  await see(markup("output"));
  await press("g");
  await page.getByRole("dialog").getByText(markup("name")).waitFor();
  expect(await page.locator("#injected, #root script, [onload]").count()).toBe(0);
  // The policy would stop markup even if the page tried to insert some.
  page.removeAllListeners("console");
  await expect(page.evaluate('document.body.innerHTML = "<b>"')).rejects.toThrow("TrustedHTML");
});

test("a large file is offered, and integrating asks about uncommitted changes and about hooks", async (context) => {
  const repo = sandboxRepo(context, { files: { "lint.sh": "true\n", "mine.txt": "mine\n" } });
  repo.write(".git/hooks/pre-commit", "#!/bin/sh\nsh lint.sh\n", 0o755);
  const { id } = repo.session(
    "boxed",
    "echo 'touch ../ran' > lint.sh; seq 50000 | sed s/^/row/ > rows.txt",
    "--sandbox",
  );
  repo.write("mine.txt", "edited\n");
  breakSandbox(repo);
  const { server, page, see, click, press } = await open(context, repo);
  await page.goto(`${server.url}#${id}`);
  await click("Show it");
  await see("row10");
  expect(await page.locator(".diff-line").count()).toBeLessThan(500);

  await press("g");
  await page.getByLabel("Squash into one commit").check();
  await press("Control+Enter");
  await click("Go ahead beside my uncommitted changes");
  await see("may run the code of boxed");
  expect(repo.has("../ran")).toBe(false);
  await click("I have read those files: run my hooks");
  await see("Integrated 2 files of boxed into main");
  expect([repo.has("../ran"), repo.git("status", "--short")]).toEqual([true, " M mine.txt"]);
});
