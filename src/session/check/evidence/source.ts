// Finds tests in source text, in any language, by their titles and their indentation.

import type { TestCase } from "../../../base/model/evidence.ts";
import type { ChangedText } from "../../changes/texts.ts";

export interface Definition {
  path: string;
  line: number;
  body: string;
  /** False for one of several cases that a test makes from its parameters. `body` is then what they share. */
  isOwn: boolean;
}

const TEST_NAME = /(^|[/._-])(tests?|specs?)[._-][^/]*$|[a-z](Tests?|Spec|IT)\.\w+$|\.(bats|t)$/;
const TEST_FOLDER = /(^|\/)(tests?|specs?|e2e|testdata|__(tests|mocks|snapshots|fixtures)__)(\/|$)|(^|\/)conftest\.py$/;
/** Words that any two tests share. */
const COMMON_WORDS = new Set(
  `test it def fn func void public async await function const let var self t testing T assert assert_eq assertEqual assertEquals
   expect equal strictEqual deepEqual deepStrictEqual toBe toEqual if Errorf Fatalf Fatal Error return`.split(/\s+/),
);

export const isNamedLikeTest = (path: string): boolean => TEST_NAME.test(path);
/** A test, or what serves one, such as a fixture. */
export const belongsToTests = (path: string): boolean => TEST_NAME.test(path) || TEST_FOLDER.test(path);

export const partsOf = (name: string): string[] => name.replace(/ #\d+$/, "").split(/ > |::/);
export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split("\n").length;

/** The line that holds `offset`, with the lines under it that are indented further. */
export function blockAt(text: string, offset: number): string {
  const start = text.lastIndexOf("\n", offset) + 1;
  const [first = "", ...rest] = text.slice(start, start + 20_000).split("\n");
  const depth = first.search(/\S/);
  // A line such as `):` only ends a long list of parameters.
  const end = rest.findIndex(
    (line) => line.trim() !== "" && line.search(/\S/) <= depth && !/^\s*(\).*[:{]|\{)\s*$/.test(line),
  );
  return [first, ...(end < 0 ? rest : rest.slice(0, end))].join("\n");
}

const literally = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** Go writes the spaces of a title as underscores. */
function declarationOf(title: string): RegExp {
  const literal = literally(title);
  const quoted = literal.replaceAll("_", "[_ ]").replace(/["']/g, "\\\\?$&");
  return new RegExp(`\\b(?:def|fn|func|fun|void) ${literal}\\b|(?:[({]\\s*|[nN]ame: *|@test )["'\`]${quoted}["'\`]`);
}

/** Where a test is written, if that is in one of these files. A file that the test's name mentions comes first. */
export function findTest(name: string, files: ChangedText[], side: "before" | "after"): Definition | null {
  const parts = partsOf(name);
  const isMentioned = ({ path }: ChangedText): boolean => name.includes(/([^/.]*)[^/]*$/.exec(path)?.[1] ?? path);
  const ordered = [...files.filter(isMentioned), ...files.filter((file) => !isMentioned(file))];
  const last = parts.at(-1) ?? "";
  const withoutParameters = /^\w+(?=[[(])/.exec(last)?.[0];
  const titles = [last, withoutParameters, parts.at(-2)].filter((one) => one !== undefined);
  // To tape, each assertion is a test, and its last argument the title.
  const assertion = new RegExp(`,\\s*["'\`]${literally(last)}["'\`]\\s*\\)`);
  for (const [title, declaration] of [
    ...titles.map((one) => [one, declarationOf(one)] as const),
    [last, assertion] as const,
  ]) {
    for (const { path, [side]: text } of ordered) {
      const found = text === null ? null : declaration.exec(text);
      if (text === null || found === null) continue;
      const body = blockAt(text, found.index).replace(found[0], "").trimEnd();
      return { path, line: lineAt(text, found.index), body, isOwn: title === last || `${title}()` === last };
    }
  }
  return null;
}

/** Each gives a test's title. What else it matches is searched for a mark that skips the test. */
const DECLARATIONS = [
  /^[ \t]*x?(?:test|it)(?:\.\w+)?[( ]\s*(["'`])(?<title>[^\\\n]+?)\1.{0,20}/gm,
  /^(?:[ \t]*@.*\n){0,5}[ \t]*(?:async )?def (?<title>test\w*)/gm,
  /^func (?<title>Test(?!Main\b)\w*)\(.*\n.*/gm,
  /(?:#\[(?:\w+::)?test\b|@Test\b)[^{]{0,200}?(?:fn|void|fun) (?<title>\w+)/g,
];
const SKIP_MARK =
  /^\s*(x(it|test)\b|(it|test)\.(skip|todo)\b|@\w+(\.mark)?\.(skip|xfail)\b|t\.Skip)|skip: true|#\[ignore|@Disabled\b/m;

/** The tests that these files declare, for when no run has named them. */
export function declaredTests(files: ChangedText[], side: "before" | "after"): TestCase[] {
  return files.flatMap(({ path, [side]: text }) => {
    if (text === null || !(belongsToTests(path) || path.endsWith(".rs"))) return [];
    const code = text.replace(/^[ \t]*(\/\/.*|\/\*[\s\S]*?\*\/)/gm, "");
    return DECLARATIONS.flatMap((pattern) => [...code.matchAll(pattern)]).map(
      (found): TestCase => ({
        name: `${path} > ${found.groups?.title}`,
        status: SKIP_MARK.test(found[0]) ? "skipped" : "passed",
      }),
    );
  });
}

/** The functions and classes that these files define on one side only. Any of them may be another's new name. */
export function renamedNames(files: ChangedText[]): Set<string> {
  const namesIn = (side: "before" | "after"): string[] =>
    files.flatMap((file) => file[side]?.match(/(?<=\b(?:def|fn|func|function|class) )\w+/g) ?? []);
  const [before, after] = [new Set(namesIn("before")), new Set(namesIn("after"))];
  return new Set([...before, ...after].filter((name) => before.has(name) !== after.has(name)));
}

/** Each two words that follow one another in some code, whatever its layout. All that are `renamed` count as one word. */
export function wordPairs(code: string, renamed?: Set<string>): Set<string> {
  const words = (code.match(/\w+/g) ?? [])
    .filter((word) => !COMMON_WORDS.has(word))
    .map((word) => (renamed?.has(word) ? "*" : word));
  return new Set(words.length === 1 ? words : words.slice(1).map((word, index) => `${words[index]} ${word}`));
}

/** How much of `old` is in `now`, from 0 to 1. */
export function shareKept(old: Set<string>, now: Set<string>): number {
  return old.size === 0 ? 0 : [...old].filter((pair) => now.has(pair)).length / old.size;
}
