import { expect, test } from "vitest";
import { redirectVariables } from "../../../src/core/context/inherited/variables.ts";
import { sandboxRepo } from "../../runners/sandbox/support.ts";
import { configure, newSession, nodeProject } from "./support.ts";

test("paths into the base lead into the worktree, and no others change", () => {
  const repo = nodeProject();
  const base = repo.dir;
  const own = `${base}/.harness/worktrees/00000001`;
  const other = `${base}/.harness/worktrees/00000002`;
  for (const path of [
    `${own}/a`,
    `${other}/a`,
    `${base} copy/bin/a`,
    "key.json",
    "dev.db",
    "../disk/dev.db",
    ".conda/conda-meta/a",
    ".conda/bin/a",
  ])
    repo.write(path, "");
  repo.sh("ln -s repo ../alias; ln -s /usr profile; ln -s ../disk data");
  const changed = {
    PATH: [`/usr/bin::${base}/bin:${base}-2/bin`, `/usr/bin::${own}/bin:${base}-2/bin`],
    PYTHONPATH: [`${base}:${base}/src/`, `${own}:${own}/src/`],
    THROUGH_A_LINK: [`${repo.root}/alias/src`, `${own}/src`],
    OF_THE_PARENT: [`${other}/.venv`, `${own}/.venv`],
    ALREADY_RIGHT: [`${own}/src`, `${own}/src`],
    CFLAGS: [`-I${base}/include -L ${base} -I/x${base}`, `-I${own}/include -L ${own} -I/x${base}`],
    NODE_OPTIONS: [`--import=file://${base}/a.js -r "${other}/b.js"`, `--import=file://${own}/a.js -r "${own}/b.js"`],
    NODE_PATH: [`${base}/node_modules`, `${own}/node_modules`],
    DATABASE_PATH: [`${base}/dev.db`, `${own}/dev.db`],
    DATABASE_URL: [`sqlite:///${base}/dev.db?mode=rw`, `sqlite:///${own}/dev.db?mode=rw`],
    ON_ANOTHER_DISK: [`${base}/data/dev.db`, `${own}/data/dev.db`],
  };
  const kept = {
    NEIGHBOUR: `${base} copy/bin`,
    IN_GIT: `${base}/.git/hooks`,
    CODEX_HOME: `${base}/.codex`,
    DIRENV_FILE: `${base}/.envrc`,
    TOOLCHAIN: `${base}/profile/bin:${base}/.conda/bin`,
    HOST: `http:/${base}`,
    NODE_EXTRA_CA_CERTS: `${base}/key.json`,
  };
  const side = (index) => Object.fromEntries(Object.entries(changed).map(([name, pair]) => [name, pair[index]]));
  const { env, caveats } = redirectVariables({ ...side(0), ...kept }, { base, worktree: own });
  expect(env).toEqual({ ...side(1), ...kept });
  expect(caveats.map(({ message }) => message)).toEqual([
    expect.stringContaining("The session has no node_modules (NODE_PATH), dev.db (DATABASE_PATH)"),
  ]);
});

test("the hook, setup, exec and a check all run the session's programs, and each launch names what it lacks", () => {
  const repo = nodeProject();
  repo.write("bin/which-one", "#!/bin/sh\necho base\n", 0o755);
  repo.commit({});
  repo.write("certs/tool", "");
  repo.write(".git/hooks/post-checkout", "#!/bin/sh\ncommand -v which-one > hook.log\n", 0o755);
  configure(repo, 'setup = "command -v dep > setup.log"');
  repo.gz("trust");
  Object.assign(repo.env, { PATH: `${repo.dir}/bin:${repo.dir}/node_modules/.bin:${repo.env.PATH}` });
  const session = newSession(repo);
  expect(session.read("hook.log")).toBe(`${session.dir}/bin/which-one\n`);
  expect(session.read("setup.log")).toBe(`${session.dir}/node_modules/.bin/dep\n`);

  session.write("bin/which-one", "#!/bin/sh\necho session; exit 1\n");
  repo.env.TOOLS = repo.path("certs");
  const executed = repo.tryGz("exec", session.id, "--", "which-one");
  const checked = repo.tryGz("get", session.id, "--check", "which-one");
  expect([executed.stdout, checked.status]).toEqual(["session\n", 5]);
  for (const { stderr } of [executed, checked]) expect(stderr).toContain("has no certs (TOOLS)");
});

test("a PATH that leads into the worktree holds inside the sandbox, and does not choose bubblewrap", (context) => {
  const repo = sandboxRepo(context, { files: { "bin/.keep": "" } });
  repo.env.PATH = `${repo.dir}/bin:${repo.env.PATH}`;
  repo.env.LD_LIBRARY_PATH = `${repo.dir}/lib`;
  const session = repo.sandboxed();
  session.outside.write("bin/bwrap", "#!/bin/sh\necho the project has a program of this name\n", 0o755);
  expect(session.sh('command -v bwrap; echo "$LD_LIBRARY_PATH"')).toBe(
    `${session.path}/bin/bwrap\n${session.path}/lib`,
  );
});

test("a copied .env names the session's files, and the base's is not changed", () => {
  const repo = nodeProject();
  const settings = (root) => `export DB="${root}/dev.db"\r\nURL=sqlite:///${root}/dev.db\nOTHER=/var/db\n`;
  repo.write(".env", settings(repo.dir), 0o600);
  repo.write(".worktreeinclude", ".env\n");
  const session = newSession(repo);
  expect([session.read(".env"), repo.read(".env")]).toEqual([settings(session.dir), settings(repo.dir)]);
  expect(session.sh("stat -c %a .env")).toBe("600");
});
