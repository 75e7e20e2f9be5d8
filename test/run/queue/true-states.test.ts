import { expect, test } from "vitest";
import { openOutputLog } from "../../../src/core/store/output.ts";
import { eventually, scratchRepo } from "../../support/scratch.ts";
import { repoWithShellAgent, until } from "./support.ts";

const byName = (sessions) => Object.fromEntries(sessions.map((session) => [session.name, session]));
const tasks = (repo, scripts) => {
  for (const [name, script] of Object.entries(scripts)) repo.write(`../tasks/${name}.md`, `${script}\n`);
  return ["run", "--tasks", "../tasks", "--jobs", "1"];
};

test("three agents that fail at once say why and hold the queue, until resume --all", () => {
  const repo = repoWithShellAgent();
  const script = "test -e ~/mended || { echo no such model >&2; exit 3; }; touch new";
  repo.gz(...tasks(repo, { a: script, b: script, c: script, d: script }));

  expect(repo.json("wait", "--all").error.message).toMatch(/is held.*no such model/);

  const failed = {
    state: "failed",
    exitCode: 3,
    needs: { kind: "failure", text: expect.stringContaining("no such model") },
  };
  const held = { state: "queued", needs: { kind: "resume", text: expect.stringContaining("resume --all") } };
  expect(repo.json("list").sessions).toMatchObject([failed, failed, failed, held]);
  repo.open("mended");
  repo.gz("resume", "--all");
  expect(repo.json("wait", "--all").sessions).toMatchObject(Array(4).fill({ needs: { kind: "review" } }));
});

test("followers wait behind no change, come back with a mended session, and land after it", () => {
  const repo = repoWithShellAgent();
  const after = (name, script) => `---\nafter: ${name}\n---\n${script}`;
  const list = { a: "true", b: after("a", "touch b"), c: "touch c; test -e ~/mended; exit", d: after("c", "cp c d") };
  repo.gz(...tasks(repo, list));

  expect(byName(repo.json("wait", "--all").sessions)).toMatchObject({
    b: { state: "queued", needs: { kind: "resume", text: expect.stringContaining("a changed nothing") } },
    d: { state: "stopped" },
  });

  repo.open("mended");
  repo.gz("resume", "b", "-b");
  repo.gz("send", "c", "true");
  const { b, d } = byName(repo.json("wait", "--all").sessions);
  expect([b, d]).toMatchObject(Array(2).fill({ state: "done", change: { merge: "clean" } }));
  expect(repo.gz("show", "d")).toContain("gz-ia get c d");
});

test("a session that follows several starts on all their work", () => {
  const repo = repoWithShellAgent();
  for (const name of ["a", "b"]) repo.session(name, `echo ${name} > ${name}`);

  const { path } = repo.session("c", "cat a b > c", "--after", "a", "--after", "b");

  expect(repo.read(`${path}/c`)).toBe("a\nb\n");
});

test("one command corrects a list's check, and one stops the list", async () => {
  const repo = repoWithShellAgent();
  const list = { a: `touch a; ${until("go")}`, b: "touch b", c: `touch ~/third; ${until("never")}`, d: "touch ~/ran" };
  repo.gz(...tasks(repo, list), "--no-baseline", "--check", "false", "--attempts", "1");

  repo.gz("resume", "--all", "--check", "test -e b");
  repo.open("go");
  await eventually(() => repo.has("../home/third"), 90_000);
  const { sessions } = repo.json("kill", "--all");

  expect(sessions).toMatchObject(["c", "d"].map((name) => ({ name, stopReason: "killed" })));
  expect(repo.json("show", "b").check).toMatchObject({ command: "test -e b", status: "passed" });
  expect(repo.has("../home/ran")).toBe(false);
});

test("work that was stopped halfway is not offered to a check, and each command names the way on", async () => {
  const repo = repoWithShellAgent();
  repo.gz(...tasks(repo, { a: `touch a ~/begun; ${until("never")}` }), "--no-baseline", "--check", "true");
  await eventually(() => repo.has("../home/begun"), 90_000);

  expect(repo.gz("kill", "--all")).toContain("gz-ia resume --all");
  expect(repo.tryGz("get", "--passing").stderr).toMatch(/its agent did not finish.*gz-ia send a <text>/s);
});

test("what stops a whole list is not blamed on its first line", () => {
  const repo = repoWithShellAgent();
  repo.write("../todo.md", "- One\n");
  repo.write("../tasks/one.md", "---\nprovider: nobody\n---\nOne\n");

  expect(repo.json("run", "--tasks", "../todo.md", "-p", "nobody").error.message).toMatch(/^(?!.*line 1).*nobody/);
  expect(repo.json("run", "--tasks", "../tasks").error.message).toMatch(/one.md, line 1: .*nobody/);
});

test("a damaged file affects its own session only, and doctor --fix mends it", () => {
  const repo = scratchRepo();
  const [{ id }] = ["a", "b"].map((name) => repo.session(name, `touch ${name}`));
  repo.write(`.git/gz-ia/runs/${id}-00000000.json`, "");
  repo.write(`.git/gz-ia/sessions/${id}/rules.json`, '{"maxCost": "much"}');
  repo.write(`.git/gz-ia/sessions/${id}/comments.json`, "[{");

  expect(repo.json("list").sessions).toMatchObject([
    { needs: { kind: "failure", text: expect.stringContaining("doctor --fix") } },
    { needs: { kind: "review" } },
  ]);
  repo.tryGz("doctor", "--fix");
  expect(repo.json("show", "a")).toMatchObject({ needs: { kind: "review" }, change: { files: 1 } });
});

test("two writers of one output log lose no line when it is full", () => {
  const repo = scratchRepo();
  repo.write("state/sessions/id/output.log", "x".repeat(5 * 2 ** 20 - 4));
  const [one, other] = [1, 2].map(() => openOutputLog({ home: repo.path("state") }, "id"));

  for (const n of [1, 2, 3])
    for (const [log, name] of [
      [one, "one"],
      [other, "other"],
    ])
      log.write(`${name}${n}\n`);

  for (const log of [one, other]) log.close();
  expect(repo.sh("cd state/sessions/id; cat output.log.1 output.log | tr -d x")).toBe(
    "one1\nother1\none2\nother2\none3\nother3",
  );
});
