import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { isWithin } from "../../../base/model/path.ts";
import type { Env } from "../../../base/model/session.ts";
import { findProgram } from "../../../base/system/spawn.ts";
import { entriesOf } from "../../../base/system/untrusted-files.ts";
import { type Move, placeInCheckout, realPathOf } from "./checkout-paths.ts";
import { copiesOfProject, importRootsOf, localInstallsOf } from "./site-packages.ts";
import type { Caveat, Inherited } from "./variables.ts";

const MANIFESTS = ["pyproject.toml", "setup.py"];
const OWN_ENVIRONMENT = "Keep a virtualenv in the project, and each session gets its own: python -m venv .venv";

function prefixesBehind(program: string): string[] {
  const prefix = dirname(dirname(program));
  // pyenv's shims may start any of its versions, and Debian's pip installs under /usr/local.
  if (basename(dirname(program)) === "shims") return entriesOf(join(prefix, "versions")).map(({ path }) => path);
  return prefix === "/usr" ? ["/usr/local"] : [prefix];
}

/** Every prefix from which a `python` that is started with these variables may import. */
function prefixesInUse(env: Env, worktree: string): string[] {
  const programs = ["python", "python3", "pytest"].flatMap((name) => findProgram(name, env, worktree) ?? []);
  const prefixes = [env.VIRTUAL_ENV, env.CONDA_PREFIX, ...programs.flatMap(prefixesBehind)];
  const userSite = env.VIRTUAL_ENV ? undefined : (env.PYTHONUSERBASE ?? (env.HOME && join(env.HOME, ".local")));
  return [
    ...new Set(
      [...prefixes, userSite, join(worktree, ".venv"), join(worktree, "venv")].flatMap((prefix) => prefix || []),
    ),
  ];
}

/** Deals with the environments that the session shares with the developer, and with installs that hide its files. */
export function separatePython(inherited: Env, move: Move): Inherited {
  const { worktree } = move;
  const env = { ...inherited };
  const caveats: Caveat[] = [];
  const isOwn = (path: string): boolean => isWithin(worktree, realPathOf(path) ?? path);
  const ownRoots: string[] = [];

  for (const prefix of prefixesInUse(env, worktree)) {
    const isForeign = (path: string): boolean =>
      !isOwn(path) && !isWithin(prefix, path) && placeInCheckout(move, path) !== null;
    const installs = localInstallsOf(prefix).filter(({ folder }) => placeInCheckout(move, folder) !== null);
    const roots = importRootsOf(prefix).filter(isForeign);
    ownRoots.push(...roots.map((root) => join(worktree, placeInCheckout(move, root) ?? "")));
    const copies = copiesOfProject(prefix, move);
    ownRoots.push(...copies.flatMap(({ root }) => root ?? []));
    const isActive = prefix === env.VIRTUAL_ENV || prefix === env.CONDA_PREFIX;
    const isPackage = MANIFESTS.some((name) => existsSync(join(worktree, name)));

    if (roots.length > 0 || installs.some(({ folder, isEditable }) => isEditable && isForeign(folder))) {
      const risk =
        roots.length > 0
          ? "PYTHONPATH puts the session's files first, but what the session lacks still comes from there"
          : "The session's tests may import that code in place of its own";
      caveats.push({
        message: `The Python environment ${prefix} has an editable install of your checkout. ${risk}, and \`pip install\` outside the sandbox changes it for you too.`,
        hints: [OWN_ENVIRONMENT],
      });
    } else if (copies.some(({ root }) => root === null)) {
      caveats.push({
        message: `The Python environment ${prefix} holds an installed copy of this project with built files, which tests may import in place of the session's.`,
        hints: ["Install it as editable in your checkout: pip install -e ."],
      });
    } else if (isActive && isPackage && !isOwn(prefix) && !existsSync(join(worktree, ".venv"))) {
      caveats.push({
        message: `The session shares the Python environment ${prefix} with you: \`pip install\` outside the sandbox changes it for you too.`,
        hints: [OWN_ENVIRONMENT],
      });
    }
  }

  if (ownRoots.length > 0) env.PYTHONPATH = [...new Set(ownRoots), env.PYTHONPATH || []].flat().join(":");
  // `uv run` would point that one environment at whichever checkout ran it last.
  const forUv = env.UV_PROJECT_ENVIRONMENT;
  if (forUv && isAbsolute(forUv) && !isOwn(forUv)) env.UV_PROJECT_ENVIRONMENT = undefined;
  return { env, caveats };
}
