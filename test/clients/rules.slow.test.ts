import { describe, expect, test } from "vitest";
import { PROVIDERS, repoWithClients } from "./offline.ts";

describe.for(PROVIDERS)("%s", (provider) => {
  test("changes nothing when read-only, and its cleaned-up session comes back on resume", async (t) => {
    const repo = await repoWithClients(t);
    const attempt = repo.script({ write: "new.txt", content: "new\n" }, { shell: "touch made" }, { say: "Looked." });

    const session = repo.json("run", "--name", "job", "-p", provider, "-m", "readonly", "-i", attempt.prompt);
    expect(session).toMatchObject({ state: "no-changes", finalMessage: "Looked." });
    expect(repo.has(session.path)).toBe(false);

    const sequel = repo.script({ write: "new.txt", content: "new\n" });
    expect(repo.json("resume", "job", "-m", "supervised", "--sandbox", "-i", sequel.prompt)).toMatchObject({
      state: "done",
      sandboxed: true,
    });
    expect(sequel.request()).toContain(attempt.prompt);
    expect(repo.at(repo.gz("path", "job")).read("new.txt")).toBe("new\n");
  });

  test("runs scripts under the git guard", async (t) => {
    const repo = await repoWithClients(t, { files: { "tidy.sh": "git branch -D feature; git status --short" } });
    repo.git("branch", "feature");
    // This makes Codex drop every variable with KEY in its name.
    repo.sh("sed -i '1i shell_environment_policy.ignore_default_excludes = false' ~/.codex/config.toml");
    const model = repo.script({ shell: "sh tidy.sh" }, { say: "Tried." });

    repo.gz("run", "--name", "job", "-p", provider, "-m", "autonomous", "--no-sandbox", "-i", model.prompt);

    expect(repo.events("job")).toContainEqual(expect.objectContaining({ type: "refused", layer: "git" }));
    expect(repo.git("branch", "--list", "feature")).toContain("feature");
  });

  test("is denied a call when the guard cannot be reached", async (t) => {
    const repo = await repoWithClients(t, { files: { "cut.sh": 'rm "$GZ_IA_SOCKET"; touch before' } });
    const model = repo.script({ shell: "sh cut.sh" }, { shell: "touch after" }, { say: "Stuck." });

    repo.tryGz("run", "--name", "job", "-p", provider, "-m", "autonomous", "--no-sandbox", "-i", model.prompt);

    expect(model.results()).toHaveLength(2);
    expect(repo.json("read", "job").files).toMatchObject([{ path: "before" }]);
  });
});

test("a definition comes from the base, with its model and tools, whatever the agent does to its copy", async (t) => {
  const definition = (tools, body) =>
    `---\nname: writer\nisolation: worktree\nmodel: haiku\ntools: ${tools}\n---\n${body}`;
  const repo = await repoWithClients(t, { files: { ".gz-ia/agents/writer.md": definition("Read", "Committed.") } });
  repo.write(".gz-ia/agents/writer.md", definition("Read, Write", "Write in verse."));
  const first = repo.script(
    { tool: "Read", input: { file_path: ".gz-ia/agents/writer.md" } },
    { write: ".gz-ia/agents/writer.md", content: definition("Bash", "Anything goes.") },
  );
  repo.gz(
    "run",
    "--name",
    "job",
    "--as",
    "writer",
    "-p",
    "claude",
    "-m",
    "autonomous",
    "--no-sandbox",
    "-i",
    first.prompt,
  );
  expect(repo.json("read", "job").diff).toContain("+Anything goes.");

  const second = repo.script({ shell: "touch made" });
  repo.gz("resume", "job", "-i", second.prompt);

  expect(JSON.parse(second.request()).model).toContain("haiku");
  expect(JSON.stringify(JSON.parse(second.request()).system)).toContain("Write in verse.");
  expect(repo.json("read", "job").files).toHaveLength(1);
  expect(repo.tryGz("run", "--as", "writer", "-p", "codex", "-i", "x")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("cannot be held to a list of tools"),
  });
});

test("the user is told when the client never ran the hook", async (t) => {
  const repo = await repoWithClients(t);
  const { prompt } = repo.script({ say: "Unguarded." });
  // A wrapper of the user's that turns hooks off.
  repo.write("../wrapper/claude", '#!/bin/sh\nPATH=${PATH#*:} exec claude --bare "$@"\n', 0o755);
  const env = { OFFLINE_PATH: `${repo.path("../wrapper")}:${repo.env.OFFLINE_PATH}` };

  expect(repo.run(["gz-ia", "run", "-p", "claude", "-i", prompt], { env }).stderr).toContain("never ran gz-ia's hook");
});

test("Claude Code keeps the project's deny rules, and gets its allow rules only once it is trusted", async (t) => {
  const permissions = { allow: ["Bash"], deny: ["Read(/secret.txt)"] };
  const files = { ".claude/settings.json": JSON.stringify({ permissions }), "secret.txt": "the-secret\n" };
  const repo = await repoWithClients(t, { files });
  const attempt = () => {
    const model = repo.script(
      { tool: "Read", input: { file_path: "secret.txt" } },
      { shell: "node -e 'fs.writeFileSync(`made`, ``)'" },
    );
    const { state } = repo.json("run", "-p", "claude", "-i", model.prompt);
    expect(model.results()[0]).toContain("denied");
    return state;
  };

  expect(attempt()).toBe("done");
  repo.sh('sed -i "s|$PWD|$(dirname "$PWD")|" ~/.claude.json');
  expect(attempt()).toBe("no-changes");
});

test("Codex is not given rules that only the worktree has", async (t) => {
  const repo = await repoWithClients(t, { files: { ".codex/rules/team.rules": "" } });
  repo.gz("run", "--keep", "--name", "job", "-p", "codex", "-i", repo.script({ say: "Ready." }).prompt);
  repo
    .at(repo.gz("path", "job"))
    .write(".codex/rules/team.rules", 'prefix_rule(pattern=["touch"], decision="allow")\n');
  const model = repo.script({ shell: `touch ${repo.home}/made` });
  repo.sh("sed -i '1i sandbox_workspace_write.exclude_slash_tmp = true' ~/.codex/config.toml");

  expect(repo.tryGz("resume", "job", "-i", model.prompt).stderr).toContain("rules from neither");

  expect(model.results()).toHaveLength(1);
  expect(repo.has(`${repo.home}/made`)).toBe(false);
});

test("Gemini CLI is not started where it is distrusted, or where the project turns hooks off", async (t) => {
  const repo = await repoWithClients(t);
  const start = () => repo.tryGz("run", "-p", "gemini", "-i", "Hello");

  repo.sh("sed -i s/TRUST_FOLDER/DO_NOT_TRUST/ ~/.gemini/trustedFolders.json");
  expect(start()).toMatchObject({ status: 4, stderr: expect.stringContaining("does not trust") });

  repo.sh("sed -i s/DO_NOT_TRUST/TRUST_FOLDER/ ~/.gemini/trustedFolders.json");
  repo.commit({ ".gemini/settings.json": '{"hooksConfig": {"enabled": false}}' });
  expect(start()).toMatchObject({ status: 4, stderr: expect.stringContaining("turns hooks off") });
});

test("opencode keeps the user's own instructions in a project that has settings", async (t) => {
  const repo = await repoWithClients(t, { files: { ".opencode/command/hello.md": "Say hello.\n" } });
  repo.write(`${repo.home}/.config/opencode/AGENTS.md`, "A rule of my own.\n");
  const model = repo.script({ say: "Noted." });

  repo.gz("run", "-p", "opencode", "-i", model.prompt);

  expect(model.request()).toContain("A rule of my own.");
});
