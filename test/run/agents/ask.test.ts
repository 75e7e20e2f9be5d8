import { expect, test } from "vitest";
import { configure, relayRepo } from "../../runners/support.ts";
import { needs } from "../../support/programs.ts";
import { repoWithTurns } from "../turns/support.ts";

/** It asks unless it has been answered. With this PATH it finds only the `gz-ia` that comes with its session. */
const AGENT = `prompt=$(cat); case $prompt in
  *"The task"*"Which colour?"*Blue*) echo blue > colour.txt ;;
  *) cd /; PATH=\${PATH##*:} gz-ia ask Which "colour?" ;;
esac`;

test.for(["--no-sandbox", "--sandbox", "--on=far"])("an agent asks, waits unchecked, and goes on: %s", (flag, t) => {
  if (flag === "--sandbox") needs(t, "bwrap");
  const repo = relayRepo();
  configure(repo, `[providers.sh]\ncommand = ${JSON.stringify(["sh", "-ec", AGENT])}`);
  const rules = ["--check", "grep blue colour.txt", "--attempts", "1", "--no-baseline"];

  repo.gz("run", "-b", "--name", "job", "-p", "sh", "-i", "The task", ...rules, flag);
  repo.tryGz("wait", "--all");

  const needed = { kind: "answer", text: "Which colour?" };
  expect(repo.json("show", "job")).toMatchObject({ state: "waiting", needs: needed, check: null });
  expect(repo.tryGz("get", "--passing").stderr).toMatch(/waits for your answer.*gz-ia send job <answer>/s);
  repo.sh("gz-ia send job Blue; gz-ia wait job");
  expect(repo.json("show", "job")).toMatchObject({ state: "done", check: { status: "passed", attempts: 1 } });
});

test("a question that nobody could answer, or that is empty or too long, is refused", () => {
  const repo = repoWithTurns();
  repo.turns(`gz-ia ask " " || echo $? > refused; gz-ia ask "$(printf %010001d 0)" || echo $? >> refused`);

  expect(repo.tryGz("ask", "Why?")).toMatchObject({ status: 2, stderr: expect.stringContaining("running agent") });
  expect(repo.tryGz("run", "--", "gz-ia", "ask", "Why?").status).toBe(2);
  const { state, path } = JSON.parse(repo.agent("job", "--json").stdout);
  expect([state, repo.read(`${path}/refused`)]).toEqual(["done", "2\n2\n"]);
});

test.for([
  ["echo Working; echo 'Error: no model' >&2; echo '    at main (a.js:1)' >&2; exit 7", /Error: no model(?!.*a\.js)/s],
  ["echo Out of memory >&2; kill -ABRT $$", /SIGABRT.*Out of memory/s],
])("an agent that crashes has failed, with the lines that explain it: %s", ([script, reason]) => {
  const repo = repoWithTurns();
  repo.turns(script);

  repo.agent("job", "-b");
  repo.tryGz("wait", "job");

  const needed = { kind: "failure", text: expect.stringMatching(reason) };
  expect(repo.json("show", "job")).toMatchObject({ state: "failed", needs: needed });
});
