// The usual test command of each kind of project, told from the files at its root.

import { join } from "node:path";
import { exists, readText } from "../../base/system/files.ts";
import { parseTable } from "../../session/provision/install/manifests.ts";

interface Project {
  root: string;
  /** Only committed files count, as a check runs on a fresh checkout. */
  files: string[];
}

const has = ({ files }: Project, ...names: string[]): boolean => names.some((name) => files.includes(name));
const textOf = (project: Project, ...names: string[]): string =>
  names.map((name) => (has(project, name) && readText(join(project.root, name))) || "").join("\n");

function nodeCheck(project: Project): string | null {
  const { scripts, packageManager } = parseTable(".json", textOf(project, "package.json"));
  const { test } = (scripts ?? {}) as Record<string, unknown>;
  // `npm init` writes a script that only fails.
  if (typeof test !== "string" || test.includes("no test specified")) return null;
  const named = /^(npm|pnpm|yarn|bun)@/.exec(String(packageManager))?.[1];
  const locks = { "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun" };
  const manager = named ?? Object.entries(locks).find(([file]) => has(project, file))?.[1] ?? "npm";
  return manager === "bun" ? "bun run test" : `${manager} test`;
}

function pythonCheck(project: Project): string | null {
  const settings = ["pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "requirements.txt", "requirements-dev.txt"];
  const tests = project.files.filter((file) => /(^|\/)(test_[^/]*|tests|[^/]*_test)\.py$/.test(file));
  const isAtRoot = has(project, ...settings) || tests.some((file) => /^(tests?\/)?[^/]*$/.test(file));
  if (tests.length === 0 || !isAtRoot) return null;
  const venv = [".venv", "venv"].find((folder) => exists(join(project.root, folder, "bin/python")));
  const tool = has(project, "uv.lock") ? "uv" : has(project, "poetry.lock") ? "poetry" : null;
  const python = tool ? `${tool} run python` : venv ? `${venv}/bin/python` : "python3";
  const namesPytest = has(project, "pytest.ini", "conftest.py") || textOf(project, ...settings).includes("pytest");
  if (!namesPytest && has(project, "manage.py")) return `${python} manage.py test`;
  if (namesPytest || !tests.slice(0, 20).every((file) => textOf(project, file).includes("unittest")))
    return `${python} -m pytest`;
  // Discovery enters only folders that are packages.
  const folder = tests[0]?.includes("/") ? tests[0].split("/")[0] : null;
  const isPlainFolder = (folder === "test" || folder === "tests") && !has(project, `${folder}/__init__.py`);
  return `${python} -m unittest discover${isPlainFolder ? ` -s ${folder}` : ""}`;
}

function cmakeCheck(project: Project): string | null {
  if (!has(project, "CMakeLists.txt")) return null;
  const lists = textOf(project, ...project.files.filter((file) => file.endsWith("CMakeLists.txt")).slice(0, 50));
  // Many projects build their tests only when asked, as by `if(ENABLE_TESTS)`.
  const switches = lists.matchAll(
    /\b(?:if|option)\s*\(\s*((?:\w+_)?(?:ENABLE|BUILD|WITH)_(?:\w+_)?TEST(?:S|ING)?)\b/gi,
  );
  const flags = [...new Set([...switches].map(([, name]) => ` -D${name}=ON`))].slice(0, 1).join("");
  const build = `cmake -S . -B build${flags} && cmake --build build`;
  const hasTests = /enable_testing|include\s*\(\s*CTest/i.test(lists);
  return hasTests ? `${build} && ctest --test-dir build --output-on-failure --no-tests=error` : build;
}

function makeCheck(project: Project): string | null {
  const makefiles = ["GNUmakefile", "Makefile", "makefile"];
  if (!has(project, ...makefiles)) return null;
  const target = ["test", "check", "tests"].find((name) =>
    new RegExp(`^${name}\\s*:(?!=)`, "m").test(textOf(project, ...makefiles)),
  );
  return target ? `make ${target}` : "make";
}

/** The commands to try, the likeliest first. */
export function findChecks(root: string, files: string[]): string[] {
  const project = { root, files };
  const gradle = ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
  const own = [
    has(project, "Cargo.toml") && "cargo test",
    has(project, "go.mod") && "go test ./...",
    has(project, "pom.xml") && `${has(project, "mvnw") ? "./mvnw" : "mvn"} -B test`,
    has(project, ...gradle) && `${has(project, "gradlew") ? "./gradlew" : "gradle"} test`,
    cmakeCheck(project),
    pythonCheck(project),
    nodeCheck(project),
  ].filter((command) => typeof command === "string");
  const make = makeCheck(project);
  // Beside another build system, a Makefile with no tests may do anything, such as deploy.
  const fallback = make === null || (make === "make" && own.length > 0) ? [] : [make];
  // pipx and conda install pytest where `python3` does not find it.
  const bare = own.includes("python3 -m pytest") ? ["PYTHONPATH=. pytest"] : [];
  return [...new Set([own.join(" && "), ...own, ...bare, ...fallback])].filter(Boolean);
}
