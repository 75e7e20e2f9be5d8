import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { parseSettings } from "../../src/core/config/schema.ts";
import { PROJECT, scratchRepo } from "../support/scratch.ts";

const read = (page) => readFileSync(join(PROJECT, page), "utf8");
const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  "CHANGELOG.md",
  ...readdirSync(join(PROJECT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

const tokensOf = (page) =>
  new MarkdownIt().parse(read(page), {}).flatMap((token) => [token, ...(token.children ?? [])]);

/** As GitHub makes them from headings. */
function anchorsOf(page) {
  const titles = tokensOf(page).filter((_, index, tokens) => tokens[index - 1]?.type === "heading_open");
  return titles.map(({ content }) =>
    content
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

function isBroken(page, link) {
  const [path, anchor] = link.split("#");
  const target = path === "" ? page : join(dirname(page), path);
  return !existsSync(join(PROJECT, target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
}

test.for(PAGES)("the links of %s lead somewhere, and the README leads to it", (page) => {
  const links = tokensOf(page).flatMap((token) => token.attrGet("href") ?? token.attrGet("src") ?? []);

  expect(links.filter((link) => !/^https?:/.test(link) && isBroken(page, link))).toEqual([]);
  if (page !== "README.md") expect(read("README.md")).toContain(`](${page})`);
});

/** The parts of pages that a program writes. Each has a test that compares it with that program's output. */
const GENERATED = {
  "docs/cli.md": /^## gz-ia.*/ms,
  "docs/isolation-tables.md": /^\|.*/gm,
  "docs/reference.md": /^\|.*/gm,
  "docs/tutorial.md": /(?<=^```\n\n)```text\n.*?^```/gms,
};

test("the README and docs/ have at most 15,000 words that were written by hand, as wc counts them", () => {
  const manual = PAGES.filter((page) => page === "README.md" || page.startsWith("docs/"));
  const byHand = manual.map((page) => (page in GENERATED ? read(page).replace(GENERATED[page], "") : read(page)));

  expect(byHand.join("\n").match(/\S+/g).length).toBeLessThanOrEqual(15_000);
});

test("each file that the architecture names exists", () => {
  const named = [...read("docs/architecture.md").matchAll(/`(\w[\w-]*\/[\w/-]*(?:\.ts)?)`/g)].map(([, path]) => path);
  const isThere = (path) => ["", "src"].some((folder) => existsSync(join(PROJECT, folder, path)));

  expect(named).toContain("land/integrate/get.ts");
  expect(named.filter((path) => !isThere(path))).toEqual([]);
});

/** Each command's flags, from the reference, which test/ui/cli/reference.test.ts holds to the real help. */
const FLAGS = new Map(
  read("docs/cli.md")
    .split(/^## gz-ia(?: session)? ?/m)
    .slice(1)
    .map((section) => [
      section.slice(0, section.indexOf("\n")),
      [...section.matchAll(/^ {2}(?:(-\w), )?(--[\w-]+)/gm)].flatMap(([, short, long]) => [short, long]),
    ]),
);

/** The commands and flags in a piece of code that do not exist. Prose often leaves out "gz-ia", as in `get --squash`. */
function unknownIn(code) {
  const [first] = code.split(" ");
  const line = (FLAGS.has(first) ? `gz-ia ${code}` : code).replace(/"[^"\n]*"|'[^'\n]*'/g, "text");
  const calls = line.matchAll(/(?:^|[$&|;(:] ?)gz-ia(?: session)? (?!<)([a-z]+\b)?(.*?)(?= -- |[#&|;)]|$)/gm);
  return [...calls].flatMap(([, command = "", rest]) => {
    if (!FLAGS.has(command)) return [command];
    const flags = rest.match(/(?<=^|[ [])--?[a-z][\w-]*/g) ?? [];
    return flags.filter((flag) => !FLAGS.get(command).includes(flag)).map((flag) => `${command} ${flag}`);
  });
}

test("a command or flag that does not exist is noticed", () => {
  expect(unknownIn('gz-ia gte a\ngz-ia wait a && gz-ia run -i "Use -x" --sqash -- ls -l')).toEqual([
    "gte",
    "run --sqash",
  ]);
  expect(unknownIn("get --squash --draft")).toEqual(["get --draft"]);
});

test.for(PAGES)("the commands and flags of %s exist", (page) => {
  const code = tokensOf(page).filter(
    ({ type, info }) => type === "code_inline" || (type === "fence" && info !== "text"),
  );

  expect(code.flatMap(({ content }) => unknownIn(content))).toEqual([]);
});

const blocksOf = (page, language) => tokensOf(page).flatMap(({ info, content }) => (info === language ? content : []));

test("every config in the manual is valid", () => {
  const configs = PAGES.flatMap((page) => blocksOf(page, "toml").map((content) => [page, content]));

  expect(configs.length).toBeGreaterThan(10);
  for (const [page, content] of configs) expect(() => parseSettings(page, content)).not.toThrow();
});

test("the list in the guide gives the three tasks that it promises, in turn", () => {
  const repo = scratchRepo({ files: { "TODO.md": blocksOf("docs/task-lists.md", "markdown")[0] } });
  const { tasks } = repo.json("run", "--tasks", "TODO.md", "--dry-run");

  expect(tasks.map(({ name, follows }) => [name, ...follows].join(" < "))).toEqual([
    "add-version-macro",
    "add-cag-version < add-version-macro",
    "document-it < add-version-macro < add-cag-version",
  ]);
  for (const { prompt } of tasks) expect(prompt).toContain("Keep to C11.");
});
