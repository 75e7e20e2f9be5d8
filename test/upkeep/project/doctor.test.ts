import { expect, test } from "vitest";
import { isOnWindowsDrive } from "../../../src/upkeep/doctor/disk.ts";
import { repoWithShellAgent, until } from "../../run/queue/support.ts";
import { scratchRepo } from "../../support/scratch.ts";

const about = (repo, topic, ...flags) =>
  repo.json("doctor", ...flags).findings.filter((finding) => finding.topic === topic);

test("it checks each part, and leaves no trace in a repository that gz-ia has not been used in", () => {
  const repo = scratchRepo();
  const before = repo.sh("find . | sort");

  const { findings } = repo.json("doctor");

  expect([...new Set(findings.map(({ topic }) => topic))].join(" ")).toBe(
    "git config guard sandbox provider repository sessions tools disk",
  );
  expect(findings).toContainEqual(expect.objectContaining({ topic: "guard", status: "ok" }));
  expect(repo.sh("find . | sort")).toBe(before);
});

test("it fails when something keeps the guard from firing", () => {
  const repo = scratchRepo();
  const env = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "core.hooksPath", GIT_CONFIG_VALUE_0: "/dev/null" };

  expect(repo.run(["gz-ia", "doctor"], { env })).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("did not refuse"),
  });
});

test("--fix repairs gz-ia's own state, and only that", () => {
  const repo = scratchRepo({ files: { "tsconfig.json": "{}" } });
  const { id } = repo.session("job", "echo x > x.txt");
  repo.sh(`: > .git/info/exclude; rm .git/gz-ia/sessions/${id}/guard/hooks/pre-push; mkdir .harness/worktrees/mine`);

  expect(about(repo, "sessions").map(({ status }) => status)).toEqual(["warning", "warning", "warning"]);
  expect(about(repo, "sessions", "--fix").map(({ status }) => status)).toEqual(["fixed", "fixed", "warning"]);

  expect(about(repo, "sessions")).toMatchObject([{ message: expect.stringContaining("mine belongs to no session") }]);
  expect(repo.git("status", "--porcelain")).toBe("");
});

test.for([
  ["TypeScript", "tsconfig.json", '"exclude"'],
  ["ESLint", "eslint.config.mjs", "ignores"],
  ["ESLint", ".eslintrc.json", "ignorePatterns"],
  ["Biome", "biome.json", "!!.harness"],
  ["Jest", "jest.config.js", "modulePathIgnorePatterns"],
  ["Vitest", "vitest.config.ts", "exclude"],
  ["VS Code", ".vscode/settings.json", "files.watcherExclude"],
  ["JetBrains", ".idea/project.iml", "excludeFolder"],
])("it gives %s's setting for %s, until it is there", ([tool, file, setting]) => {
  const repo = scratchRepo({ files: { [file]: "{}" } });

  const [{ message, hints }] = about(repo, "tools");
  expect(message).toContain(tool);
  expect(hints[0]).toMatch(new RegExp(`${file}: .*${setting}`));

  repo.write(file, hints[0]);
  expect(about(repo, "tools")).toMatchObject([{ status: "ok" }]);
});

test("a Windows drive is told from WSL2's own disk by its mount", () => {
  const mounts =
    "/dev/sdc / ext4 rw 0 0\nC:\\134 /mnt/my\\040c 9p rw,aname=drvfs;path=C:\\ 0 0\n/dev/sdd /mnt/my\\040c/vhd ext4 rw 0 0";

  const answers = ["/mnt/my c/project", "/home/me/project", "/mnt/my c/vhd/project"].map((path) =>
    isOnWindowsDrive(path, mounts),
  );

  expect(answers).toEqual([true, false, false]);
});

test("it warns of a bare `node --test` exactly where that would run a session's tests, which the spare's never are", () => {
  const repo = scratchRepo({
    files: { "package.json": '{"scripts": {"test": "node --test"}}', "a.test.js": "console.log('RAN')" },
  });
  const runs = () => repo.sh("node --test").match(/RAN/g).length;
  repo.gz("warm");
  expect(runs()).toBe(1);

  repo.gz("new");

  expect(about(repo, "tools").some(({ message }) => message.includes("node --test"))).toBe(runs() > 1);
});

test("it names a queue that was interrupted, and what a pull request would lack", () => {
  const repo = repoWithShellAgent();
  for (const _ of [1, 2]) repo.gz("run", "-b", "--jobs", "1", "-i", until("never"));
  expect(about(repo, "queue")).toEqual([]);
  repo.killEverything();
  expect(about(repo, "queue")).toMatchObject([{ status: "warning", hints: ["Go on: gz-ia resume --all"] }]);

  repo.git("remote", "add", "origin", "https://git.example.test/team/app.git");
  repo.write(".gz-ia/config.toml", '[publish]\nforge = "gitea"\n');
  expect(about(repo, "publish")).toMatchObject([{ message: expect.stringContaining("need GITEA_TOKEN") }]);
  repo.env.GITEA_TOKEN = "dummy";
  expect(about(repo, "publish")).toMatchObject([{ message: expect.stringContaining("go through GITEA_TOKEN") }]);
});
