import { expect, test } from "vitest";
import { needs } from "../../support/programs.ts";
import { connect } from "../../ui/mcp/mcp-client.ts";
import { closedNetwork, jsonWith, scriptedForge } from "./scripted-forge.ts";
import { repoWithRemote } from "./support.ts";

const API = "/api/v4/projects/group%2Fsub%2Fapp";
const SITE = "https://gitlab.example.test/group/sub/app";

test("GitLab through the real glab: a subgroup, a draft, pages, discussions and a job's trace", async (context) => {
  needs(context, "glab");
  const { repo, remote } = repoWithRemote();
  repo.git("remote", "set-url", "origin", `${SITE}.git`);
  repo.git("config", `url.${remote.dir}.insteadOf`, `${SITE}.git`);
  const head = () => remote.git("rev-parse", "fix");
  const request = () => ({
    body: {
      iid: 4,
      web_url: `${SITE}/-/merge_requests/4`,
      title: "Draft: Louder",
      state: "opened",
      draft: true,
      sha: head(),
      source_branch: "fix",
      target_branch: "main",
      source_project_id: 11,
      target_project_id: 11,
      merge_commit_sha: null,
      squash_commit_sha: null,
      head_pipeline: { id: 20, project_id: 11, status: "failed", web_url: `${SITE}/-/pipelines/20` },
    },
  });
  const author = { username: "tanuki" };
  const routes = {
    [`GET ${API}/issues/2`]: () => ({ status: 401, body: { message: "401 Unauthorized" } }),
    [`GET ${API}`]: { id: 11 },
    [`GET ${API}/merge_requests`]: [],
    [`POST ${API}/merge_requests`]: request,
    [`GET ${API}/merge_requests/4`]: request,
    [`PUT ${API}/merge_requests/4`]: request,
    [`GET ${API}/merge_requests/4/discussions?per_page=100&page=1`]: () => ({
      headers: { "x-next-page": "2" },
      body: [
        { notes: [{ id: 1, body: "added 1 commit", system: true, author }] },
        { notes: [{ id: 2, body: "Done with", resolved: true, author }] },
      ],
    }),
    [`GET ${API}/merge_requests/4/discussions?per_page=100&page=2`]: () => ({
      headers: { "x-next-page": "" },
      body: [
        { notes: [{ id: 3, body: "Softer", author, position: { head_sha: head(), new_path: "a.txt", new_line: 1 } }] },
      ],
    }),
    "GET /api/v4/projects/11/pipelines/20/jobs": [
      { id: 30, name: "test", failure_reason: "script_failure" },
      { id: 31, name: "optional", allow_failure: true },
    ],
    "GET /api/v4/projects/11/pipelines/20/bridges": [
      { downstream_pipeline: { id: 21, project_id: 12, status: "failed" } },
      { downstream_pipeline: null },
    ],
    "GET /api/v4/projects/12/pipelines/21/jobs": [{ id: 40, name: "in the child" }],
    "GET /api/v4/projects/12/pipelines/21/bridges": [],
    "GET /api/v4/projects/12/jobs/40/trace": "expected 4",
    "GET /api/v4/projects/11/jobs/30/trace": "\x1b[0;31mexpected 3\x1b[0m\r\n",
  };
  const { requests, port } = await scriptedForge(routes);
  const login = `    token: dummy\n    api_host: 127.0.0.1:${port}\n    api_protocol: http\n`;
  const hosts = `hosts:\n  gitlab.example.test:\n${login}  gitlab.example.test:8443:\n${login.replace("dummy", "other")}`;
  repo.write("../home/.config/glab-cli/config.yml", `check_update: false\ntelemetry: false\n${hosts}`, 0o600);
  const gz = jsonWith(repo, await closedNetwork());

  const run = [
    "run",
    "--issue",
    `${SITE}/-/issues/2`,
    "--no-sandbox",
    "--name",
    "fix",
    "--",
    "sh",
    "-c",
    "echo ONE > a.txt",
  ];
  expect((await gz(...run)).error.hints).toEqual(["Log in: glab auth login --hostname gitlab.example.test"]);
  routes[`GET ${API}/issues/2`] = { title: "Louder", description: "Please", web_url: `${SITE}/-/issues/2`, author };
  await gz(...run);
  expect(await gz("publish", "fix", "--draft")).toMatchObject({ url: `${SITE}/-/merge_requests/4` });
  expect(requests.at(-1).body).toEqual({
    source_branch: "fix",
    target_branch: "main",
    target_project_id: 11,
    title: "Draft: Louder",
    description: "- fix: change a.txt\n\nCloses #2",
  });
  await gz("publish", "fix", "--title", "Much louder");
  expect(requests.at(-1)).toMatchObject({ line: `PUT ${API}/merge_requests/4`, body: { title: "Draft: Much louder" } });

  repo.write("../home/.config/gz-ia/config.toml", '[publish]\nurl = "https://gitlab.example.test:8443"\n');
  expect((await gz("comments", "fix", "--fetch")).comments).toMatchObject([
    { author: "gitlab:tanuki", path: "a.txt", line: 1, text: "Softer" },
    { author: "gitlab:ci", text: 'The check "test" failed.\nscript_failure\nThe end of its log:\nexpected 3' },
    { author: "gitlab:ci", text: 'The check "in the child" failed.\nThe end of its log:\nexpected 4' },
  ]);

  expect(requests.at(-1).headers["private-token"]).toBe("other");

  // No agent hears of them before the developer sends them, whether or not it is in a session.
  for (const command of [["mcp"], ["exec", "fix", "--", "gz-ia", "mcp"]]) {
    const { text, client } = await connect(repo, command);
    expect(JSON.parse(await text("comment_list", { session_id: "fix" })).comments).toEqual([]);
    const review = await text("worktree_read", { session_id: "fix" });
    expect(review).toContain("+ONE");
    expect(review).not.toContain("Softer");
    await client.close();
  }
  expect(repo.gz("read", "fix")).toContain("Softer");

  remote.git("update-ref", "refs/merge-requests/4/head", "fix");
  expect(await gz("new", "--pr", "!4", "--no-sandbox")).toMatchObject({
    baseCommit: head(),
    pullRequest: { state: "draft" },
  });
});
