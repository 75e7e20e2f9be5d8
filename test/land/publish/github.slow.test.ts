import { join } from "node:path";
import { expect, test } from "vitest";
import { needs } from "../../support/programs.ts";
import { closedNetwork, jsonWith, scriptedForge } from "./scripted-forge.ts";
import { repoWithRemote } from "./support.ts";

const API = "/api/v3/repos/team/app";

test("GitHub Enterprise through the real gh: a fork, pages, rate limits, errors and a job's log", async (context) => {
  needs(context, "gh");
  const { repo, remote } = repoWithRemote({
    files: { "a.txt": "one\ntwo\n", ".github/pull_request_template.md": "Why?\n" },
  });
  repo.git("clone", "-q", "--bare", ".", "../parent.git");
  repo.git("remote", "set-url", "origin", "git@github.example.test:me/app.git");
  repo.git("remote", "add", "upstream", "https://github.example.test/team/app");
  repo.git("config", `url.${remote.dir}.insteadOf`, "git@github.example.test:me/app.git");
  repo.git("config", `url.${repo.path("../parent.git")}.insteadOf`, "https://github.example.test/team/app");
  const socket = join(repo.root, "forge.sock");
  repo.write("../home/.config/gh/config.yml", `version: "1"\nhttp_unix_socket: ${socket}\n`);
  const head = () => remote.git("rev-parse", "fix");
  const pull = (more) => ({
    number: 7,
    html_url: "https://github.example.test/team/app/pull/7",
    title: "Louder",
    state: "open",
    draft: true,
    merged_at: null,
    merge_commit_sha: null,
    head: { ref: "fix", sha: head(), repo: { full_name: "me/app" } },
    base: { ref: "main", repo: { full_name: "team/app" } },
    ...more,
  });
  const user = { login: "octo" };
  const routes = {
    [`GET ${API}/issues/3`]: {
      title: "Louder",
      body: null,
      html_url: "https://github.example.test/team/app/issues/3",
      user,
    },
    [`GET ${API}/pulls`]: [],
    [`POST ${API}/pulls`]: () => ({
      status: 422,
      body: { message: "Validation Failed", errors: [{ message: "Draft pull requests are not supported" }] },
    }),
    [`GET ${API}/pulls/7`]: () => ({ body: pull() }),
  };
  const { requests } = await scriptedForge(routes, socket);
  const env = await closedNetwork();
  const gz = jsonWith(repo, env);
  const run = ["run", "--issue", "3", "--name", "fix", "--", "sh", "-c", "printf 'ONE\\nTWO\\n' > a.txt"];

  repo.sh('mkdir ../few; for program in git node gz-ia; do ln -s "$(command -v $program)" ../few; done');
  expect((await jsonWith(repo, { PATH: repo.path("../few") })(...run)).error.message).toContain(
    "gh, which is not installed",
  );
  expect((await gz(...run)).error.hints).toEqual(["Log in: gh auth login --hostname github.example.test"]);
  repo.write("../home/.config/gh/hosts.yml", "github.example.test:\n  user: me\n  oauth_token: dummy\n");
  expect(await gz(...run)).toMatchObject({ task: "Louder" });

  expect((await gz("publish", "fix", "--draft")).error.message).toMatch(/is pushed.*422.*Draft pull requests are not/);
  routes[`POST ${API}/pulls`] = () => ({ status: 201, body: pull() });
  expect(await gz("publish", "fix", "--draft")).toMatchObject({
    remote: "origin",
    base: "upstream/main",
    url: pull().html_url,
  });
  expect(requests.at(-1)).toMatchObject({
    headers: { authorization: "token dummy", "x-github-api-version": "2022-11-28" },
    body: {
      head: "me:fix",
      base: "main",
      title: "Louder",
      draft: true,
      body: expect.stringMatching(/Closes #3\n\nWhy\?$/),
    },
  });

  const onLines = { user, path: "a.txt", side: "RIGHT", original_commit_id: head(), original_line: 2 };
  const lines = `GET ${API}/pulls/7/comments?per_page=100&page=`;
  let limited = 0;
  Object.assign(routes, {
    [`GET ${API}/issues/7/comments`]: () =>
      limited++ === 0
        ? {
            status: 403,
            headers: { "retry-after": "1" },
            body: { message: "You have exceeded a secondary rate limit" },
          }
        : { body: [{ id: 1, body: "From a deleted account", user: null }] },
    [`GET ${API}/pulls/7/reviews`]: [{ id: 1, state: "PENDING", body: "Unsent", user, commit_id: head() }],
    [`${lines}1`]: () => ({
      headers: { link: '<https://github.example.test/next>; rel="next"' },
      body: [{ id: 1, body: "Both lines", ...onLines, original_start_line: 1 }],
    }),
    [`${lines}2`]: [
      { id: 2, body: "Why delete this?", ...onLines, side: "LEFT" },
      { id: 3, body: "Unsent too", ...onLines, pull_request_review_id: 1 },
      { id: 4, body: "Long gone", ...onLines, original_commit_id: "f".repeat(40) },
    ],
    [`GET ${API}/commits/${head()}/check-runs`]: {
      check_runs: [
        { id: 5, name: "test", conclusion: "failure", app: { slug: "github-actions" }, output: { title: null } },
        { id: 4, name: "test", conclusion: "cancelled", app: { slug: "github-actions" }, check_suite: { id: 80 } },
        { id: 6, name: "lint", conclusion: null, app: { slug: "github-actions" } },
      ],
    },
    [`GET ${API}/actions/runs`]: {
      workflow_runs: [
        { id: 9, workflow_id: 1, event: "pull_request", check_suite_id: 90 },
        { id: 8, workflow_id: 1, event: "pull_request", check_suite_id: 80 },
      ],
    },
    [`GET ${API}/commits/${head()}/status`]: { statuses: [] },
    [`GET ${API}/actions/jobs/5/logs`]: () => ({ status: 302, headers: { location: "/logs/5" }, body: "" }),
    "GET /logs/5": `the start\n${"noise\n".repeat(500)}\x1b[31m##[error]expected 3\x1b[0m\n${"clean-up\n".repeat(70)}`,
  });
  const { comments } = await gz("comments", "fix", "--fetch");
  expect(comments).toMatchObject([
    { author: "github:ghost", path: null },
    { author: "github:octo", path: "a.txt", line: 1, endLine: 2, code: "ONE\nTWO" },
    { path: "a.txt", line: null, text: "Why delete this?" },
    { path: null, text: "On a.txt:2: Long gone" },
    {
      author: "github:github-actions",
      text: expect.stringMatching(
        /^The check "test" failed.\nThe end of its log:\n(noise\n){59}##\[error\]expected 3$/,
      ),
    },
  ]);
  expect(repo.json("show", "fix").pullRequest).toMatchObject({ number: 7, state: "draft", checks: "failed" });

  // A fine-grained token, on a server at a port of its own.
  routes[`GET ${API}/commits/${head()}/check-runs`] = () => ({ status: 403, body: { message: "Not accessible" } });
  routes[`GET ${API}/actions/runs/9/jobs`] = { jobs: [{ id: 7, name: "types", conclusion: "failure" }] };
  routes[`GET ${API}/issues/7/comments`] = [{ id: 2, body: "One more thing", user }];
  repo.write("../home/.config/gz-ia/config.toml", '[publish]\nurl = "https://github.example.test:8443"\n');
  const later = await jsonWith(repo, { ...env, GH_ENTERPRISE_TOKEN: "other" })("comments", "fix", "--fetch");
  expect(later.comments.slice(5).map(({ text }) => text.split("\n")[0])).toEqual([
    "One more thing",
    'The check "types" failed.',
  ]);
  expect(requests.at(-1).headers).toMatchObject({ host: "github.example.test:8443", authorization: "token other" });
  repo.write("../home/.config/gz-ia/config.toml", "");

  const spent = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(Math.round(Date.now() / 1000) + 3600) };
  routes[`GET ${API}/pulls/7`] = () => ({ status: 403, headers: spent, body: { message: "Slow down" } });
  expect((await gz("comments", "fix", "--fetch")).error.message).toContain("rate limit of github.example.test");

  // Nobody has asked the forge since, so what it last said is not repeated.
  expect(repo.gz("list")).toContain("#7 draft, checks failed");
  repo.sh("gz-ia diff fix | git apply --index; git commit -qm pulled");
  expect(repo.gz("list")).toMatch(/#7( {2}|$)/m);
  repo.git("reset", "-q", "--hard", "HEAD~");

  // Trying the work out here must not make gz-ia forget that it was published.
  repo.sh("gz-ia get fix; gz-ia undo");

  // A squash whose lines were edited as it was merged is known only by the forge's word.
  repo.commit({ "b.txt": "other work\n" });
  const squash = repo.commit({ "a.txt": "ONE!\nTWO!\n" });
  expect(repo.json("show", "fix").state).toBe("done");
  routes[`GET ${API}/pulls/7`] = pull({ state: "closed", merged_at: "2026-01-01T00:00:00Z", merge_commit_sha: squash });
  expect((await gz("comments", "fix", "--fetch")).comments).toHaveLength(later.comments.length);
  expect(repo.json("show", "fix")).toMatchObject({ state: "integrated", pullRequest: { state: "merged" } });
});
