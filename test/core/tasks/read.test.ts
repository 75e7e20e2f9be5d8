import { expect, test } from "vitest";
import { readList } from "../../../src/core/tasks/read.ts";
import { at, scratchFolder } from "../../support/scratch.ts";

function read(files) {
  if (typeof files === "string") return readList("todo.md", files);
  const folder = at(scratchFolder().root, {});
  for (const [name, text] of Object.entries(files)) folder.write(`list/${name}`, text);
  return readList(folder.path("list"));
}

const tasksIn = (files) => read(files).items.filter(({ closed }) => closed === null);
const ownText = ({ prompt }) => prompt.split("\n\n# Context from")[0];
const order = (files) =>
  Object.fromEntries(tasksIn(files).map(({ name, follows }) => [name, follows.map((other) => other.name).join(" ")]));
const asWindowsSavesIt = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;

test.each([
  ["a title and prose", "# To do\n\nFor tonight:\n- one\n- two\n\nThanks.\n", ["one", "two"]],
  ["an underlined title", "To do\n-----\n\n* one\n\n* café\n", ["one", "café"]],
  ["pasted text", "-\u00a0one\n\u001b[32m- two\u001b[0m\n• three", ["one", "two", "three"]],
  ["numbers", "9. one\n   more\n10) two\n", ["one\nmore", "two"]],
  ["boxes", "- [x] done\n  - its part\n- [ ] one\n- [X] done too\n-[ ] two\n[] three", ["one", "two", "three"]],
  ["other marks", "- [-] no\n  - [ ] no\n- [~] no\n- [ ] ~~no~~\n- ~~no~~\n- [ ] one\n  - [-] no", ["one"]],
  ["done in words", "- no (done)\n- DONE: no\n- no - DONE\n- no ✅\n- Get it done", ["Get it done"]],
  ["done in a box's words", "- [ ] Show (done)\n## Phase 2 ✅\n- [ ] Show ✅", ["Show (done)", "Show ✅"]],
  ["dated work", "- a\n## Done this week\n- no\n## Completed 2026-01-02\n- no", ["a"]],
  ["a finished phase", "## Phase 1 (done)\n- no\n## Phase 2\n- a", ["a"]],
  ["work put off", "- [ ] a\n## Not doing\n- [ ] no\n## Deferred\n- [ ] no\n## Someday/Maybe\n- [ ] no", ["a"]],
  ["a link", "- [x](a.md) one\n- two", ["[x](a.md) one", "two"]],
  ["boxes under items", "- API\n  - [ ] one\n- [x] UI\n  - [ ] two\n    - [ ] step", ["one", "two\n- [ ] step"]],
  ["what is indented", "- one\n  - part\n\n  ```\n  ## no\n  ```\n- two", ["one\n- part\n\n```\n## no\n```", "two"]],
  ["a fence and a comment", "```\n## no\n- no\n```\n<!--\n- no\n-->\n- one\n", ["one"]],
  ["an editor's front matter", "---\ntags:\n- no\n---\n- one\n", ["one"]],
  ["a rule at the top", "---\n- one\n\n---\n- two\n", ["one", "two"]],
  ["labels", "Backend:\n1. a\nFrontend:\n2. b\n3. c\n\nDocs\n4. d", ["a", "b", "c", "d"]],
  ["rules above", "Rules:\n- no\n\n1. a\n\nDone:\n- no", ["a"]],
  ["checklists", "## Bugs\n- [ ] a\n- no\n- [ ] b\n## Done\n- [x] no\n- [ ] no\n## Log\n- no", ["a", "b"]],
  ["a task beside a checklist", "## Add x\n1. y\n## Bugs\n- [ ] a\n## Paths\nno", ["## Add x\n1. y", "a"]],
  ["plain lists", "## Bugs\n- a\n- b\n## Done\n- no\n## Notes\n- no", ["a", "b"]],
  [
    "small headings",
    "# T\n### Login\nWhy.\n- x\n### Fix y\n- z\n### API\n- a",
    ["### Login\nWhy.\n- x", "### Fix y\n- z", "a"],
  ],
  ["boxes in headings", "## [ ] a\n- [ ] x\n## [x] no\ntext", ["## [ ] a\n- [ ] x"]],
  [
    "sections",
    "- no\n## a\n- x\n### y\n~~~\n## z\n~~~\n## b\n# Notes\nno",
    ["## a\n- x\n### y\n~~~\n## z\n~~~", "## b"],
  ],
])("a task file with %s", (_, text, prompts) => {
  for (const saved of [text, asWindowsSavesIt(text)]) expect(tasksIn(saved).map(ownText)).toEqual(prompts);
});

test("a task is given the rules, its headings and its parents, and not the notes of another section", () => {
  const text =
    "# Shop\nUse tabs.\n## API\nREST.\n- Cart\n  - [ ] Add totals\n## UI\nDark.\n- [ ] b\n## Notes\n- Test it";
  const [task] = tasksIn(text);
  expect(task.prompt).toMatch(/^Add totals\n\n# Context.*Shop\s+Use tabs.*API\s+REST.*Cart.*Test it$/s);
  expect(task.prompt).not.toContain("Dark");
  expect(tasksIn("# To do\n- a")[0].prompt).toBe("a");
});

test("lines that may have been meant as tasks are named", () => {
  expect(read("- [ ] a\n- b\n\n> - [ ] c\n\n## Dark mode\ntext\n## Notes\n- d").warnings).toEqual([
    expect.stringContaining("line 2, 4, 6."),
  ]);
});

test("names come from titles, and differ", () => {
  const text =
    "- Fix the login page, which is slow in the evening\n- **Add** [docs](x.md)\n- Add docs\n- 修复 登录\n- ???";
  expect(Object.keys(order(text))).toEqual([
    "fix-login-page-which-slow",
    "add-docs",
    "add-docs-2",
    "修复-登录",
    "task",
  ]);
});

test("phases run in turn, and an item may name what it follows", () => {
  const text = `### Phase 2: UI\n- [ ] Show cart\n- [ ] Pay (after show cart, tax)\n### Phase 1\n- [ ] API\n- [x] Tax
### Later\n- [~] Move\n- [ ] Pack (after move)\n- [ ] Nap (after a long day)`;
  expect(order(text)).toEqual({ "show-cart": "api", pay: "api show-cart", api: "", nap: "" });
  expect(tasksIn(text).at(-1).after).toMatchObject([{ name: "a long day", isLoose: true }]);
});

test("spec-kit's tasks run in turn, but for those marked [P], and its notes are no tasks", () => {
  const text = `# Tasks: Albums\n## Format: \`[ID] [P?]\`\n- **[P]**: Can run in parallel
## Phase 1: Setup\n- [X] T001 a\n- [ ] T002 b\n- [ ] T003 [P] c\n- [ ] T004 [P] d\n\n**Checkpoint**: ready
## Phase 2: Story\n### Tests\n- [ ] T005 [P] [US1] e\n- [ ] T006 [P] f\n### Code\n- [ ] T007 g (depends on T001, T002-T003)
## Final Phase: Polish\n- [ ] T008 h\n## Dependencies\n### Phase Dependencies\n- Setup: none\n## Notes\n- Commit often`;
  expect(order(text)).toEqual({
    T002: "",
    T003: "T002",
    T004: "T002",
    T005: "T002 T003 T004",
    T006: "T002 T003 T004",
    T007: "T005 T006 T002 T003",
    T008: "T005 T006 T007",
  });
});

test("a Backlog.md folder gives its open tasks", () => {
  const task = (id, status, dependencies = "[]") =>
    `---\nid: ${id}\ntitle: 'Do: it'\nstatus: ${status}\nassignee:\n  - @me\ndependencies: ${dependencies}\n---\n## Description\n- [ ] #1 x\n`;
  const files = {
    "config.yml": "",
    "tasks/readme.md": "About",
    "tasks/task-1 - A.md": task("task-1", "Done"),
    "tasks/task-2 - B.md": task("TASK-2", "To Do", "[task-1, task-5]"),
    "tasks/task-2.01 - C.md": task("TASK-2.01", "To Do"),
    "tasks/task-3 - D.md": task("task-3", "To Do", "\n  - task-2"),
    "tasks/back-5 - F.md": task("BACK-5", "To Do"),
    "tasks/task-4 - E.md": task("task-4", "In Progress"),
  };
  expect(order(files)).toEqual({ "BACK-5": "", "TASK-2": "TASK-2.01 BACK-5", "TASK-2.01": "", "task-3": "TASK-2" });
  expect(tasksIn(files)[0].prompt).toBe("Do: it\n\n## Description\n- [ ] #1 x");
});

test("headings and files give names, and front matter gives settings", () => {
  expect(order("## Fix login ##\n\n## [x] done\n")).toEqual({ "Fix login": "" });
  const tasks = tasksIn({
    "10.md": asWindowsSavesIt("---\nprovider: codex\nas: tester\nmodel: m\ncheck: true\nafter: 02\n---\nTest it\n"),
    "02.md": "---\nname: api\n---\nBuild it",
    "notes.txt": "no",
  });
  expect(tasks).toMatchObject([
    { prompt: "Build it", name: "api" },
    {
      prompt: "Test it",
      name: "10",
      settings: { provider: "codex", agent: "tester", model: "m", check: "true" },
      follows: [{ name: "api" }],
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
  ["- Fix a\n- Fix b\n- c (after fix)", /line 3: "fix" could be the task at .*line 1 or at .*line 2/],
  ["- task\n".repeat(1001), /line 1001: there are more than 1,000/],
  ["- a\n".repeat(1_000_000), /more than 100,000 lines/],
  [{ "a.md": "---\nname: a\nafter: b\n---\nx", "b.md": "---\nafter: a\n---\nx" }, /a.md, line 1: .*a after b after a/],
  [{ "a.md": "---\nmodel: m\nchek: x\n---\nx" }, /a.md, line 3: unknown key "chek"/],
  [{ "a.md": "---\nmodel: m\ncheck: a: b\n---\nx" }, /a.md, line 3: .*not valid YAML/],
  [{ "a.md": "---\nmodel: [b, c]\n---\nx" }, /a.md, line 2: "model" takes one value/],
  [{ "a.md": "\n" }, /a.md, line 1: the file holds no task/],
])("bad tasks are refused with the file and line: %#", (files, message) => {
  expect(() => read(files)).toThrow(message);
});
