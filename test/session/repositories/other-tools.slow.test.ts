import { expect, test } from "vitest";
import { sandboxRepo } from "../../runners/sandbox/support.ts";
import { needs } from "../../support/programs.ts";
import { backgroundWorkEnds } from "../../support/scratch.ts";

const PLACES = ["--no-sandbox", "--sandbox"];

function encryptedRepo(t) {
  needs(t, "git-crypt");
  const repo = sandboxRepo(t);
  repo.sh("git-crypt init");
  repo.commit({ ".gitattributes": "*.secret filter=git-crypt diff=git-crypt\n", "db.secret": "user\nold\n" });
  return repo;
}

function expectEncrypted(repo, ...paths) {
  for (const path of paths) expect(repo.git("cat-file", "blob", `HEAD:${path}`)).toMatch(/^\0GITCRYPT\0/);
}

test.for(PLACES)(
  "with git-crypt, a session and its reviewer see plain text, and what lands is encrypted (%s)",
  async (place, t) => {
    const repo = encryptedRepo(t);
    const script = `grep -q old db.secret; sed -i s/old/new/ db.secret; git commit -qam rotate
    echo '*.key filter=git-crypt diff=git-crypt' >> .gitattributes; echo fresh > api.key`;
    repo.session("job", script, place);
    repo.gz("delete", "job");
    await backgroundWorkEnds(repo);
    repo.gz("restore", "job");

    const { diff, files } = repo.json("read", "job");
    expect(diff).toMatch(/\+\*\.key.*\+fresh\n.*-old\n\+new\n/s);
    expect(diff).not.toContain("Binary");
    expect(files.at(-1)).toMatchObject({ path: "db.secret", additions: 1, deletions: 1, binary: false });

    repo.gz("get", "job", "--check", "grep -q new db.secret");
    expectEncrypted(repo, "db.secret", "api.key");
    expect(repo.sh("git status --porcelain; cat db.secret api.key")).toBe("user\nnew\nfresh");
  },
);

test("with git-crypt, a session takes the spare, and goes on encrypting after the base is locked", (t) => {
  const repo = encryptedRepo(t);
  repo.gz("warm");
  const inode = repo.sh("find .git/gz-ia -name db.secret -printf %i");
  const session = repo.at(repo.session("job", "echo more >> db.secret").path);
  expect(session.sh("stat -c %i db.secret; cat db.secret")).toBe(`${inode}\nuser\nold\nmore`);

  repo.sh("git-crypt lock");
  session.write("later.secret", "later\n");
  repo.gz("get", "job");

  expectEncrypted(repo, "db.secret", "later.secret");
  expect(repo.at(repo.json("new").path).read("db.secret")).toMatch(/^\0GITCRYPT/);
});

const OTHER_TOOLS = {
  jj: { init: "jj git init --colocate", root: "jj root", revert: "jj restore" },
  hg: {
    init: "hg init; echo .hg >> .git/info/exclude; hg commit -qAm first -u me a.txt",
    root: "hg root",
    revert: "hg revert --all",
  },
};

test.for(Object.keys(OTHER_TOOLS))("%s in a session never reaches the base", (tool, t) => {
  needs(t, tool);
  const { init, root, revert } = OTHER_TOOLS[tool];
  const repo = sandboxRepo(t);
  repo.sh(init);
  repo.write("a.txt", "the developer's edit\n");

  for (const place of PLACES) {
    const { status, stderr } = repo.tryGz("run", place, "--keep", "--", "sh", "-c", revert);
    // A sandboxed session lies outside the checkout, where the tool finds no repository at all.
    const refusal = place === "--sandbox" ? /no (jj )?repo/ : /use-git-in-a-gz-ia-session/;
    expect([status === 0, stderr]).toEqual([false, expect.stringMatching(refusal)]);
  }

  expect(repo.sh(`${root}; cat a.txt`)).toBe(`${repo.dir}\nthe developer's edit`);
  expect(repo.tryGz("doctor").stdout).not.toContain("belongs to no session");
  repo.gz("uninstall", "--force");
  expect(repo.has(".harness")).toBe(false);
});
