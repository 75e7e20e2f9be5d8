import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { PROJECT } from "../support/scratch.ts";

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

/** Each command's flags, from the reference, which test/cli/reference.test.ts holds to the real help. */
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
