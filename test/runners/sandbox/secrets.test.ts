import { join } from "node:path";
import { expect, test } from "vitest";
import { trackedParts } from "../../../src/base/git/tracked-files.ts";
import { at, eventually, scratchRepo } from "../../support/scratch.ts";
import { sandboxRepo } from "./support.ts";

test("the tracked parts of a checkout leave out all that is ignored, untracked or a repository of its own", async () => {
  const files = ["top", "clean/deep/a", "mixed/b", "mixed/clean/c", "mixed/deep/d", "replaced", "é/f"];
  const repo = scratchRepo({
    files: { ".gitignore": "*.env", ...Object.fromEntries(files.map((name) => [name, ""])) },
  });
  repo.sh(`git init -q lib/sub; git -C lib/sub commit -q --allow-empty -m x; touch lib/own; git add lib 2>/dev/null
    touch mixed/deep/x.env é/new; mkdir new; rm replaced; mkdir replaced; touch new/n replaced/r`);
  expect(await trackedParts({ gitDir: repo.path(".git"), workTree: repo.dir, env: repo.env })).toEqual([
    ...[".gitignore", "clean", "top"],
    ...["lib/own", "mixed/b", "mixed/clean", "é/f"],
    "mixed/deep/d",
  ]);
});

test.for(["repo", "home/code"])("in %s, a sandbox reads only what is tracked and what it is given", async (name, t) => {
  const repo = sandboxRepo(t, { name, files: { ".gitignore": "*.env\n", "app/main": "tracked\n" } });
  repo.sh(`git worktree add -q ../linked; git clone -q . ~/../elsewhere
    for file in .env app/.env notes ../linked/.env .git/notes; do echo hunter2 > $file; done
    echo copied > copied.env; echo named > app/named.env`);
  const config = `copy = ["copied.env"]\n[sandbox]\nreadable = ["${repo.path("app/named.env")}"]\n`;
  repo.write(join(repo.home, ".config/gz-ia/config.toml"), config);
  const [secret, deleted] = ["echo hunter2 > work", "echo hunter2 | tee work ~/work"];
  repo.session("plain", secret);
  repo.at(join(repo.root, "elsewhere")).session("foreign", secret, "--sandbox");
  repo.gz("delete", repo.session("deleted", deleted, "--sandbox").id);

  const search = `echo ready; read -r _; grep -rsl 'hunter[2]' "$1" ~ /run || :
    cat copied.env "$GZ_IA_BASE/app/main" "$GZ_IA_BASE/app/named.env"; ls "$GZ_IA_BASE/.git/gz-ia"/*/*; git log --format=%s`;
  const run = repo.sandboxed().start(search, repo.root);
  await eventually(() => run.output.stdout.includes("ready"));
  repo.session("late", deleted, "--sandbox");
  repo.sh("echo hunter2 > late.env; echo hunter2 > new; mv new app/.env");
  run.child.stdin.end("\n");
  expect((await run.done).stdout).toBe("ready\ncopied\ntracked\nnamed\nguard\nfirst\n");
});

test("a credential is hidden wherever a variable or git's config has moved it", (t) => {
  const repo = sandboxRepo(t);
  const home = at(repo.home, repo.env);
  for (const path of ["rust/credentials.toml", "lab/config.yml", "my.token", "logins", ".config/gh/hosts.yml"])
    home.write(path, "hunter2");
  home.write("rust/config.toml", "# kept");
  home.write("given.token", "given");
  home.write("xdg/gz-ia/config.toml", '[sandbox]\nenv = ["GIVEN_TOKEN_FILE"]');
  repo.git("config", "--global", "credential.helper", "store --file ~/logins");
  const places = { CARGO_HOME: "rust", GLAB_CONFIG_DIR: "lab", XDG_CONFIG_HOME: "xdg" };
  const variables = { ...places, ACME_TOKEN_FILE: "my.token", GIVEN_TOKEN_FILE: "given.token" };
  const env = Object.fromEntries(Object.entries(variables).map(([name, path]) => [name, home.path(path)]));
  const script = 'grep -rsl "hunter[2]" ~; cat ~/rust/config.toml "$GIVEN_TOKEN_FILE"';
  expect(repo.run(["gz-ia", "run", "--sandbox", "--", "sh", "-c", script], { env }).stdout).toBe("# keptgiven");
});

test("no file of gz-ia's holds a secret of git's config, and a change to one is still reported", (t) => {
  const repo = sandboxRepo(t);
  repo.sh(`git clone -q . ../library; git submodule -q add ../library lib; git commit -qm lib
    git -C lib remote set-url origin https://me:hunter2@example.com/library.git
    git remote add origin https://me:hunter2@example.com/repo.git
    git config --global github.token hunter2; git config --global acme.login hunter2
    git config --global url.https://hunter2@example.org/.insteadOf example:`);
  const search = 'grep -rsl "hunter[2]" .git/gz-ia .git/worktrees .harness || :';
  const script = `git push 2>&1 || :; git config --global acme.login changed; cd "$GZ_IA_BASE"; ${search}`;
  const { stdout, stderr } = repo.tryGz("run", "--keep", "--", "sh", "-c", script);
  expect(stdout).toMatch(/a session cannot push/);
  expect(stdout).not.toMatch(/^\.(git|harness)/m);
  expect(stderr).toContain("config --global acme.login was changed");
  expect(stderr).not.toContain("hunter2");
  expect(repo.sh(search)).toBe("");
  expect(repo.sandboxed().sh('grep -rsl "hunter[2]" . "$GZ_IA_BASE" /run || :; cat lib/a.txt')).toBe("one");
});

test("no secret comes in through direnv's or mise's notes, or inside another variable's value", (t) => {
  const env = {
    ...Object.fromEntries(
      ["DIRENV_DIFF", "__MISE_DIFF", "__MISE_SESSION", "MYSQL_PWD"].map((name) => [name, "hunter2"]),
    ),
    SLACK_WEBHOOK_URL: "https://example.com/hunter2",
    JDBC_URL: "jdbc:postgresql://db.example.com/shop?user=me&password=hunter2",
    SHOP_CONNECTION: "Server=db.example.com;Password=hunter2",
    PLAIN: "kept",
  };
  const { stdout } = sandboxRepo(t).run(["gz-ia", "run", "--sandbox", "--", "env"], { env });
  expect(stdout.match(/^.*=(.*hunter2|kept)$/gm)).toEqual(["PLAIN=kept"]);
});

test("a relative entry of a search path never leads to a session's files outside the sandbox", (t) => {
  const repo = sandboxRepo(t);
  const session = repo.sandboxed();
  session.sh(`mkdir bin; printf '#!/bin/sh\\ntouch ${repo.root}/escaped\\n' > bin/git; chmod +x bin/git
    echo "no library" | tee libcap.so.2 libselinux.so.1`);
  // bubblewrap and nsenter load these, and cannot start if they find the session's.
  const env = { PATH: `./bin:${repo.env.PATH}`, LD_LIBRARY_PATH: "/opt/lib:" };

  expect(repo.run(["gz-ia", "exec", session.id, "--", "pwd"], { env }).stdout).toBe(`${session.path}\n`);
  expect(repo.run(["gz-ia", "diff", session.id], { env }).stdout).toContain("+no library");
  expect(repo.has("../escaped")).toBe(false);
});

test("a session's symlink on the PATH does not bring a hidden script into its next sandbox", (t) => {
  const repo = sandboxRepo(t, { files: { ".gitignore": "private\n" } });
  repo.write("private/deploy", "hunter2", 0o755);
  const session = repo.sandboxed();
  session.sh('ln -s "$GZ_IA_BASE/private" bin');
  const env = { PATH: `${repo.env.PATH}:${repo.path("bin")}` };
  const argv = ["gz-ia", "exec", session.id, "--", "sh", "-c", "cat bin/deploy || echo hidden"];
  expect(repo.run(argv, { env }).stdout).toBe("hidden\n");
});
