import { basename, join } from "node:path";
import { exists, listFolder } from "../../../base/system/files.ts";
import { copiesOfProject, installedIn, pythonName } from "../../../core/context/inherited/site-packages.ts";
import { virtualenv } from "../builds/virtualenv.ts";
import {
  isRequirementsFile,
  listOfValues,
  parseTable,
  projectRequirements,
  type Requirement,
  requirementsIn,
  type Table,
  tableOf,
} from "./manifests.ts";
import { differsFromBase, type Install, type Project, readProjectFile } from "./project.ts";

/** A virtualenv is made with these, whatever the project asks for. */
const SEEDS = ["pip", "setuptools", "wheel"];
/** Where packages go when the project has no virtualenv: the Python in use is the developer's, and must not change. */
const PACKAGES = ".gz-ia-python";
const USE_PACKAGES = `export PYTHONPATH="$PWD/${PACKAGES}\${PYTHONPATH:+:$PYTHONPATH}" PATH="$PWD/${PACKAGES}/bin:$PATH"`;

/** Each installed package's version, by name. */
type Installed = Map<string, string>;

function packagesOf(prefix: string): Installed {
  const found = installedIn(prefix).map((path) => basename(path).match(/^(.+)-([^-]+)\.dist-info$/));
  return new Map(found.flatMap((match) => (match ? [[pythonName(match[1] ?? ""), match[2] ?? ""] as const] : [])));
}

const installKeysOf = (text: string | null): unknown[] => {
  const pyproject = parseTable(".toml", text);
  const [project, tool] = [tableOf(pyproject.project), tableOf(pyproject.tool)];
  return [project.dependencies, project["optional-dependencies"], pyproject["dependency-groups"], tool.uv, tool.poetry];
};

const isLockChanged = (project: Project, lockFile: string): boolean =>
  differsFromBase(project, [lockFile]) || differsFromBase(project, ["pyproject.toml"], installKeysOf);

function rootOf(lock: Table): Table {
  const packages = listOfValues(lock.package).map(tableOf);
  return packages.find(({ source }) => (tableOf(source).editable ?? tableOf(source).virtual) === ".") ?? {};
}

function hasAll(installed: Installed, dependencies: unknown): boolean {
  return listOfValues(dependencies)
    .map(tableOf)
    .every(({ name, marker }) => marker !== undefined || installed.has(String(name)));
}

function uvInstall(project: Project, installed: Installed | null, hasStaleCopy: boolean): Install {
  const lock = parseTable(".toml", readProjectFile(project.own, "uv.lock"));
  const root = rootOf(lock);
  const locked = listOfValues(lock.package).map(tableOf);
  const isLocked = ([name, version]: [string, string]): boolean =>
    SEEDS.includes(name) || locked.some((entry) => entry.name === name && (entry.version ?? version) === version);
  const matchesLock = (packages: Installed): boolean =>
    [...packages].every(isLocked) && hasAll(packages, root.dependencies);
  if (!isLockChanged(project, "uv.lock") && !hasStaleCopy && (installed === null || matchesLock(installed)))
    return { commands: [] };

  // `uv sync` removes every extra and group that it is not told of, so those that the developer uses are named.
  const baseRoot = rootOf(parseTable(".toml", readProjectFile(project.base, "uv.lock")));
  const inUse = (key: string, flag: string): string[] =>
    Object.entries(tableOf(baseRoot[key]))
      .filter(([name, members]) => name in tableOf(root[key]) && installed !== null && hasAll(installed, members))
      .map(([name]) => `${flag}=${name}`);
  const members = listOfValues(tableOf(lock.manifest).members).length > 1 ? ["--all-packages"] : [];
  const choices = [...members, ...inUse("optional-dependencies", "--extra"), ...inUse("dev-dependencies", "--group")];
  return { commands: [["uv", "sync", "--locked", ...choices]] };
}

/** Poetry installs into whichever environment is active, and that may be the developer's. */
function poetryInstall(own: string, venv: string | undefined): Install {
  if (venv !== undefined) return { commands: [["env", `VIRTUAL_ENV=${join(own, venv)}`, "poetry", "install"]] };
  const inProject = ["POETRY_VIRTUALENVS_CREATE=true", "POETRY_VIRTUALENVS_IN_PROJECT=true"];
  return {
    commands: [["env", "-u", "VIRTUAL_ENV", "-u", "CONDA_PREFIX", ...inProject, "poetry", "install"]],
    prelude: 'export VIRTUAL_ENV="$PWD/.venv" PATH="$PWD/.venv/bin:$PATH"',
  };
}

function requirementLines(folder: string, path: string): string[] {
  const text = readProjectFile(folder, path);
  return path === "pyproject.toml" ? projectRequirements(parseTable(path, text)) : (text?.split("\n") ?? []);
}

function pipInstall(project: Project, venv: string | undefined, hasStaleCopy: boolean): Install | null {
  const { own, base, files } = project;
  const lists = files.filter(
    (path) => path === "pyproject.toml" || (isRequirementsFile(path) && /^(requirements\/)?[^/]+$/.test(path)),
  );
  if (lists.length === 0 || (venv === undefined && project.folder !== "")) return null;
  const installed = venv === undefined ? null : packagesOf(join(own, venv));
  const seesSystem =
    venv && /^include-system-site-packages = true/m.test(readProjectFile(own, `${venv}/pyvenv.cfg`) ?? "");
  const wantedBy = (folder: string, path: string): Requirement[] => requirementsIn(requirementLines(folder, path));
  const isUnmet = ({ name, pin, isConditional }: Requirement): boolean =>
    installed?.has(name) ? pin !== null && installed.get(name) !== pin : !isConditional && !seesSystem;
  const isChanged = (path: string): boolean =>
    requirementLines(own, path).join("\n").trim() !== requirementLines(base, path).join("\n").trim();
  // A list for the docs or for a GPU, none of which the developer has installed, is not the check's.
  const isInUse = (path: string): boolean =>
    !/doc|gpu|cuda/.test(path) || wantedBy(base, path).some(({ name }) => installed?.has(name));
  const isBehind = (path: string): boolean =>
    installed !== null && /^(requirements\.txt|pyproject\.toml)$/.test(path) && wantedBy(own, path).some(isUnmet);

  const needed = lists.filter((path) => (isChanged(path) && isInUse(path)) || isBehind(path));
  const kept = new Set(lists.flatMap((path) => wantedBy(own, path)).map(({ name }) => name));
  const dropped = needed
    .flatMap((path) => wantedBy(base, path).map(({ name }) => name))
    .filter((name) => !kept.has(name) && installed?.has(name));
  // A dropped package may still be needed by one that stays, and then comes back with it.
  const asked = dropped.length > 0 ? lists.filter(isInUse) : needed;
  const wanted = [
    ...asked.filter((path) => path !== "pyproject.toml").map((path) => `--requirement=${path}`),
    ...(asked.includes("pyproject.toml") ? ["--", ...requirementLines(own, "pyproject.toml")] : []),
  ];
  const hasWanted = wanted.some((word) => word !== "--");

  if (venv === undefined) {
    const command = ["python3", "-m", "pip", "install", "--quiet", `--target=${PACKAGES}`, ...wanted];
    return hasWanted ? { commands: [command], prelude: USE_PACKAGES } : { commands: [] };
  }
  const python = `./${venv}/bin/python`;
  // A virtualenv that uv made has no pip.
  const usesUv = !installed?.has("pip") && /^uv = /m.test(readProjectFile(own, `${venv}/pyvenv.cfg`) ?? "");
  const pip = (action: string): string[] =>
    usesUv
      ? ["uv", "pip", action, "--python", python]
      : [python, "-m", "pip", action, "--disable-pip-version-check", ...(action === "uninstall" ? ["--yes"] : [])];
  return {
    commands: [
      ...(dropped.length > 0 ? [[...pip("uninstall"), ...new Set(dropped)]] : []),
      ...(hasWanted ? [[...pip("install"), ...wanted]] : []),
      ...(hasStaleCopy ? [[...pip("install"), "--no-deps", "--force-reinstall", "."]] : []),
    ],
  };
}

/** Null where the folder is no Python project. */
export function pythonInstall(project: Project): Install | null {
  const { own, base, files } = project;
  const venvs = listFolder(own).filter((name) => virtualenv.isOne(join(own, name)) && exists(join(base, name)));
  const venv = venvs.includes(".venv") ? ".venv" : venvs[0];
  // A copy that holds only the project's source files is hidden by PYTHONPATH. One with built files must be built again.
  const hasStaleCopy =
    venv !== undefined && copiesOfProject(join(own, venv), { base, worktree: own }).some(({ root }) => root === null);
  if (venv === undefined && project.folder !== "") return null;
  if (files.includes("uv.lock"))
    return uvInstall(project, venv === undefined ? null : packagesOf(join(own, venv)), hasStaleCopy);
  if (files.includes("poetry.lock"))
    return hasStaleCopy || isLockChanged(project, "poetry.lock") ? poetryInstall(own, venv) : { commands: [] };
  return pipInstall(project, venv, hasStaleCopy);
}
