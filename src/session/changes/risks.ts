import { posix } from "node:path";
import { readBlobs, symlinksIn } from "../../base/git/blobs.ts";
import { SYMLINK_MODE, type TreeChange } from "../../base/git/diff.ts";
import { type Checkout, fromRaw } from "../../base/git/run.ts";
import { listOf, printableLine } from "../../base/model/text.ts";
import { CLIENTS } from "../../core/providers/clients.ts";

/** With those of two clients that gz-ia has no adapter for. */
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
const isPresent = ({ status }: TreeChange): boolean => status !== "deleted";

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

/** Null if the manifest is not JSON. */
function scriptsIn(manifest: string | undefined): Record<string, unknown> | null {
  try {
    const { scripts, "lint-staged": lintStaged, "simple-git-hooks": hooks } = JSON.parse(manifest ?? "{}");
    return { ...scripts, "lint-staged": lintStaged, "simple-git-hooks": hooks };
  } catch {
    return null;
  }
}

async function packageScripts(at: Checkout, changes: TreeChange[]): Promise<string[]> {
  const manifests = changes.filter(
    (change) => isPresent(change) && /(^|\/)(package|composer)\.json$/i.test(change.path),
  );
  const texts = await readBlobs(
    at,
    manifests.flatMap(({ oldId, newId }) => [oldId, newId]),
  );
  return manifests.flatMap((change) => {
    const before = (change.status === "modified" && scriptsIn(texts.get(change.oldId))) || {};
    const after = texts.has(change.newId) ? scriptsIn(texts.get(change.newId)) : null;
    if (after === null) return `May change package scripts: ${nameOf(change)} cannot be read as JSON`;
    const names = Object.keys({ ...before, ...after }).filter(
      (name) => JSON.stringify(before[name]) !== JSON.stringify(after[name]),
    );
    return names.length === 0 ? [] : `Changes package scripts in ${nameOf(change)}: ${printableLine(listOf(names))}`;
  });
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
  return [...runningFiles(changes), ...scripts, ...links, ...secretFiles(changes)];
}
