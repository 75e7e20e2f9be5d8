import { basename } from "node:path";
import { parse as parseToml } from "smol-toml";
import { pythonName } from "../../../core/context/inherited/site-packages.ts";

/** A parsed JSON or TOML file. It is an agent's text, so any key may hold anything. */
export type Table = Record<string, unknown>;

export const tableOf = (value: unknown): Table => (typeof value === "object" && value !== null ? (value as Table) : {});
export const listOfValues = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** Empty if it does not parse: the installer will name the mistake better than we could. */
export function parseTable(name: string, text: string | null): Table {
  try {
    return tableOf(name.endsWith(".json") ? JSON.parse(text ?? "") : parseToml(text ?? ""));
  } catch {
    return {};
  }
}

export const NODE_DEPENDENCY_KEYS = ["dependencies", "devDependencies", "optionalDependencies"];

export const isRequirementsFile = (path: string): boolean =>
  /(^|\/)([\w-]*requirements[\w-]*|requirements\/[\w-]+)\.txt$/.test(path);

export interface Requirement {
  name: string;
  /** The version, if it is pinned with `==`. */
  pin: string | null;
  /** It has a marker such as `; sys_platform == "win32"`, and may rightly be missing. */
  isConditional: boolean;
}

/** Options are passed over, and so are paths and URLs, apart from a wheel, whose file name names its package. */
export function requirementsIn(lines: string[]): Requirement[] {
  return lines.flatMap((line) => {
    const [wanted = "", marker] = line.replace(/(^|\s)#.*/, "").split(";");
    const [, name, pin = null] =
      wanted.match(/^[^-].*\/(\w+)-(\d[^-/]*)-[^/]*\.whl\s*$/) ??
      wanted.match(/^\s*([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\]\s*)?(?:==\s*([\w.!+]+)(?=[\s\\]|$)|[<>=!~@(]|$)/) ??
      [];
    return name === undefined ? [] : { name: pythonName(name), pin, isConditional: marker !== undefined };
  });
}

const stringsIn = (value: unknown): string[] => listOfValues(value).filter((item) => typeof item === "string");

export const projectRequirements = (pyproject: Table): string[] => stringsIn(tableOf(pyproject.project).dependencies);

function pyprojectNames(pyproject: Table): string[] {
  const groups = [tableOf(pyproject.project)["optional-dependencies"], pyproject["dependency-groups"]];
  const optional = groups.flatMap((group) => Object.values(tableOf(group)).flatMap(stringsIn));
  const poetry = Object.keys(tableOf(tableOf(tableOf(pyproject.tool).poetry).dependencies));
  const names = requirementsIn([...projectRequirements(pyproject), ...optional]).map(({ name }) => name);
  return [...names, ...poetry.filter((name) => name !== "python")];
}

function cargoNames(manifest: Table): string[] {
  const sections = [manifest, manifest.workspace, ...Object.values(tableOf(manifest.target))].map(tableOf);
  const keys = ["dependencies", "dev-dependencies", "build-dependencies"];
  return sections.flatMap((section) => keys.flatMap((key) => Object.keys(tableOf(section[key]))));
}

/** How to read the names of the packages that a manifest asks for. Null if the path is not a manifest's. */
export function dependencyReader(path: string): ((text: string) => string[]) | null {
  if (isRequirementsFile(path)) return (text) => requirementsIn(text.split(/\r?\n/)).map(({ name }) => name);
  switch (basename(path)) {
    case "package.json":
      return (text) => NODE_DEPENDENCY_KEYS.flatMap((key) => Object.keys(tableOf(parseTable(path, text)[key])));
    case "pyproject.toml":
      return (text) => pyprojectNames(parseTable(path, text));
    case "Cargo.toml":
      return (text) => cargoNames(parseTable(path, text));
    case "go.mod":
      return (text) =>
        [...text.matchAll(/^(?:require)?[ \t]+(\S+) v\S+[ \t\r]*(?:\/\/.*)?$/gm)].map(([, name = ""]) => name);
    default:
      return null;
  }
}
