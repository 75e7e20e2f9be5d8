import { join, relative } from "node:path";
import { isWithin } from "../../base/model/path.ts";
import { entriesOf, readPlainFile } from "../../base/system/untrusted-files.ts";
import { realPathOf } from "../../core/context/inherited/checkout-paths.ts";

interface Scanner {
  tool: string;
  /** Its config files, by their paths in the project. */
  files: RegExp;
  /** The package whose presence in `package.json` shows that it is used with no file of its own. */
  dependency?: string;
  /** Config that already keeps it out of the worktrees without naming them. */
  safe?: RegExp;
  /** Whether a file of this name and text makes it walk there, where not all do. */
  applies?(config: string, isHidden: boolean): boolean;
  /** When it works on the sessions' files, if not always. `unless-hidden`: it passes over names that start with a dot. */
  disturbs?: "never" | "unless-hidden";
  setting(folder: string): string;
}

const SCANNERS: Scanner[] = [
  {
    tool: "TypeScript",
    disturbs: "unless-hidden",
    files: /^[tj]sconfig\.json$/,
    safe: /"(include|files)"\s*:\s*\[(?![^\]]*"(\.\/?|\.?\/?\*\*[^"]*)")/,
    setting: (folder) => `"exclude": ["node_modules", "${folder}"]`,
  },
  {
    tool: "ESLint",
    files: /^eslint\.config\.[cm]?[jt]s$/,
    safe: /includeIgnoreFile[^\n]*exclude/,
    setting: (folder) => `{ ignores: ["${folder}/"] }, as an entry of its own`,
  },
  { tool: "ESLint", files: /^\.eslint(rc(\.\w+)?|ignore)$/, setting: (folder) => `"ignorePatterns": ["${folder}/"]` },
  { tool: "Biome", files: /^biome\.jsonc?$/, setting: (folder) => `"files": { "includes": ["**", "!!${folder}"] }` },
  {
    tool: "Jest",
    files: /^jest\.config\.\w+$/,
    dependency: "jest",
    safe: /\broots["']?\s*:/,
    setting: (folder) => `modulePathIgnorePatterns: ["<rootDir>/${folder}/"]`,
  },
  {
    tool: "Vitest",
    files: /^vitest\.config\.\w+$/,
    dependency: "vitest",
    safe: /\binclude\s*:\s*\[\s*["'](\.\/)?\w/,
    setting: (folder) => `test: { exclude: ["**/node_modules/**", "**/.git/**", "${folder}/**"] }`,
  },
  {
    tool: "pytest",
    files: /^(\.?pytest\.(ini|toml)|pyproject\.toml|tox\.ini|setup\.cfg)$/,
    // Its default list, which has ".*", is replaced by the project's own.
    applies: (config, isHidden) =>
      /^\[(tool[.:])?pytest/m.test(config) &&
      (!isHidden || (/^norecursedirs/m.test(config) && !/[\s"']\.\*/.test(config))),
    safe: /^testpaths\b/m,
    setting: (folder) => `"${folder}" in norecursedirs`,
  },
  {
    tool: "VS Code",
    disturbs: "never",
    files: /^\.vscode(\/settings\.json)?$/,
    setting: (folder) =>
      `"files.watcherExclude": { "**/${folder}/**": true }, "search.exclude": { "**/${folder}": true }`,
  },
  {
    tool: "JetBrains",
    disturbs: "never",
    files: /^(\.idea(\/.*\.iml)?|[^/]*\.iml)$/,
    setting: (folder) =>
      `<excludeFolder url="file://$MODULE_DIR$/${folder}" /> (right-click it: Mark Directory as > Excluded)`,
  },
];

/** A tool of the project's that may walk into the sessions. */
export interface Scanning {
  tool: string;
  /** It will test, compile or lint their files, and not just index or watch them. */
  disturbs: boolean;
  message: string;
  hints: string[];
}

/** Before Node 21 it walks into every folder but node_modules, and so runs the tests of live and deleted sessions. */
function nodeTestRunner(manifest: string): Scanning[] {
  if (!/\bnode --test( +-\S+)* *["&]/.test(manifest) || !process.versions.node.startsWith("20.")) return [];
  const message = "on Node 20, `node --test` runs the tests of every session, deleted ones too";
  const hints = ['Name your test files in package.json, as in: "test": "node --test test/*.test.js"'];
  return [{ tool: "node", disturbs: true, message, hints }];
}

/** The folder of the project that holds the worktrees. Null if they lie outside it. */
export function scannedFolder(base: string, worktrees: string): string | null {
  return isWithin(base, worktrees) ? relative(base, worktrees).replace(/^\.harness\/.*/, ".harness") : null;
}

/** Finds the project's tools that would walk into the worktrees, going by the text of their config. */
export function findScanners(base: string, worktrees: string): Scanning[] {
  const textOf = (path: string): string => readPlainFile(realPathOf(join(base, path)) ?? "") ?? "";
  const manifest = textOf("package.json");
  const folder = scannedFolder(base, worktrees);
  if (folder === null) return nodeTestRunner(manifest);
  const isHidden = /(^|\/)\./.test(folder);
  const paths = ["", ".vscode", ".idea"].flatMap((place) =>
    entriesOf(join(base, place)).map(({ path }) => relative(base, path)),
  );
  const found = SCANNERS.flatMap(({ tool, files, dependency, safe, applies, disturbs, setting }) => {
    const configs = paths.filter((path) => files.test(path) && (applies?.(textOf(path), isHidden) ?? true));
    const isDependency = dependency !== undefined && manifest.includes(`"${dependency}":`);
    if (configs.length === 0 && !isDependency) return [];
    const sources =
      configs.length > 0 ? configs : paths.filter((path) => /^(package\.json|vite\.config\.\w+)$/.test(path));
    const text = sources.map(textOf).join("\n");
    if (text.includes(folder) || safe?.test(text)) return [];
    const file = tool === "VS Code" ? ".vscode/settings.json" : (configs.at(-1) ?? `${dependency}.config.js`);
    return {
      tool,
      disturbs: disturbs === undefined || (disturbs === "unless-hidden" && !isHidden),
      message: `${tool} may scan ${folder}/`,
      hints: [`Add to ${file}: ${setting(folder)}`],
    };
  });
  found
    .at(-1)
    ?.hints.push('Or keep the worktrees outside the project, in .gz-ia/config.toml: worktrees = "~/worktrees/{repo}"');
  return [...nodeTestRunner(manifest), ...found];
}
