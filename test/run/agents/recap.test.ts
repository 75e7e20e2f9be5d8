import { expect, test } from "vitest";
import { recapOf } from "../../../src/run/agents/recap.ts";
import { repoWithTurns } from "../turns/support.ts";

test("a provider with no conversation is sent its task and what has happened since, and hears of no tool", () => {
  const repo = repoWithTurns();
  repo.turns("echo x > x.txt; echo Made x.", "echo Renamed it.", "true");
  repo.agent("job", "-b");
  repo.sh('gz-ia wait job; gz-ia send job "Rename it"; gz-ia wait job');

  repo.sh("gz-ia comment job x.txt:1 Why; gz-ia send job --comments; gz-ia wait job");

  expect(repo.prompt(1)).toBe("The task");
  expect(repo.prompt(3)).toMatch(/The task.*> Made x\..*> Rename it.*> Renamed it\..*new message.*> Why.*gz-ia ask/s);
  expect(repo.prompt(3)).not.toMatch(/comment_reply|ask_developer/);
});

test("a long history loses its oldest part, and never the task or the new message", () => {
  const events = Array.from({ length: 200 }, (_, n) => ({ type: "message", text: `answer ${n} ${"é".repeat(5000)}` }));

  const recap = recapOf("The task", events, "Go on");

  expect(Buffer.byteLength(recap)).toBeLessThan(101_000);
  expect(recap).toMatch(/The task.*answer 199 .*Go on$/s);
  expect(recap).not.toContain("answer 0 ");
  expect(recapOf(null, [], "Hello")).toBe("Hello");
});
