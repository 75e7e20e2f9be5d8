import { expect, test } from "vitest";
import { scratchRepo } from "../../support/scratch.ts";

test.for(["claude", "codex", "gemini", "opencode"])("a missing %s is an error with its install command", (name) => {
  const repo = scratchRepo();
  repo.sh('ln -s "$(command -v git)" "$(command -v node)" "$1"', `${repo.root}/bin`);

  const { status, stderr } = repo.run(["gz-ia", "run", "-p", name, "-i", "Hello"], {
    env: { PATH: `${repo.root}/bin` },
  });

  expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringMatching(`npm install -g .*${name}`) });
  expect(repo.has(".harness")).toBe(false);
});

test("a provider from the project's config needs trust, and gets the prompt as one argument", () => {
  const repo = scratchRepo({
    files: { ".gz-ia/config.toml": 'provider = "mine"\n[providers.mine]\ncommand = ["./agent.sh", "{prompt}"]\n' },
  });
  repo.write("agent.sh", '#!/bin/sh\nprintf "%s:%s" $# "$1" > prompt.txt\n', 0o755);
  const prompt = "Fix $(touch hacked) `it`; $& 'now'\nplease";
  repo.write("../task.md", `\ufeff${prompt.replace("\n", "\r\n")}\r\n`);

  expect(repo.tryGz("run", "-i", prompt)).toMatchObject({ status: 4, stderr: expect.stringContaining("gz-ia trust") });
  repo.gz("trust");
  const { path, provider } = repo.json("run", "--prompt-file", "../task.md");

  expect(provider).toBe("mine");
  expect(repo.at(path).read("prompt.txt")).toBe(`1:${prompt}`);
});

test("a background chat without tmux is refused before anything is made", () => {
  const repo = scratchRepo();
  repo.sh('ln -s "$(command -v git)" "$(command -v node)" "$1"', `${repo.root}/bin`);

  const { stderr } = repo.run(["gz-ia", "chat", "-b"], { env: { PATH: `${repo.root}/bin` } });

  expect(stderr).toContain("needs tmux");
  expect(repo.has(".harness")).toBe(false);
});

test("a client's version is asked once for each installation, and opencode 2 is refused before anything is made", () => {
  const repo = scratchRepo();
  const install = (line) =>
    repo.write("../bin/opencode", `#!/bin/sh\necho "$1" >> ~/calls\n[ "$1" != --version ] || echo "${line}"\n`, 0o755);
  const run = () => repo.tryGz("run", "-p", "opencode", "-i", "Hello");
  const refusal = { status: 4, stderr: expect.stringMatching(/opencode 2\.2\.5.*background service.*opencode-ai@1/s) };

  // As opencode 2.2.5 prints it.
  install("opencode v2.2.5");
  expect([run(), run()]).toMatchObject([refusal, refusal]);
  expect(repo.has(".harness")).toBe(false);

  install("0.9.1");
  expect(run().stderr).toContain("This is opencode 0.9.1, and gz-ia is tested with 1.");
  expect(repo.read(`${repo.home}/calls`)).toBe("--version\n--version\nrun\n");
});
