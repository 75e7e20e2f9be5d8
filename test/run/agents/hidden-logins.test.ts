import { expect, test } from "vitest";
import { sandboxRepo } from "../../runners/sandbox/support.ts";
import { at, eventually } from "../../support/scratch.ts";

test("the clients' folders are hidden whole, wherever they are, even when a login is replaced meanwhile", async (t) => {
  const repo = sandboxRepo(t);
  const home = at(repo.home, repo.env);
  const logins = [
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".gemini/gemini-credentials.json",
    ".config/opencode/service.json",
    ".local/state/opencode/service.json",
    ".local/share/opencode/auth.json",
    "work-claude/.credentials.json",
    "work-codex/auth.json",
    "work-gemini/.gemini/oauth_creds.json",
  ];
  for (const path of logins) home.write(path, "hunter2");
  home.write("notes.txt", "hunter2");
  const env = {
    CLAUDE_CONFIG_DIR: home.path("work-claude"),
    CODEX_HOME: home.path("work-codex"),
    GEMINI_CLI_HOME: home.path("work-gemini"),
  };
  const { id, outside } = repo.sandboxed();
  const script = "touch started; until [ -e replaced ]; do sleep 0.05; done; cd; grep -rl hunter[2] .";
  const { done, output } = repo.startGz(["exec", id, "--", "sh", "-c", script], { env });

  await eventually(() => outside.has("started"));
  home.sh('for login; do echo hunter2 > new; mv new "$login"; done', ...logins);
  outside.write("replaced", "");
  await done;

  expect(output.stdout).toBe("./notes.txt\n");
});

test("sandbox.env and sandbox.readable show what they name and no more, once the project is trusted", (t) => {
  const config = '[sandbox]\nenv = ["NPM_TOKEN", "AWS_*"]\nreadable = ["~/.aws", "~/.npmrc", "~/.kube/config"]\n';
  const repo = sandboxRepo(t);
  const home = at(repo.home, repo.env);
  for (const path of [".aws/credentials", ".kube/config", ".kube/other", ".ssh/id_rsa"]) home.write(path, "hunter2");
  home.write(".npmrc", "_authToken=hunter2\n");
  const { id } = repo.sandboxed();
  repo.write(".gz-ia/config.toml", config);
  const env = { NPM_TOKEN: "hunter2", AWS_SECRET_ACCESS_KEY: "hunter2", GITHUB_TOKEN: "hunter2" };
  const script = "cd; (grep -rl hunter[2] .; env | grep =hunter[2]) | LC_ALL=C sort; touch .aws/new";
  const look = () => repo.run(["gz-ia", "exec", id, "--", "sh", "-c", script], { env });

  expect(look()).toMatchObject({ status: 4, stdout: "", stderr: expect.stringContaining("gz-ia trust") });
  repo.gz("trust");

  expect(look()).toMatchObject({
    stdout: "./.aws/credentials\n./.kube/config\n./.npmrc\nAWS_SECRET_ACCESS_KEY=hunter2\nNPM_TOKEN=hunter2\n",
    stderr: expect.stringContaining("Read-only file system"),
  });
});
