import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { at, PROJECT, scratchFolder } from "../support/scratch.ts";

const PAGE = join(PROJECT, "docs/tutorial.md");

/** A block of commands, and the block right after it with what they print. */
const STEP = /^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?/gms;
const END_OF_STEP = "-- end of step --";

/** Leaves out what differs from run to run: ids, times, ages, and how far the tasks have got when `run` returns. */
const steady = (output) =>
  output
    .replace(/^(\d+ sessions): .*(?=\n {2}gz-ia list)/m, "$1")
    .replace(/\b[0-9a-f]{7,40}\b/g, "<id>")
    .replace(/(\d{4}-\d\d-\d\d )?\d\d:\d\d(:\d\d)?/g, "<time>")
    .replace(/\b(now|\d+(\.\d)? ?[sm])\b */g, "<age> ");

test("the tutorial's commands print what it says", async () => {
  const { home, env } = scratchFolder();
  const page = readFileSync(PAGE, "utf8");
  const blocks = [...page.matchAll(STEP)].map(([, commands]) => `${commands}echo '${END_OF_STEP}'`);
  expect(blocks.join()).toContain("gz-ia undo");

  const { status, stdout } = at(home, env).run(["bash", "-ec", ["exec 2>&1", ...blocks].join("\n")], {
    timeout: 170_000,
  });
  expect(status, stdout).toBe(0);

  // `npm run test:slow -- test/docs/tutorial --update` rewrites the output that has changed.
  const outputs = stdout.replaceAll(home, "/home/you").split(`${END_OF_STEP}\n`);
  const actual = page.replace(STEP, (step, commands, shown = "") => {
    const printed = outputs.shift();
    if (steady(printed) === steady(shown)) return step;
    return `\`\`\`sh\n${commands}\`\`\`\n${printed && `\n\`\`\`text\n${printed}\`\`\`\n`}`;
  });
  await expect(actual).toMatchFileSnapshot(PAGE);
});
