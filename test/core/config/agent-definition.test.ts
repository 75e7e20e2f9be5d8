import { expect, test } from "vitest";
import { loadAgentDefinition } from "../../../src/core/config/agent-definition.ts";
import { at, scratchFolder } from "../../support/scratch.ts";

function load(files, name = "helper") {
  const { root, env } = scratchFolder();
  for (const [path, content] of Object.entries(files)) at(root, env).write(path, content);
  return loadAgentDefinition(root, name, [`${root}/.claude/agents`]);
}

const withHeader = (header) => load({ ".claude/agents/helper.md": `---\n${header}\n---\nBe brief.\n` });

test("reads the fields and the body, from a Windows file too", async () => {
  const content =
    "---\nname: helper\ndescription: Aide à tout\nmodel: opus\nisolation: none\ncolor: red\n---\n\nOne.\n---\nTwo.\n";
  for (const saved of [content, `\ufeff\r\n${content.replaceAll("\n", "\r\n")}`]) {
    expect(await load({ ".gz-ia/agents/helper.md": saved })).toMatchObject({
      name: "helper",
      description: "Aide à tout",
      model: "opus",
      isolation: "none",
      tools: null,
      instructions: "One.\n---\nTwo.",
    });
  }
});

test("a description that is prose and not YAML keeps the fields after it", async () => {
  const description = 'Use it when: asked. Examples:\\n<example>\nContext: a task\nuser: "go"\n</example>';
  expect(await withHeader(`name: helper\ndescription: ${description}\ntools: Read\nmodel: inherit`)).toMatchObject({
    description,
    tools: ["Read"],
    model: null,
  });
});

test.each([
  ["tools: Read, Grep,Bash(git add:*, git diff:*)", ["Read", "Grep", "Bash(git add:*, git diff:*)"]],
  ["tools:\n  - Read\n  - mcp__docs__search", ["Read", "mcp__docs__search"]],
  ["tools: []", []],
  ["tools:", null],
  ["tools: *", null],
  ["tools: All tools", null],
  ["tools: All tools except Edit, Write, NotebookEdit, Bash", ["Read", "Glob", "Grep", "WebFetch", "WebSearch"]],
  ["tools: Read(*), Bash(*), Agent(one,\n  two)", ["Read", "Bash", "Agent(one, two)"]],
  ["tools: [Bash(git diff *), Agent(one, two)]", ["Bash(git diff *)", "Agent(one,two)"]],
  ["disallowedTools: Bash(rm:*)", null],
  ["tools: Read, Edit, Bash(ls:*)\ndisallowedTools: Edit, Bash", ["Read"]],
  ["disallowedTools: [Write, Edit, NotebookEdit]", ["Read", "Glob", "Grep", "Bash", "WebFetch", "WebSearch"]],
  ["tools: Read, Write\npermissionMode: plan", ["Read"]],
])("%j allows %j", async (header, tools) => {
  expect((await withHeader(header)).tools).toEqual(tools);
});

test("is found by its name in any subfolder, past a broken neighbour, with .gz-ia first", async () => {
  const files = {
    ".claude/agents/a-broken.md": "---\nname: [",
    ".claude/agents/team/review.md": "---\nname: helper\n---\nFrom Claude.",
  };
  expect((await load(files)).instructions).toBe("From Claude.");
  expect((await load({ ...files, ".gz-ia/agents/helper.md": "No header." })).instructions).toBe("No header.");
});

test("an unknown name lists the known ones, and is never used as a path", async () => {
  const files = { ".claude/agents/one.md": "A", ".claude/outside.md": "B" };
  await expect(load(files, "../outside")).rejects.toMatchObject({
    code: "usage",
    hints: ["The definitions are: one."],
  });
});

test.each([
  ["isolation: docker", /"isolation" must be worktree or none/],
  ["tools:\n  write: false", /"tools" must be a list/],
  ["tools: [Read", /not valid YAML/],
  ["tools: Read\ntools: Bash", /not valid YAML/],
  ["tools: Read, Bash(git diff", /every bracket closes/],
])("%j is refused", async (header, message) => {
  await expect(withHeader(header)).rejects.toThrow(message);
});
