import { expect, test } from "vitest";
import { needs } from "../../support/programs.ts";
import { scratchRepo } from "../../support/scratch.ts";
import { openTerminal } from "../../support/terminal.ts";

const SHELLS = {
  bash: { argv: ["bash", "--norc"], setUp: 'PS1="> "; source <(gz-ia completion bash)' },
  zsh: { argv: ["zsh", "-f"], setUp: 'PS1="> "; autoload compinit; compinit -u; source <(gz-ia completion zsh)' },
  fish: {
    argv: ["fish", "--no-config"],
    setUp: 'set fish_autosuggestion_enabled 0; function fish_prompt; echo "> "; end; gz-ia completion fish | source',
  },
};

test.for(Object.keys(SHELLS))("Tab completes commands, flags, values, ids and names in %s", async (shell, context) => {
  needs(context, shell);
  const repo = scratchRepo();
  repo.gz("new", "--name", "login-form");
  const id = repo.gz("new");
  repo.at(repo.gz("path", "login-form")).write("odd: $(touch ran)", "");
  const terminal = openTerminal(context, repo, SHELLS[shell].argv, { columns: 120 });
  terminal.type(`${SHELLS[shell].setUp}; echo set-$PWD\n`);
  await terminal.shows(`set-${repo.dir}`);

  for (const [typed, completed] of [
    ["doc", "doctor"],
    ["session confl", "session conflicts"],
    ["get --squ", "get --squash"],
    ["run --isolation w", "run --isolation worktree"],
    ["run --isolation=n", "run --isolation=none"],
    ["session read log", "session read login-form"],
    [`get --squash login-form ${id.slice(0, 4)}`, `get --squash login-form ${id}`],
    ["diff login-form -- a.", "diff login-form -- a.txt"],
    ["run --tasks b.", "run --tasks b.txt"],
    ["run --after log", "run --after login-form"],
    ["drop login-form -- od", "drop login-form -- odd:\\ \\$\\(touch\\ ran\\)"],
  ]) {
    terminal.press("C-u");
    terminal.type(`gz-ia ${typed}\t`);
    expect(await terminal.shows(`> gz-ia ${completed}`)).not.toMatch(/not found|error/i);
  }
});

test("offers the sessions that the command can take", () => {
  const repo = scratchRepo();
  repo.session("kept", "echo '\u001b[31m\n' > c.txt");
  repo.gz("new", "--name", "gone");
  repo.gz("delete", "gone");
  const offered = (place, ...words) => place.gz("complete", "--", ...words).match(/^[^\t\n]+(?=\t)/gm) ?? [];
  expect(offered(repo, "show", "")).toEqual(["kept"]);
  expect(offered(repo, "restore", "")).toEqual(["gone"]);
  expect(offered(repo, "delete", "kept", "")).toEqual([]);
  expect(offered(repo.at(repo.home), "-d", repo.dir, "show", "")).toEqual(["kept"]);
  expect(offered(repo.at(repo.home), "show", "")).toEqual([]);
  expect(offered(repo, "comp")).toEqual(["compare", "completion"]);
  expect(repo.gz("complete", "--", "show", "")).not.toContain("\u001b");
  expect(repo.tryGz("completion", "csh").status).toBe(2);
});

test("offers comments, operations, checkpoints, changed files and the names of things, and changes nothing", () => {
  const repo = scratchRepo({ files: { "a.txt": "one\n", "src/b.txt": "two\n" } });
  repo.write(
    ".gz-ia/config.toml",
    '[providers.mine]\ncommand = ["true", "{prompt}"]\n[runners.big]\ncommand = ["env"]\n',
  );
  repo.sh("git branch topic; git remote add fork ../fork");
  repo.session("fix", `echo 1 > a.txt; touch src/new.txt ./-flag :0 "$(printf 'e\\033[2J')"`);
  const [open, resolved] = ["one", "two"].map((text) => repo.json("comment", "fix", "a.txt:1", text).id);
  repo.sh('gz-ia comments fix --resolve "$1"; gz-ia new --name gone; gz-ia delete gone', resolved);
  const offered = (line, place = repo) =>
    place.gz("complete", "--", ...line.split(" ")).match(/^[^\t\n]+(?=\t)/gm) ?? [];

  const expected = {
    "comments fix --resolve ": [open],
    "session comments fix --reply=": [open, resolved],
    "undo ": repo.json("history").operations.map(({ id }) => id),
    "rewind fix ": repo.json("checkpoints", "fix").checkpoints.map(({ number }) => String(number)),
    "comment fix ": ["a.txt", "src/new.txt"],
    "comment fix a.txt ": [],
    "get --message fix fix -- s": ["src/new.txt"],
    "get fix --into ": ["main", "topic"],
    "publish fix --remote ": ["fork"],
    "run --review ": ["fix"],
    "new --on ": ["local", "container", "big"],
    "run -p m": ["mine"],
    "run --on-limit ": ["wait", "fail"],
    "run --max-c": ["--max-cost"],
    "help pub": ["publish"],
  };
  expect([expected["undo "].length, expected["rewind fix "].length]).toEqual([1, 1]);
  expect(Object.fromEntries(Object.keys(expected).map((line) => [line, offered(line)]))).toEqual(expected);
  expect(offered("drop fix -- n", repo.at("src"))).toEqual(["new.txt"]);
  expect(repo.tryGz("read", "fix", "--since-read").stderr).toContain("not read");
});
