import { basename } from "node:path";
import { stringify } from "smol-toml";
import type { Sides } from "../../session/changes/keep-both.ts";
import { listOfValues, parseTable, tableOf } from "../../session/provision/install/manifests.ts";

/** How a lock file that conflicts is written again, with the versions that either side had locked. */
export interface Relock {
  /** What the tool starts from. Null leaves git's conflict markers, which the tool reads by itself. */
  draft: string | null;
  /** Run in the lock file's folder. It installs nothing, and runs no package's scripts. */
  command: string[];
}

/** Cargo and uv keep each version that they find locked, and drop those that nothing needs. */
function bothSidesPackages({ ours, theirs }: Sides): string {
  const [one, two] = [parseTable(".toml", ours), parseTable(".toml", theirs)];
  const packages = [...listOfValues(two.package), ...listOfValues(one.package)].map(tableOf);
  const distinct = new Map(packages.map((entry) => [`${entry.name} ${entry.version}`, entry]));
  return stringify({ ...one, package: [...distinct.values()] });
}

const bothSidesLines = ({ ours, theirs }: Sides): string =>
  `${[...new Set(`${ours}\n${theirs}`.split("\n").filter(Boolean))].sort().join("\n")}\n`;

/** npm reads conflict markers too, but may then pick newer versions. */
function bothSidesModules({ ours, theirs }: Sides): string {
  const [one, two] = [parseTable(".json", ours), parseTable(".json", theirs)];
  const union = (key: string): object | undefined =>
    key in one ? { ...tableOf(two[key]), ...tableOf(one[key]) } : undefined;
  const merged = { ...one, packages: union("packages"), dependencies: union("dependencies") };
  return `${JSON.stringify(merged, null, ours.match(/^[ \t]+/m)?.[0])}\n`;
}

/** Yarn 2 and later look for the two sides in git, which has no merge under way. A blank line ends each entry. */
function bothSidesEntries({ ours, theirs }: Sides): string {
  const entries = [theirs, ours].flatMap((text) => text.trim().split(/\r?\n\r?\n/));
  return `${[...new Map(entries.map((entry) => [entry.split("\n", 1)[0], entry])).values()].join("\n\n")}\n`;
}

const npm = (sides: Sides): Relock => ({
  draft: bothSidesModules(sides),
  command: ["npm", "install", "--package-lock-only", "--ignore-scripts", "--prefer-offline", "--no-audit"],
});

const TOOLS: Record<string, (sides: Sides) => Relock> = {
  "package-lock.json": npm,
  "npm-shrinkwrap.json": npm,
  "pnpm-lock.yaml": () => ({
    draft: null,
    command: ["pnpm", "install", "--lockfile-only", "--no-frozen-lockfile", "--ignore-scripts", "--prefer-offline"],
  }),
  "yarn.lock": (sides) =>
    sides.ours.includes("\n__metadata:")
      ? { draft: bothSidesEntries(sides), command: ["yarn", "install", "--mode=update-lockfile", "--no-immutable"] }
      : { draft: null, command: ["yarn", "install", "--ignore-scripts", "--prefer-offline", "--non-interactive"] },
  "Cargo.lock": (sides) => ({ draft: bothSidesPackages(sides), command: ["cargo", "update", "--workspace"] }),
  "uv.lock": (sides) => ({ draft: bothSidesPackages(sides), command: ["uv", "lock"] }),
  "go.sum": (sides) => ({ draft: bothSidesLines(sides), command: ["go", "mod", "download"] }),
};

export const isKnownLockFile = (path: string): boolean => Object.hasOwn(TOOLS, basename(path));

export const relockOf = (path: string, sides: Sides): Relock => (TOOLS[basename(path)] ?? npm)(sides);
