import { expect, test } from "vitest";
import { sandboxRepo } from "../../runners/sandbox/support.ts";
import { needs } from "../../support/programs.ts";
import { scratchRepo } from "../../support/scratch.ts";
import { openTerminal } from "../../support/terminal.ts";
import { after, breakSandbox, contents } from "./support.ts";

const everyPathEver = (repo) => repo.sh("git log -m --format= --name-only main | sort -u | xargs");
const people = (repo) => repo.sh("git log --format='%ae%n%ce' main | sort -u");

test.for([
  ["a failed check", "! gz-ia get s --check false"],
  ["a get that was undone", "gz-ia get s; gz-ia undo"],
  [
    "a sync, and a commit on top",
    "echo z > z; commit z; gz-ia sync s; inside s 'echo b > b; git add b; git commit -m b'",
  ],
])("a file that the reviewer deleted stays out of history, though it was saved by %s", ([, script]) => {
  const repo = after(`run s 'echo a > a; git add a; git commit -m first-of-mine; echo secret > id_rsa; echo u > u'
    git rev-parse "$(gz-ia show s --json | grep -o 'harness/[0-9a-f]\\{8\\}' | head -1)" > ../own
    ${script}; inside s 'rm id_rsa'`);

  expect(repo.json("get", "s").results).toMatchObject([{ outcome: "integrated", warnings: [] }]);

  expect(everyPathEver(repo)).not.toContain("id_rsa");
  expect(contents(repo)).toMatch(/^a:a (b:b )?u:u/);
  expect(people(repo)).toBe("developer@example.com");
  expect(repo.git("rev-list", "main")).toContain(repo.read("../own").trim());
  expect(repo.sh('git -C "$(gz-ia path s)" status --porcelain; git fsck --no-dangling')).toBe("");
  expect(repo.json("show", "s").state).toBe("integrated");
});

test("lines that were saved, merged by sync and then deleted stay out of history", () => {
  const repo = after(`run s 'sed -i 1s/$/secret/ f; echo a > a'; sed -i 8s/$/!/ f; commit mine
    gz-ia sync s; inside s 'sed -i s/secret// f'; gz-ia get s`);

  expect(repo.git("log", "-m", "-p", "--format=", "main")).not.toContain("secret");
});

test("a subagent can follow its parent, whose safety commit it started from", () => {
  const repo = after(`run p 'echo p > p; gz-ia run --name c -- sh -c "echo c > c"; echo more >> p'; gz-ia get p c`);

  expect([contents(repo), people(repo)]).toEqual(["c:c p:p p:more", "developer@example.com"]);
});

test("every commit that lands is signed if the developer's config asks for that", (t) => {
  needs(t, "ssh-keygen");
  const repo = after(`run s 'echo a > a; git add a; git commit -m a; echo u > u'
    ssh-keygen -q -t ed25519 -N '' -f ../key; echo "* $(cat ../key.pub)" > ../signers
    git config gpg.format ssh; git config user.signingKey "$PWD/../key"; git config commit.gpgSign true
    git config gpg.ssh.allowedSignersFile ../signers; git tag before; gz-ia get s`);

  expect(repo.git("log", "--format=%G?", "before..")).toBe("G\nG\nG");
});

test("a message that the hook rejects is found out before the check, and a file written during it keeps the session", () => {
  const repo = after("run s 'echo a > a'");
  repo.write(".git/hooks/commit-msg", '#!/bin/sh\ngrep -q ABC-1 "$1" || { echo name a ticket; exit 1; }\n', 0o755);
  const check = `echo late > "${repo.gz("path", "s")}/late"; echo checked`;
  const refused = repo.tryGz("get", "s", "--check", check);
  expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining("name a ticket") });
  expect(refused.stderr).not.toContain("Running check");

  const { stdout, stderr } = repo.tryGz("get", "s", "--check", check, "--delete", "--message", "ABC-1 a", "--json");

  const tree = repo.git("rev-parse", "HEAD^{tree}");
  expect(JSON.parse(stdout).results).toMatchObject([
    { outcome: "integrated", deleted: false, check: { status: "passed", output: "checked\n", tree } },
  ]);
  expect(stderr).toContain("is kept, as it has changed");
  expect(contents(repo)).toBe("a:a");
});

test("another get can land during a check, which is then run again on top of it", () => {
  const repo = after("run s 'echo a > a'; run t 'echo t > t'");
  const running = repo.startGz([
    "get",
    "s",
    "--check",
    `ls >> "$HOME/seen"; until test -e "$HOME/go"; do sleep 0.05; done`,
  ]);
  repo.sh('until test -e "$HOME/seen"; do sleep 0.05; done; gz-ia get t; touch "$HOME/go"');

  return running.done.then(({ status }) => {
    expect([status, repo.sh('xargs < "$HOME/seen"'), contents(repo)]).toEqual([0, "a f a f t", "a:a t:t"]);
  });
});

test.for([
  ["git switch -c side; echo x > x; commit x; run s 'echo a > a'; git switch main", "builds on 1 commit"],
  ["run s 'git init -q app; echo f > app/f'", "a git repository of its own"],
  ["run s 'echo a > a; git add a; git commit -m a; git rebase --exec false HEAD~ || true'", "middle of a rebase"],
])("list does not call clean what get refuses: %s", ([script, reason]) => {
  const repo = after(script);

  expect(repo.json("list").sessions[0].change).toMatchObject({
    merge: "blocked",
    refusal: expect.stringContaining(reason),
  });
  expect(repo.gz("list")).toContain("blocked");
  expect(repo.json("get", "s").error.message).toContain(reason);
});

test("a list of commits that is cut says so", () => {
  const repo = after(`run s 'branch=$(git symbolic-ref HEAD); from="from $(git rev-parse HEAD)\\n"
    for n in $(seq 510); do printf "commit $branch\\ncommitter a <a@example.com> $n +0000\\ndata 0\\n$from\\n"; from=; done |
    git fast-import --quiet'`);

  expect(repo.gz("read", "s")).toContain("Commits (the newest 500 of 510)");
});

test("where no sandbox can be made for a hook, a terminal asks", async (t) => {
  const repo = sandboxRepo(t, { files: { "lint.sh": "true\n" } });
  repo.write(".git/hooks/pre-commit", "#!/bin/sh\nsh lint.sh\n", 0o755);
  repo.session("s", `echo 'touch "$HOME/ran"' > lint.sh`, "--sandbox");
  breakSandbox(repo);
  const terminal = openTerminal(t, repo, ["sh", "-c", "gz-ia get s; echo status $?; sleep 300"]);
  await terminal.shows("Run them? [y/N]");
  terminal.press("Enter");
  await terminal.shows("status 4");
  expect(repo.has(`${repo.home}/ran`)).toBe(false);
});

test("the developer's commits that come along with a session keep their ids", () => {
  const repo = after(`git branch release; run t 'echo t > t'; gz-ia get t; echo dev > dev; commit dev
    run s 'echo a > a'; gz-ia get s --into release --with-ancestors`);

  expect(repo.git("log", "--format=%s", "release..main")).toBe("");
});

test("a safety commit whose files were all deleted in review is not worth a merge", () => {
  const repo = after("run s 'echo key > id_rsa'; echo dev > dev; commit dev; gz-ia sync s; inside s 'rm id_rsa'");

  expect(repo.json("get", "s").results).toMatchObject([{ outcome: "nothing-new" }]);
});

test("an edit to a hook file, made while get holds the session's version back, is kept", () => {
  const repo = scratchRepo({ files: { ".husky/pre-push": "old\n" } });
  repo.session("job", "echo new > .husky/pre-push");
  repo.write(".git/hooks/pre-commit", "#!/bin/sh\necho mine >> .husky/pre-push\n", 0o755);

  const { status, stderr } = repo.tryGz("get", "job", "--squash");

  expect([status, repo.git("show", "HEAD:.husky/pre-push")]).toEqual([0, "new"]);
  expect(repo.read(".husky/pre-push")).toBe("old\nmine\n");
  expect(stderr).toContain("having been edited since: .husky/pre-push");
});

test("sync --resolve does not take a conflict without markers for one that the agent resolved", () => {
  const repo = scratchRepo({ files: { logo: "\0base", gone: "base\n", text: "base\n" } });
  repo.write(
    `${repo.home}/.config/gz-ia/config.toml`,
    `[providers.script]\ncommand = ["sh", "-c", ". ~/script", "{prompt}"]`,
  );
  repo.write(`${repo.home}/script`, "printf '\\0agent' > logo; rm gone; echo agent > text");
  repo.gz("run", "--name", "job", "-p", "script", "-i", "Work");
  repo.commit({ logo: "\0mine", gone: "mine\n", text: "mine\n" });

  repo.write(`${repo.home}/script`, "echo both > text");
  expect(repo.json("sync", "job", "--resolve").error).toMatchObject({ code: "conflict", files: ["gone", "logo"] });

  repo.write(`${repo.home}/script`, "printf '\\0both' > logo; rm gone");
  expect(repo.json("sync", "job", "--resolve").outcome).toBe("resolved");
});
