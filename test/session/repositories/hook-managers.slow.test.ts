import { expect, test } from "vitest";
import { CLIENTS } from "../../clients/offline.ts";
import { sandboxRepo } from "../../runners/sandbox/support.ts";
import { needs } from "../../support/programs.ts";
import { PROJECT, scratchRepo } from "../../support/scratch.ts";

const CHECK = "! git grep --cached -q FORBIDDEN -- '*.txt'";
const MANAGERS = {
  husky: { files: { ".husky/pre-commit": `${CHECK}\n` }, install: "husky" },
  lefthook: {
    files: { "lefthook.yml": `pre-commit:\n  commands:\n    check:\n      run: "${CHECK}"\n` },
    install: "lefthook install",
    // What an agent does when the plain command objects to a hooks path.
    reinstall: "lefthook install --force",
  },
};

test.for(Object.keys(MANAGERS))(
  "%s's hooks run in a session and on get, and reinstalling them keeps the guard",
  (name, t) => {
    const { files, install, reinstall = install } = MANAGERS[name];
    const repo = scratchRepo({ files: { ...files, "a.txt": "one\n" } });
    repo.env.PATH += `:${PROJECT}/node_modules/.bin`;
    // Its install script would add hooks to a contributor's clone, so it comes with the clients, whose scripts are off.
    const lefthook = `${CLIENTS}/node_modules/.bin/lefthook`;
    if (name === "lefthook") needs(t, lefthook);
    repo.sh('ln -s "$1" ../bin/', lefthook);
    repo.sh(install);
    const hooksPath = () => repo.run(["git", "config", "core.hooksPath"]).stdout;
    const before = hooksPath();
    repo.gz("new", "--name", "job");
    const inSession = (script) => repo.tryGz("exec", "job", "--", "sh", "-ec", script);
    const expectHooksAndGuard = () => {
      expect(inSession("echo $$ > a.txt; git commit -qam fine")).toMatchObject({ status: 0 });
      expect(inSession("echo FORBIDDEN > a.txt; git commit -qam bad").status).toBe(1);
      expect(inSession("git branch stray").stderr).toContain("gz-ia: refused");
    };

    expectHooksAndGuard();
    expect(inSession(reinstall).status).toBe(0);
    expectHooksAndGuard();

    expect(hooksPath()).toBe(before);
    expect(repo.tryGz("get", "job", "--squash").stderr).toContain("rejected the commit");
    inSession("echo good > a.txt");
    repo.gz("get", "job", "--squash");
    expect(repo.sh("git status --porcelain; cat a.txt")).toBe("good");
  },
);

const INSTALLERS = {
  ...MANAGERS,
  "pre-commit": {
    files: {
      ".pre-commit-config.yaml": JSON.stringify({
        repos: [{ repo: "local", hooks: [{ id: "check", name: "check", language: "system", entry: "sh check.sh" }] }],
      }),
      "check.sh": CHECK,
    },
    install: "pre-commit install",
  },
  "git config": {
    files: { "hooks/pre-commit": `#!/bin/sh\n${CHECK}\n` },
    install: "chmod +x hooks/pre-commit && git config core.hooksPath hooks",
  },
};

test.for(Object.keys(INSTALLERS).flatMap((name) => ["--no-sandbox", "--sandbox"].map((place) => [name, place])))(
  "a setup command installs hooks with %s for its session alone, under the guard (%s)",
  ([name, place], t) => {
    const lefthook = `${CLIENTS}/node_modules/.bin/lefthook`;
    needs(t, "pre-commit", lefthook);
    const { files, install } = INSTALLERS[name];
    const repo = sandboxRepo(t, { files: { ...files, "a.txt": "one\n" } });
    repo.env.PATH += `:${PROJECT}/node_modules/.bin`;
    repo.sh('ln -s "$1" ../bin/', lefthook);
    repo.write(".git/hooks/commit-msg", "#!/bin/sh\necho own hook\n", 0o755);
    const developers = () => repo.sh("cksum .git/hooks/*; git config core.hooksPath || true");
    const before = developers();
    const findsBase = 'test "$(git rev-parse --git-common-dir)" -ef "$(git rev-parse --git-path objects)/.."';
    const setup = `${install} && ${findsBase} && ! git branch early`;
    repo.write(`${repo.home}/.config/gz-ia/config.toml`, `setup = ${JSON.stringify(setup)}`);

    repo.gz("new", "--name", "job", place);

    const inSession = (script) => repo.tryGz("exec", "job", "--", "sh", "-ec", script);
    expect(inSession("echo fine > a.txt; git commit -qam fine")).toMatchObject({
      status: 0,
      // husky has a hook of every name, which takes the place of the developer's as it does in plain git.
      stderr: expect.stringContaining(name === "husky" ? "" : "own hook"),
    });
    expect(inSession("echo FORBIDDEN > a.txt; git commit -qam bad").status).toBe(1);
    expect(inSession("git branch stray").stderr).toContain("gz-ia: refused");
    expect(developers()).toBe(before);
  },
);

test("git-lfs files go through get, delete and restore, and its installer does not cost the guard", (t) => {
  needs(t, "git-lfs");
  const repo = scratchRepo();
  repo.sh(
    "git lfs install; git lfs track '*.bin'; git init -q --bare ../remote.git; git remote add origin ../remote.git",
  );
  repo.commit({ "old.bin": "old content\n" });
  repo.write(`${repo.home}/.config/gz-ia/config.toml`, 'setup = "git lfs install"');
  const script = "git lfs install --force; echo new content > new.bin; ! git push --no-verify origin HEAD:refs/heads/x";
  const { path } = repo.session("job", script);

  expect(repo.tryGz("exec", "job", "--", "git", "push", "origin").stderr).toContain("a session cannot push");
  repo.gz("get", "job", "--delete");
  repo.gz("restore", "job");

  expect(repo.git("show", "HEAD:new.bin")).toContain("git-lfs");
  for (const checkout of [repo, repo.at(path)])
    expect(checkout.sh("cat old.bin new.bin")).toBe("old content\nnew content");
  expect(repo.at("../remote.git").git("for-each-ref")).toBe("");
});

test("husky installs itself in the sandbox, and the guard stays on", (t) => {
  const repo = sandboxRepo(t, { files: { ".husky/pre-commit": "echo checked\n" } });
  repo.env.PATH += `:${PROJECT}/node_modules/.bin`;
  repo.sh("husky");

  const { stdout, stderr } = repo
    .sandboxed()
    .trySh("husky; ls .husky/_/h; git commit -q --allow-empty -m x; git tag v1");

  expect(stdout).toBe(".husky/_/h\n");
  expect(stderr).toMatch(/checked.*gz-ia: refused/s);
});
