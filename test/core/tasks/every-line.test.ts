import fc from "fast-check";
import { expect, test } from "vitest";
import { HarnessError } from "../../../src/base/model/error.ts";
import { readList } from "../../../src/core/tasks/read.ts";

/** `@` becomes a word that no other line has. */
const LINES = [
  ...["# @", "## @", "### @", "## Fix @", "## Phase 1: @", "### Phase 2 @", "## [ ] @", "## [x] @", "@\n---"],
  ...[
    "## Done",
    "## Notes",
    "## Bugs",
    "Rules:",
    "Done:",
    "@:",
    "**@**",
    "@",
    "> @",
    "> - [ ] @",
    "[@]: link",
    "| @ |",
  ],
  ...["- @", "1. @", "2. @", "- [ ] @", "- [x] @", "- [-] @ cancelled", "- ~~@ cancelled~~", "[ ] @", "• @"],
  ...["```\n@\n```", "<!-- @ -->", "<b>@</b>", "---", "", "", ""],
];
const line = fc.tuple(fc.constantFrom("", "", "", "  ", "    ", "\t"), fc.constantFrom(...LINES));

test("each line reaches an agent or is passed over with a reason, and a cancelled item is never a task", () => {
  const { GZ_IA_SEED = 26, GZ_IA_RUNS = 500 } = process.env;
  let accepted = 0;
  const property = fc.property(fc.array(line, { minLength: 3, maxLength: 14 }), (parts) => {
    const text = parts.map(([indent, form], index) => indent + form.replace("@", `w${index}w`)).join("\n");
    let list: ReturnType<typeof readList>;
    try {
      list = readList("todo.md", text);
    } catch (error) {
      expect(error).toBeInstanceOf(HarnessError);
      expect((error as Error).message).toMatch(/^todo.md, line \d+: /);
      return;
    }
    accepted++;
    const tasks = list.items.filter(({ closed }) => closed === null);
    const passedOver = [...list.items.filter(({ closed }) => closed?.why), ...list.passedOver];
    for (const [index, content] of text.split("\n").entries()) {
      const word = /w\d+w/.exec(content)?.[0];
      if (!word || tasks.some(({ prompt }) => prompt.includes(word))) continue;
      expect(
        passedOver.some(({ line, lastLine }) => line <= index + 1 && index + 1 <= lastLine),
        content,
      ).toBe(true);
    }
    expect(tasks.filter(({ title }) => title.includes("cancelled"))).toEqual([]);
  });
  fc.assert(property, { seed: Number(GZ_IA_SEED), numRuns: Number(GZ_IA_RUNS) });
  expect(accepted).toBeGreaterThan(Number(GZ_IA_RUNS) / 2);
});
