import { expect, test } from "vitest";
import { needs } from "../../support/programs.ts";
import { at, eventually, scratchRepo } from "../../support/scratch.ts";
import { browserFor } from "../../ui/web/browser.ts";
import { startGitea } from "./gitea.ts";
import { configure, repoWithRemote } from "./support.ts";

const open = browserFor();

test("the page shows the dry run before it pushes, and then marks the session, with no Undo", async (context) => {
  const { repo, remote } = repoWithRemote();
  const { id } = repo.session("main", "echo c > c.txt");
  const { page, visit, see, click, press } = await open(context, repo);
  await visit(id);
  await click("Publish");
  const dialog = page.getByRole("dialog");
  await dialog.getByText("main is the default branch").waitFor();
  expect(await dialog.getByRole("button", { name: "Publish" }).isDisabled()).toBe(true);
  await dialog.getByLabel("Branch").fill("topic");
  await click("Preview", dialog);
  await dialog.getByText("Pushes 1 commit to origin/topic").waitFor();
  expect(await dialog.innerText()).toContain("c.txt");
  expect(remote.git("branch", "--list", "topic")).toBe("");
  await click("Publish", dialog);
  await see("Published main as origin/topic");
  expect(remote.git("show", "topic:c.txt")).toBe("c");
  await see("pushed to origin/topic");
  await press("u");
  await dialog.getByText("cannot be undone", { exact: true }).waitFor();
  expect(await page.getByRole("button", { name: /^Undo/ }).count()).toBe(0);
});

test("the train is published from the page, and a review is fetched, on a real Gitea", {
  timeout: 400_000,
}, async (context) => {
  needs(context, "gitea");
  const { tokens, gitUrl, dev, rev } = await startGitea();
  const anonymous = scratchRepo();
  const repo = at(anonymous.dir, { ...anonymous.env, GITEA_TOKEN: tokens.dev });
  configure(anonymous, '[publish]\nforge = "gitea"\n');
  await dev("POST", "user/repos", { name: "app" });
  repo.git("remote", "add", "origin", gitUrl("dev", "dev/app"));
  repo.git("push", "-q", "-u", "origin", "main");
  await eventually(async () => !(await dev("GET", "repos/dev/app")).empty);
  for (const name of ["sent", "kept"]) repo.session(name, `echo ${name} > ${name}.txt`, "--check", "true");
  const { page, visit, see, click, confirm } = await open(context, repo);

  await visit("train");
  await page.getByLabel("Take kept").uncheck();
  await see("Land 1 session");
  await click("Publish");
  await see("Opens a pull request into origin/main");
  await confirm();
  await see("Published 1 session");
  const pulls = await dev("GET", "repos/dev/app/pulls");
  expect(pulls).toMatchObject([{ number: 1, head: { ref: expect.stringContaining("sent") } }]);

  const comments = [{ path: "sent.txt", new_position: 1, body: "<b>Louder</b>" }];
  await rev("POST", "repos/dev/app/pulls/1/reviews", { event: "COMMENT", comments, commit_id: pulls[0].head.sha });
  await page.keyboard.press("i");
  await page.getByRole("link", { name: "sent", exact: true }).click();
  await click("Fetch its review");
  await page.getByRole("article", { name: "Comment on sent.txt:1" }).getByText("<b>Louder</b>").waitFor();
});
