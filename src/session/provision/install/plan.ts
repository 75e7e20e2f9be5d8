import { basename, dirname, join } from "node:path";
import { isRequirementsFile } from "./manifests.ts";
import { isInstallSetting, NODE_LOCK_FILES, nodeInstall } from "./node.ts";
import { differsFromBase, type Install, type Project } from "./project.ts";
import { pythonInstall } from "./python.ts";

const MANIFESTS = ["package.json", "pyproject.toml"];

export type PlannedInstall = Install & { folder: string };

const isLockFile = (path: string): boolean =>
  /[.-]lock(\.\w+)?$/.test(path) || NODE_LOCK_FILES.includes(basename(path));

function projectsAmong(tracked: string[], base: string, own: string): Project[] {
  const files = tracked.filter(
    (path) =>
      MANIFESTS.includes(basename(path)) || isLockFile(path) || isRequirementsFile(path) || isInstallSetting(path),
  );
  const below = new Map<string, string[]>([["", []]]);
  for (const path of files) if (path.includes("/")) below.set(dirname(path), []);
  for (const path of files) {
    const parts = path.split("/");
    for (const depth of parts.keys()) below.get(parts.slice(0, depth).join("/"))?.push(parts.slice(depth).join("/"));
  }
  return [...below].map(([folder, files]) => ({ folder, own: join(own, folder), base: join(base, folder), files }));
}

/**
 * What must be installed in `own`, a new checkout with copies of the base's dependencies, for it to have those that its
 * own files name. Cargo and Go need nothing: they follow the lock file at every build.
 */
export function planInstalls(
  tracked: string[],
  { base, own }: { base: string; own: string },
  configured: string | null,
): PlannedInstall[] {
  const projects = projectsAmong(tracked, base, own);
  const nodeRoots = projects.filter(({ files }) => NODE_LOCK_FILES.some((name) => files.includes(name)));
  const installs = projects.flatMap((project) => {
    const isMember = nodeRoots.some(({ folder }) => folder === "" || project.folder.startsWith(`${folder}/`));
    return [nodeInstall(project, isMember), pythonInstall(project)].flatMap((install) =>
      install ? { ...install, folder: project.folder } : [],
    );
  });
  const needed = installs.filter(({ commands }) => commands.length > 0);
  if (configured === null) return needed;

  // The developer's command may serve a package manager that we do not know, so it is skipped only when we are sure.
  const isCurrent =
    installs.length > 0 &&
    needed.length === 0 &&
    !differsFromBase({ folder: "", own, base, files: [] }, tracked.filter(isLockFile));
  return isCurrent ? [] : [{ folder: "", commands: [["sh", "-c", configured]] }];
}
