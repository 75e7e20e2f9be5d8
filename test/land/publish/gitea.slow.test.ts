import { expect, test } from "vitest";
import { needs } from "../../support/programs.ts";
import { at, eventually, scratchRepo } from "../../support/scratch.ts";
import { startGitea } from "./gitea.ts";
import { configure, SCRIPTED_AGENT } from "./support.ts";

const APP = "repos/dev/app";

test("from an issue to a merged pull request, and from a stranger's pull request, on a real Gitea", {
  timeout: 400_000,
}, async (context) => {
  needs(context, "gitea", "bwrap");
  const { site, tokens, failNextJob, gitUrl, dev, rev } = await startGitea();
  const files = {
    "a.txt": "one\ntwo\nthree\n",
    ".gitea/PULL_REQUEST_TEMPLATE.md": "\ufeff## Checklist\r\n- [ ] Tested\r\n",
  };
  const anonymous = scratchRepo({ files });
  const repo = at(anonymous.dir, { ...anonymous.env, GITEA_TOKEN: tokens.dev });
  configure(anonymous, `[publish]\nforge = "gitea"\n${SCRIPTED_AGENT}`);
  await dev("POST", "user/repos", { name: "app" });
  await dev("PUT", `${APP}/collaborators/rev`, { permission: "write" });
  repo.git("remote", "add", "origin", gitUrl("dev", "dev/app"));
  repo.git("push", "-q", "-u", "origin", "main");
  await eventually(async () => !(await dev("GET", APP)).empty);
  await rev("POST", `${APP}/issues`, { title: "Shout the second line", body: "It is too quiet.\r\nReally." });

  expect(repo.json("run", "--issue", "9", "-p", "scripted").error.code).toBe("not-found");
  expect(repo.json("run", "--issue", `${site}/other/app/issues/1`, "-p", "scripted").error.code).toBe("usage");
  expect(repo.json("new", "--issue", "1").sandboxed).toBe(true);
  // The same server under another name stands for another Gitea.
  const elsewhere = site.replace("127.0.0.1", "localhost");
  repo.git("remote", "set-url", "origin", `${elsewhere}/dev/app.git`);
  expect(repo.json("new", "--issue", "1").error.message).toMatch(/^GITEA_TOKEN is for 127.*not sent to localhost/);
  repo.git("remote", "set-url", "origin", gitUrl("dev", "dev/app"));
  repo.write("../home/script", "sed -i s/two/TWO/ a.txt");
  repo.gz(
    "run",
    "--no-sandbox",
    "--jobs",
    "1",
    "--issue",
    `${site}/dev/app/issues/1`,
    "--name",
    "fix",
    "-p",
    "scripted",
  );
  expect(repo.read("../home/prompt")).toContain(
    "gitea:rev:\n\n> Shout the second line\n> \n> It is too quiet.\n> Really.",
  );

  // The push works and the pull request does not, so the same command finishes the job.
  expect(repo.gz("publish", "fix", "--dry-run")).not.toContain(tokens.dev);
  const { error } = anonymous.json("publish", "fix");
  expect(error.message).toContain("is pushed, but its pull request failed");
  expect(error.hints[0]).toContain("export GITEA_TOKEN");
  const first = repo.json("publish", "fix");
  expect(first).toMatchObject({ outcome: "up-to-date", url: `${site}/dev/app/pulls/2` });
  expect(await dev("GET", `${APP}/pulls/2`)).toMatchObject({
    title: "Shout the second line",
    body: "- Shout the second line\n\nCloses #1\n\n## Checklist\n- [ ] Tested",
    head: { sha: first.commit },
  });

  const review = (body, comments, event = "COMMENT") =>
    rev("POST", `${APP}/pulls/2/reviews`, { event, body, comments, commit_id: first.commit });
  await review("First look");
  await review("Second look");
  await review("", [{ path: "a.txt", new_position: 2, body: "Add a \x1b[31mbang" }]);
  await rev("POST", `${APP}/issues/2/comments`, { body: "Thanks" });
  for (const [name, state] of [
    ["lint", "success"],
    ["types", "success"],
    ["tests", "failure"],
  ])
    await rev("POST", `${APP}/statuses/${first.commit}`, { context: name, state, description: `${name} ran` });
  await dev("POST", `${APP}/pulls/2/reviews`, { event: "PENDING", body: "An unsent draft" });
  // The comment's line is followed from the published commit to the session's present files.
  repo.gz("exec", "fix", "--", "sed", "-i", "1i zero", "a.txt");
  repo.gz("comments", "fix", "--fetch");
  const { comments } = repo.json("comments", "fix", "--fetch");
  expect(comments.map(({ author, path, line, text }) => [author, path, line, text])).toEqual([
    ["gitea:rev", null, null, "Thanks"],
    ["gitea:rev", null, null, "First look"],
    ["gitea:rev", null, null, "Second look"],
    ["gitea:rev", "a.txt", 3, "Add a \\x1b[31mbang"],
    ["gitea:rev", null, null, 'The check "tests" failed.\ntests ran'],
  ]);
  expect(anonymous.json("show", "fix").pullRequest).toEqual({
    url: first.url,
    number: 2,
    state: "open",
    checks: "failed",
  });
  expect(anonymous.gz("list")).toContain("#2 open, checks failed");

  const seenInside = () =>
    repo.gz("exec", "fix", "--", "sh", "-c", "gz-ia comments fix; gz-ia read fix; gz-ia send fix --comments; true");
  expect(seenInside()).not.toContain("bang");
  repo.write("../home/script", "sed -i 's/TWO/TWO!/' a.txt; git commit -qam 'Add a bang'");
  repo.gz("send", "fix", "--comments");
  repo.gz("wait", "fix");
  expect(repo.read("../home/prompt")).toMatch(/> 3 \| TWO.*From gitea:rev:\n> Add a .*bang.*"tests" failed/s);
  expect(seenInside()).toContain("Second look");

  const second = repo.json("publish", "fix", "--title", "Shout");
  expect(second.url).toBe(first.url);
  await eventually(async () => (await dev("GET", `${APP}/pulls/2`)).head.sha === second.commit);
  // Gitea refuses while it is still trying the merge.
  await eventually(() =>
    rev("POST", `${APP}/pulls/2/merge`, { Do: "squash" }).then(
      () => true,
      () => false,
    ),
  );
  repo.gz("comments", "fix", "--fetch");
  expect(repo.json("show", "fix")).toMatchObject({ state: "done", pullRequest: { state: "merged" } });
  expect(repo.json("publish", "fix").error.message).toContain("has been merged");
  repo.git("pull", "-q");
  expect(repo.git("log", "-1", "--format=%s")).toBe("Shout (#2)");
  expect(repo.json("show", "fix").state).toBe("integrated");

  repo.git("clone", "-q", gitUrl("rev", "dev/app"), "../theirs");
  const theirs = repo.at("../theirs");
  const risky = {
    ".gz-ia/config.toml": 'setup = "touch ran"\n',
    ".husky/pre-commit": "true\n",
    ".gemini/settings.json": "{}",
  };
  const head = theirs.commit(risky, "Their work");
  theirs.git("push", "-q", "origin", "HEAD:refs/heads/theirs");
  await rev("POST", `${APP}/pulls`, { head: "theirs", base: "main", title: "Their work" });
  await rev("POST", `${APP}/issues/3/comments`, { body: "Needs a test" });
  expect(repo.json("run", "--pr", "3", "--no-sandbox", "--", "true").error).toMatchObject({
    code: "untrusted",
    files: [".husky/pre-commit"],
  });
  repo.write("../bin/gemini", "#!/bin/sh\necho 0.72.0\n", 0o755);
  expect(repo.json("run", "--pr", "3", "-p", "gemini", "-i", "Go").error.files).toEqual([".gemini/settings.json"]);
  const session = repo.json("run", "--pr", "3", "--name", "help", "--", "sh", "-c", "echo t > test.txt");
  expect(session).toMatchObject({ baseCommit: head, sandboxed: true, pullRequest: { number: 3 } });
  expect(repo.has(`${session.path}/ran`)).toBe(false);
  expect(repo.json("comments", "help", "--fetch").comments).toMatchObject([{ text: "Needs a test" }]);
  const search = 'grep -rl "Needs a tes[t]" "$GZ_IA_BASE" ~ 2>/dev/null; gz-ia comments help 2>&1; true';
  expect(repo.gz("exec", "help", "--", "sh", "-c", search)).not.toMatch(/comments\.json|Needs a test/);
  expect(repo.json("publish", "help", "--dry-run")).toMatchObject({ base: "origin/theirs", files: ["test.txt"] });
  const onTheirs = repo.json("publish", "help", "--branch", "theirs");
  expect(onTheirs.url).toBe(`${site}/dev/app/pulls/3`);
  expect(repo.git("rev-parse", `${onTheirs.commit}^`)).toBe(head);

  const workflow = "on: push\njobs: {unit: {runs-on: test, steps: [{run: make}]}}\n";
  repo.session("ci", `mkdir .gitea/workflows; printf '${workflow}' > .gitea/workflows/ci.yml`);
  repo.gz("publish", "ci");
  await failNextJob(APP, ["make", "expected 3"]);
  expect(repo.json("comments", "ci", "--fetch").comments).toMatchObject([
    { text: expect.stringMatching(/unit.* failed.*The end of its log:\n.*make\n.*expected 3$/s) },
  ]);

  await dev("POST", "orgs", { username: "team" });
  await dev("POST", `${APP}/forks`, { organization: "team" });
  repo.git("remote", "rename", "origin", "upstream");
  repo.git("remote", "add", "origin", gitUrl("dev", "team/app"));
  repo.session("forked", "echo f > f.txt");
  repo.gz("publish", "forked", "--draft");
  expect(await dev("GET", `${APP}/pulls/5`)).toMatchObject({ draft: true, head: { repo: { full_name: "team/app" } } });
});
