import { expect, test } from "vitest";
import { readTasks } from "../../../src/run/queue/task-file.ts";
import { at, scratchFolder } from "../../support/scratch.ts";

function read(files) {
  const folder = at(scratchFolder().root, {});
  const isOne = typeof files === "string";
  for (const [name, text] of Object.entries(isOne ? { "todo.md": files } : files)) folder.write(`tasks/${name}`, text);
  return readTasks(folder.path(isOne ? "tasks/todo.md" : "tasks"));
}

const asWindowsSavesIt = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;

test.each([
  ["a title and prose", "# To do\n\nFor tonight:\n- one\n- two\n\nThanks.\n", ["one", "two"]],
  ["an underlined title", "To do\n-----\n\n* one\n\n* café\n", ["one", "café"]],
  ["pasted text", "-\u00a0one\n\u001b[32m- two\u001b[0m\n", ["one", "two"]],
  ["numbers", "9. one\n   more\n10) two\n", ["one\nmore", "two"]],
  ["boxes", "- [x] done\n  - its part\n- [ ] one\n- [X] done too\n", ["one"]],
  ["what is indented", "- one\n  - part\n\n  ```\n  ## no\n  ```\n- two", ["one\n- part\n\n```\n## no\n```", "two"]],
  ["a fence and a comment", "```\n## no\n- no\n```\n<!--\n- no\n-->\n- one\n", ["one"]],
  ["an editor's front matter", "---\ntags:\n- no\n---\n- one\n", ["one"]],
  ["a rule at the top", "---\n- one\n\n---\n- two\n", ["one", "two"]],
  [
    "sections",
    "- no\n## a\n- x\n### y\n~~~\n## z\n~~~\n## b\n# Notes\nno",
    ["## a\n- x\n### y\n~~~\n## z\n~~~", "## b"],
  ],
])("a task file with %s", (_, text, prompts) => {
  for (const saved of [text, asWindowsSavesIt(text)]) expect(read(saved).map(({ prompt }) => prompt)).toEqual(prompts);
});

test("headings and files give names, and front matter gives settings", () => {
  expect(read("## Fix login ##\n\n## [x] done\n").map(({ settings }) => settings)).toEqual([{ name: "Fix login" }]);
  const tasks = read({
    "10.md": asWindowsSavesIt("---\nprovider: codex\nas: tester\nmodel: m\ncheck: true\nafter: 02\n---\nTest it\n"),
    "02.md": "---\nname: api\n---\nBuild it",
    "notes.txt": "no",
  });
  expect(tasks).toMatchObject([
    { prompt: "Build it", settings: { name: "api" } },
    {
      prompt: "Test it",
      settings: { name: "10", provider: "codex", agent: "tester", model: "m", check: "true" },
      after: { name: "api" },
    },
  ]);
});

test.each([
  ["Only prose.\n", /todo.md, line 1: there are no tasks/],
  ["- one\n-\n", /todo.md, line 2: the list item is empty/],
  ["## a\n\n## a\n", /line 3: "a" also names the task at .*line 1/],
  ["## a\n```\ncode\n## b\n", /line 2: this code fence is never closed/],
  ["- a\n\n<!-- later\n\n- b\n", /line 3: this comment is never closed/],
  ["## a\n<details>\nlog\n</details>\n## b\n", /line 2: this HTML would swallow a task/],
  ["- a\n\n<br>\n- b\n", /line 3: this HTML would swallow a task/],
  ["- task\n".repeat(1001), /line 1001: there are more than 1,000/],
  [{ "a.md": "---\nname: a\nafter: b\n---\nx", "b.md": "---\nafter: a\n---\nx" }, /a.md, line 3: .*a after b after a/],
  [{ "a.md": "---\nmodel: m\nchek: x\n---\nx" }, /a.md, line 3: unknown key "chek"/],
  [{ "a.md": "---\nmodel: m\ncheck: a: b\n---\nx" }, /a.md, line 3: .*not valid YAML/],
  [{ "a.md": "---\nafter: [b, c]\n---\nx" }, /a.md, line 2: "after" takes one value/],
  [{ "a.md": "\n" }, /a.md, line 1: the file holds no task/],
])("bad tasks are refused with the file and line: %#", (files, message) => {
  expect(() => read(files)).toThrow(message);
});
