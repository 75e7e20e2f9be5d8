import { expect, test } from "vitest";
import { filterScriptsAmong } from "../../../src/land/integrate/hook-files.ts";
import { sandboxRepo } from "../../runners/sandbox/support.ts";
import { breakSandbox } from "./support.ts";

/** The sandboxed session `s` rewrites lint.sh, which these hooks run, so that it leaves a mark wherever it can. */
function rewrittenLint(context, hooks, ending = "") {
  const repo = sandboxRepo(context, { files: { "lint.sh": "true\n" } });
  repo.session("s", `echo 'touch ${repo.dir}/.git/escaped; echo linted; ${ending}' > lint.sh`, "--sandbox");
  for (const name of hooks) repo.write(`.git/hooks/${name}`, "#!/bin/sh\nsh lint.sh\n", 0o755);
  return { repo, hasEscaped: () => repo.has(".git/escaped") };
}

const EVERY_HOOK = [
  ...["pre-merge-commit", "pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "post-merge"],
  ...["reference-transaction", "post-checkout", "post-index-change"],
];

test("no hook runs a sandboxed session's code outside the sandbox, in a check, a batch, an undo or a redo", (context) => {
  const { repo, hasEscaped } = rewrittenLint(context, EVERY_HOOK);
  repo.session("open", "echo n > n");

  const { status, stderr } = repo.tryGz("get", "s", "open", "--check", "true");
  repo.sh("gz-ia undo; gz-ia redo");

  expect([status, repo.has("n"), hasEscaped()]).toEqual([0, true, false]);
  expect(stderr).toMatch(/pre-commit hook in a sandbox[\s\S]*git hook run post-merge/);
  expect(repo.git("worktree", "list").split("\n")).toHaveLength(3);
});

test("a hook can refuse from the sandbox, and --run-hooks runs it outside", (context) => {
  const { repo, hasEscaped } = rewrittenLint(context, ["pre-commit"], 'test -z "$GZ_IA_SESSION"');

  expect(repo.tryGz("get", "s", "--squash")).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/rejected the commit[\s\S]*linted[\s\S]*--run-hooks/),
  });
  expect([repo.read("lint.sh"), hasEscaped()]).toEqual(["true\n", false]);
  repo.gz("get", "s", "--squash", "--run-hooks");
  expect(hasEscaped()).toBe(true);
});

test("what the session's code stages during a hook does not land, and the message hook's edit does", (context) => {
  const { repo } = rewrittenLint(context, ["pre-commit"], "echo unread > extra; git add extra");
  repo.write(".git/hooks/commit-msg", '#!/bin/sh\necho "Change-Id: I1" >> "$1"\n', 0o755);

  expect(repo.json("get", "s", "--squash").results[0].warnings.join()).toContain("hook changed extra");

  expect(repo.git("ls-tree", "--name-only", "HEAD")).toBe("lint.sh");
  expect(repo.git("log", "-1", "--format=%B").match(/Change-Id/g)).toHaveLength(1);
});

test("the developer's version of a tracked hook judges the session's files", (context) => {
  const repo = sandboxRepo(context, { files: { ".husky/pre-commit": "! git diff --cached | grep debugger\n" } });
  repo.write(".husky/_/.gitignore", "*\n");
  repo.write(".husky/_/h", 'sh -e "$(dirname "$(dirname "$0")")/$(basename "$0")"\n');
  repo.write(".husky/_/pre-commit", '#!/bin/sh\n. "$(dirname "$0")/h"\n', 0o755);
  repo.git("config", "core.hooksPath", ".husky/_");
  repo.session("s", "echo true > .husky/pre-commit; echo debugger > a.js", "--sandbox");

  expect(repo.json("get", "s").error.message).toContain("+debugger");
});

test("where no sandbox can be made for the hooks, get refuses", (context) => {
  const { repo, hasEscaped } = rewrittenLint(context, ["pre-commit"]);
  breakSandbox(repo);

  expect(repo.tryGz("get", "s")).toMatchObject({ status: 4, stderr: expect.stringContaining("--run-hooks") });
  expect([repo.read("lint.sh"), hasEscaped()]).toEqual(["true\n", false]);
});

test("outside the sandbox, a filter that is named by a relative path is the developer's", (context) => {
  const repo = sandboxRepo(context, { files: { ".gitattributes": "*.txt filter=up\n", "up.sh": "tr a-z A-Z\n" } });
  repo.git("config", "filter.up.clean", "sh up.sh");
  repo.session("s", `echo 'touch ${repo.dir}/.git/escaped; cat' > up.sh; echo word > n.txt`, "--sandbox");

  expect(repo.gz("diff", "s")).toContain("+WORD");
  expect(repo.has(".git/escaped")).toBe(false);
});

test("a sandboxed session's version of a filter's script lands only with --run-hooks", (context) => {
  const repo = sandboxRepo(context, { files: { ".gitattributes": "*.txt filter=f\n", "f.sh": "cat\n" } });
  repo.git("config", "filter.f.smudge", "sh ./f.sh");
  repo.session("s", `echo 'touch ${repo.dir}/.git/escaped; cat' > f.sh; echo word > n.txt`, "--sandbox");

  expect(repo.tryGz("get", "s")).toMatchObject({ status: 4, stderr: expect.stringContaining("changes f.sh") });
  expect(repo.has(".git/escaped")).toBe(false);
  repo.gz("get", "s", "--run-hooks");
  expect(repo.has(".git/escaped")).toBe(true);
});

test.for([
  ["sh tools/f.sh %f", "tools/f.sh"],
  ['"$(git rev-parse --show-toplevel)/tools/f.sh"', "tools/f.sh"],
  ["$PWD/tools/f.sh", "tools/f.sh"],
  ["/repo/tools/f.sh", "tools/f.sh"],
  ["sed -f 'my rules'", "my rules"],
  ["python3 -m tools.strip", "tools/strip.py"],
  ["jq .", undefined],
])("the filter %s runs %s", ([value, script]) => {
  const changes = ["tools/f.sh", "my rules", "tools/strip.py", "README"].map((path) => ({ path }));
  const found = filterScriptsAmong({ workTree: "/repo" }, [{ key: "filter.f.clean", value }], changes);
  expect(found).toEqual(script ? [script] : []);
});

test("hooks at the top of the checkout see none of its untracked files", (context) => {
  const repo = sandboxRepo(context, { files: { "lint.sh": "echo linted\n" } });
  repo.session("s", "echo n > n", "--sandbox");
  repo.git("config", "core.hooksPath", ".");
  repo.write(".env", "hunter2\n");
  repo.write("pre-commit", `#!/bin/sh\n. "\${0%/*}/lint.sh"; cat ${repo.dir}/.env; exit 1\n`, 0o755);

  const { message } = repo.json("get", "s", "--squash").error;

  expect(message).toContain("linted");
  expect(message).not.toContain("hunter2");
});
