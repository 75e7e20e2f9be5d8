import { basename } from "node:path";
import { stringify } from "smol-toml";
import { listOfValues, parseTable, tableOf } from "../../session/provision/install/manifests.ts";
import type { Sides } from "./keep-both.ts";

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

const npm = (): Relock => ({
  draft: null,
  command: ["npm", "install", "--package-lock-only", "--ignore-scripts", "--prefer-offline", "--no-audit"],
});

const TOOLS: Record<string, (sides: Sides) => Relock> = {
  "package-lock.json": npm,
  "npm-shrinkwrap.json": npm,
  "pnpm-lock.yaml": () => ({
    draft: null,
    command: ["pnpm", "install", "--lockfile-only", "--no-frozen-lockfile", "--ignore-scripts", "--prefer-offline"],
  }),
  "yarn.lock": ({ ours }) => ({
    draft: null,
    command: ours.includes("\n__metadata:")
      ? ["yarn", "install", "--mode=update-lockfile", "--no-immutable"]
      : ["yarn", "install", "--ignore-scripts", "--prefer-offline", "--non-interactive"],
  }),
  "Cargo.lock": (sides) => ({ draft: bothSidesPackages(sides), command: ["cargo", "update", "--workspace"] }),
  "uv.lock": (sides) => ({ draft: bothSidesPackages(sides), command: ["uv", "lock"] }),
  "go.sum": (sides) => ({ draft: bothSidesLines(sides), command: ["go", "mod", "download"] }),
};

export const isKnownLockFile = (path: string): boolean => Object.hasOwn(TOOLS, basename(path));

export const relockOf = (path: string, sides: Sides): Relock => (TOOLS[basename(path)] ?? npm)(sides);
