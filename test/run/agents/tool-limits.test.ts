import { expect, test } from "vitest";
import { readClaudeHook } from "../../../src/core/providers/claude-hooks.ts";
import { limitRefusal, uncheckedRules, usableTools } from "../../../src/run/agents/tool-limits.ts";

const FIELDS = {
  Bash: "command",
  Write: "file_path",
  Read: "file_path",
  WebFetch: "url",
  Agent: "subagent_type",
  "mcp__gz-ia__agent_run": "agent",
};

async function allows(limits, tool_name, value) {
  const input = { hook_event_name: "PreToolUse", cwd: "/wt", tool_name, tool_input: { [FIELDS[tool_name]]: value } };
  return (await limitRefusal(readClaudeHook(input).tool, limits, { root: "/wt", home: "/home/me" })) === null;
}

test.each([
  ["Bash(git diff *)", "Bash", "git diff", true],
  ["Bash(git diff *)", "Bash", "cd src && git 'diff' HEAD 2>&1 >/dev/null", true],
  ["Bash(git diff *)", "Bash", "git difftool", false],
  ["Bash(git diff*)", "Bash", "git difftool", true],
  ["Bash(git add:*, git diff:*)", "Bash", "git add -A; git diff --cached", true],
  ["Bash(npm test)", "Bash", "npm test -- --update", false],
  ["Bash(git diff *)", "Bash", "git diff | sh", false],
  ["Bash(git diff *)", "Bash", 'git diff "$(rm a)"', false],
  ["Bash(git diff *)", "Bash", "git diff > a.txt", false],
  ["Bash(git diff *)", "Bash", "GIT_EXTERNAL_DIFF=rm git diff", false],
  ["Bash(git diff *)", "Bash", "git diff 'unclosed", false],
  ["Write(./docs/**)", "Write", "/wt/docs/a/b.md", true],
  ["Write(./docs/**)", "Write", "/wt/docs/../src/docs/b.md", false],
  ["Write(*.md)", "Write", "/wt/src/notes.md", true],
  ["Read(~/notes/**)", "Read", "/home/me/notes/a", true],
  ["Read(~/notes/**)", "Read", "/wt/notes/a", false],
  ["WebFetch(domain:*.example.com)", "WebFetch", "https://docs.example.com/a", true],
  ["WebFetch(domain:example.com)", "WebFetch", "https://other.test/example.com", false],
  ["Task(one, two)", "Agent", "two", true],
  ["Agent(one, two)", "Agent", "three", false],
  ["Agent(one)", "mcp__gz-ia__agent_run", "one", true],
  ["Agent(one)", "mcp__gz-ia__agent_run", undefined, false],
  ["Read", "Bash", "ls", false],
])("tools: %s, given %s %j, allows it: %s", async (rule, tool, value, expected) => {
  expect(await allows([{ tools: [rule], deniedCalls: [] }], tool, value)).toBe(expected);
});

test("a denied pattern holds anywhere in a command, and so do the limits of the agents above", async () => {
  const limits = [
    { tools: null, deniedCalls: ["Bash(git push:*)"] },
    { tools: ["Bash", "Write", "Glob(src/*)"], deniedCalls: [] },
    { tools: ["Bash(git *)", "Glob"], deniedCalls: [] },
  ];
  const commands = ["git status", "git status && A=1 git push", "git status; git push", "ls"];

  expect(await Promise.all(commands.map((command) => allows(limits, "Bash", command)))).toEqual([
    true,
    false,
    false,
    false,
  ]);
  expect(usableTools(limits)).toEqual(["Bash", "Glob"]);
  expect(limits.flatMap(uncheckedRules)).toEqual(["Glob(src/*)"]);
});
