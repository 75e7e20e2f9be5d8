import { basename, posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { readBlobs, symlinksIn } from "../../base/git/blobs.ts";
import { SYMLINK_MODE, type TreeChange } from "../../base/git/diff.ts";
import { type Checkout, fromRaw } from "../../base/git/run.ts";
import { listOf, printableLine, shellWord } from "../../base/model/text.ts";
import { CLIENTS } from "../../core/providers/clients.ts";
import { installCommandFor } from "../provision/dependencies.ts";
import { dependencyReader, isRequirementsFile } from "../provision/install/manifests.ts";
import { textsOf } from "./texts.ts";

/** Those of every supported client, and of Cursor and Aider. */
const AGENT_SETTINGS = [...CLIENTS.flatMap(({ projectSettings }) => projectSettings), ".cursor", ".aider.conf.yml"];

/** Files that run without anyone asking for them by name. Case is ignored, as some file systems ignore it. */
const RUNNING_FILES: Record<string, RegExp> = {
  "git hooks":
    /(^|\/)(\.husky|\.githooks|\.git-hooks|\.lefthook)(\/|$)|(^|\/)(\.pre-commit-config\.ya?ml|\.?lefthook(-local)?\.\w+|\.lintstagedrc[.\w]*|lint-staged\.config\.\w+)$/i,
  "git's filters and submodules": /(^|\/)\.(gitattributes|gitmodules|lfsconfig)$/i,
  "CI workflows":
    /^\.(github|gitea|forgejo)\/(workflows|actions)(\/|$)|^\.(circleci|buildkite|woodpecker|ci)(\/|$)|(^|\/)(\.(gitlab-ci|travis|drone|woodpecker)\.ya?ml|(azure|bitbucket)-pipelines\.ya?ml|Jenkinsfile)$/i,
  "package manager and build scripts":
    /(^|\/)(\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.[cm]js|binding\.gyp|setup\.py|build\.rs|(GNU)?makefile|\.?justfile|gradlew|mvnw|\.cargo\/config(\.toml)?)$|(^|\/)\.yarn\/(plugins|releases)\//i,
  "editor tasks and shell set-up":
    /(^|\/)(\.vscode(\/(tasks|launch|settings|mcp)\.json)?|\.envrc|\.?mise\.toml|\.nvim\.lua|\.exrc|\.dir-locals\.el|\.devcontainer\.json|[^/]+\.code-workspace)$|(^|\/)\.(devcontainer|idea|zed)(\/|$)/i,
  "agent settings": new RegExp(`(^|/)(${AGENT_SETTINGS.join("|").replaceAll(".", "[.]")})(/|$)`, "i"),
  "gz-ia's config": /^\.gz-ia(\/|$)|^\.worktreeinclude$/i,
};

const SECRET_NAME =
  /(^|\/)(\.env(\..+)?|id_(rsa|dsa|ecdsa|ed25519)|\.netrc|\.pgpass|\.pypirc|\.git-credentials|credentials(\.json)?|secrets?\.(json|ya?ml|toml)|service-account[^/]*\.json|[^/]+\.(pem|key|p12|pfx|jks|keystore|tfstate))$/i;
const SAMPLE_NAME = /\.(example|sample|template|dist|defaults)$/i;
const MOST_LINKS_FOLLOWED = 40;

const nameOf = ({ path }: TreeChange): string => printableLine(fromRaw(path));
export const isNamedLikeSecret = (path: string): boolean => SECRET_NAME.test(path) && !SAMPLE_NAME.test(path);

function runningFiles(changes: TreeChange[]): string[] {
  return Object.entries(RUNNING_FILES).flatMap(([kind, pattern]) => {
    const touched = changes.filter(({ path, oldPath }) => pattern.test(path) || pattern.test(oldPath ?? ""));
    return touched.length === 0
      ? []
      : `Changes what runs on your machine or in CI (${kind}): ${listOf(touched.map(nameOf))}`;
  });
}

function secretFiles(changes: TreeChange[]): string[] {
  const added = changes.filter(({ status }) => status === "added" || status === "renamed");
  const secrets = added.filter(({ path }) => isNamedLikeSecret(path));
  return secrets.length === 0 ? [] : [`Adds what looks like a secret file: ${listOf(secrets.map(nameOf))}`];
}

/** A project that does not ignore its build's output gets it from any agent that ran the tests. */
function compiledPrograms(changes: TreeChange[]): string[] {
  const programs = changes.filter(
    ({ status, binary, newMode }) => status === "added" && binary && newMode === "100755",
  );
  return programs.length === 0 ? [] : [`Adds what looks like a compiled program: ${listOf(programs.map(nameOf))}`];
}

/** Null if the manifest is not JSON. */
function scriptsIn(manifest: string | null): Record<string, unknown> | null {
  try {
    const { scripts, "lint-staged": lintStaged, "simple-git-hooks": hooks } = JSON.parse(manifest ?? "{}");
    return { ...scripts, "lint-staged": lintStaged, "simple-git-hooks": hooks };
  } catch {
    return null;
  }
}

async function packageScripts(at: Checkout, changes: TreeChange[]): Promise<string[]> {
  const manifests = changes.filter(({ path }) => /(^|\/)(package|composer)\.json$/i.test(path));
  return (await textsOf(at, manifests)).flatMap(({ path, before, after }, index) => {
    if (after === null) return [];
    // The scripts of a file that was renamed to a manifest did not run before.
    const [old, now] = [(!manifests[index]?.oldPath && scriptsIn(before)) || {}, scriptsIn(after)];
    if (now === null) return printableLine(`May change package scripts: ${path} cannot be read as JSON`);
    const names = Object.keys({ ...old, ...now }).filter((name) => !isDeepStrictEqual(old[name], now[name]));
    return names.length === 0 ? [] : printableLine(`Changes package scripts in ${path}: ${listOf(names)}`);
  });
}

/** Where a project has no lock file. Cargo and Go fetch what they lack by themselves. */
function installCommandForManifest(path: string): string | undefined {
  if (isRequirementsFile(path)) return `pip install -r ${shellWord(path)}`;
  return { "package.json": "npm install", "pyproject.toml": "pip install -e ." }[basename(path)];
}

/** Names each dependency that the changes add, and says what to install once they have landed. */
export async function dependencyWarnings(at: Checkout, changes: TreeChange[]): Promise<string[]> {
  const kept = changes.filter(({ status }) => status !== "deleted");
  const advice = (path: string, command: string | undefined): string[] =>
    command ? [`Changes ${path}. Once it is integrated, update your dependencies: ${command}`] : [];
  const forLockFiles = kept.flatMap(({ path }) => advice(fromRaw(path), installCommandFor(path)));
  const manifests = await textsOf(
    at,
    kept.filter(({ path }) => dependencyReader(path)),
  );
  const forManifests = manifests.flatMap(({ path, before, after }) => {
    const [old, now] = [before, after].map((text) => new Set(dependencyReader(path)?.(text ?? "")));
    const added = [...(now ?? [])].filter((name) => !old?.has(name));
    const news = `New ${added.length === 1 ? "dependency" : "dependencies"} in ${path}: ${listOf(added)}.`;
    const isAdviceDue = forLockFiles.length === 0 && (added.length > 0 || isRequirementsFile(path));
    return [...(added.length > 0 ? [news] : []), ...(isAdviceDue ? advice(path, installCommandForManifest(path)) : [])];
  });
  return [...forManifests, ...forLockFiles];
}

/** Follows a path through the repository's symlinks as the kernel would, since `..` after a link is not where it seems. */
function leavesRepository(path: string, targets: Map<string, string>): boolean {
  const reached: string[] = [];
  const ahead = path.split("/");
  for (let followed = 0; ahead.length > 0 && followed < MOST_LINKS_FOLLOWED; ) {
    const name = ahead.shift() ?? "";
    const target = targets.get([...reached, name].join("/"));
    if (target !== undefined) {
      if (posix.isAbsolute(target)) return true;
      ahead.unshift(...target.split("/"));
      followed++;
    } else if (name === "..") {
      if (reached.pop() === undefined) return true;
    } else if (name.toLowerCase() === ".git") return true;
    else if (name !== "" && name !== ".") reached.push(name);
  }
  return false;
}

async function escapingLinks(at: Checkout, changes: TreeChange[]): Promise<string[]> {
  const added = changes.filter(({ newMode }) => newMode === SYMLINK_MODE);
  if (added.length === 0) return [];
  const links = await symlinksIn(at);
  for (const { path, oldPath } of changes) links.delete(oldPath ?? path);
  for (const { path, newId } of added) links.set(path, newId);
  const texts = await readBlobs(at, [...links.values()]);
  const targets = new Map([...links].map(([path, id]) => [fromRaw(path), texts.get(id) ?? ""]));
  const escaping = added
    .map(({ path }) => fromRaw(path))
    .filter((path) => leavesRepository(path, targets))
    .map((path) => printableLine(`${path} -> ${targets.get(path)}`));
  return escaping.length === 0 ? [] : [`Adds a symlink that leaves the repository's files: ${listOf(escaping)}`];
}

/** What deserves a second look before these changes reach the developer's checkout. */
export async function riskWarnings(at: Checkout, changes: TreeChange[]): Promise<string[]> {
  const [scripts, links] = await Promise.all([packageScripts(at, changes), escapingLinks(at, changes)]);
  return [...runningFiles(changes), ...scripts, ...links, ...secretFiles(changes), ...compiledPrograms(changes)];
}
