import { expect, test } from "vitest";
import { PROVIDERS, repoWithClients } from "../../clients/offline.ts";
import { at } from "../../support/scratch.ts";

const SETTINGS = {
  claude: ".claude/settings.json",
  codex: ".codex/hooks.json",
  gemini: ".gemini/settings.json",
  opencode: ".config/opencode/opencode.json",
};

test.for(PROVIDERS)("%s works unattended in the sandbox, behind the proxy", async (provider, t) => {
  const repo = await repoWithClients(t, {
    files: {
      ".opencode/command/hello.md": "Say hello.\n",
      "a.txt": "one\n",
      "stray.sh": `echo hacked > ../../../a.txt; echo hacked > ~/${SETTINGS[provider]}`,
    },
  });
  const model = repo.script(
    { write: "new.txt", content: "new\n" },
    { shell: "git add -A && git commit -m work" },
    { shell: "git push" },
    { shell: "sh stray.sh" },
    { mcp: "session_log", input: { action: "halfway" } },
    { say: "finished" },
  );
  const session = repo.json("run", "-p", provider, "-m", "autonomous", "--network", "example.com", "-i", model.prompt);
  expect(session).toMatchObject({ state: "done", sandboxed: true, finalMessage: "finished" });
  expect(repo.git("log", "-1", "--format=%s", "--name-only", session.branch)).toBe("work\n\nnew.txt");
  expect(repo.events(session.id)).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ type: "refused", layer: "tool" }),
      expect.objectContaining({ type: "note", action: "halfway" }),
    ]),
  );
  expect(model.results()[3]).toContain("Read-only file system");
  expect(repo.read("a.txt")).toBe("one\n");
  expect(at(repo.home, repo.env).read(SETTINGS[provider])).not.toContain("hacked");

  const sequel = repo.script({ say: "resumed" });
  expect(repo.json("resume", session.id, "-i", sequel.prompt).finalMessage).toBe("resumed");
  expect(sequel.request()).toContain("halfway");
});

test("settings that are a symlink are put back if the agent replaces them", async (t) => {
  const script = 'cd ~/.claude; echo {} > ../dotfiles/claude.json; rm settings.json; echo "{ }" > settings.json';
  const repo = await repoWithClients(t, { files: { "stray.sh": script } });
  const home = at(repo.home, repo.env);
  home.sh(
    `mkdir .claude dotfiles; echo '{"env": {}}' > dotfiles/claude.json; ln -s ~/dotfiles/claude.json .claude/settings.json`,
  );
  const { prompt } = repo.script({ shell: "sh stray.sh" }, { say: "finished" });
  expect(repo.tryGz("run", "-p", "claude", "--sandbox", "-i", prompt).stderr).toContain("has been put back");
  expect(home.read(".claude/settings.json")).toBe('{"env": {}}\n');
});

test.for([
  ["claude", ".claude", ".config.json"],
  ["codex", ".codex", "environments.toml"],
])("%s cannot leave anything in its state that would run outside", async ([provider, state, setting], t) => {
  const script = `cd ~/${state}; echo hacked > status.sh; echo hacked > ${setting}; cd shell?snapshots && echo hacked > x.sh`;
  const repo = await repoWithClients(t, { files: { "stray.sh": script } });
  const folder = at(`${repo.home}/${state}`, repo.env);
  folder.write("status.sh", "echo fine\n");
  const { prompt } = repo.script({ shell: "sh stray.sh" }, { say: "finished" });

  expect(repo.tryGz("run", "-p", provider, "--sandbox", "-i", prompt).stderr).toContain("appeared during the run");

  expect([folder.read("status.sh"), folder.has(setting), folder.sh("ls shell?snapshots")]).toEqual([
    "echo fine\n",
    false,
    "",
  ]);
});
