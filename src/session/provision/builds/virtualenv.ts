import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { pathToFileURL } from "node:url";
import { isWithin } from "../../../base/model/path.ts";
import { shellWord } from "../../../base/model/text.ts";
import { removeTree, writeAtomically } from "../../../base/system/files.ts";
import { entriesOf, entriesUnder, readPlainFile } from "../../../base/system/untrusted-files.ts";
import { checkoutsIn, type Move, realPathOf } from "../../../core/context/inherited/checkout-paths.ts";
import { importRootsOf, sitePackagesOf } from "../../../core/context/inherited/site-packages.ts";
import { withFoldersAbove } from "../includes.ts";
import type { BuildKind, CopiedBuild } from "./kind.ts";

const LARGEST_SCRIPT_BYTES = 4 * 2 ** 20;
/** Older kernels cut a `#!` line here. */
const LONGEST_SHEBANG = 127;

/** Text is handled a byte to a character, so that a file in any encoding keeps its other bytes. */
const asBytes = (text: string): string => Buffer.from(text).toString("latin1");

/** Scripts, editable installs, and the lists of files that an uninstall deletes. Installers write paths nowhere else. */
function filesWithPaths(virtualenv: string): string[] {
  const installed = sitePackagesOf(virtualenv).flatMap(entriesOf);
  const metadata = installed.filter(({ path }) => path.endsWith(".dist-info")).flatMap(({ path }) => entriesOf(path));
  return [
    ...entriesOf(join(virtualenv, "bin")),
    ...entriesUnder(join(virtualenv, "share/jupyter/kernels")),
    ...installed.filter(({ path }) => /\.(pth|egg-link|py)$/.test(path)),
    ...metadata.filter(({ path }) => /\/(RECORD|direct_url\.json)$/.test(path)),
  ].flatMap(({ path, kind }) => (kind === "file" && statSync(path).size <= LARGEST_SCRIPT_BYTES ? path : []));
}

/** Quotes the new place where the old one needed no quotes, as pip and venv would have. */
function withQuotes(script: string, virtualenv: string): string {
  const [first = "", ...rest] = script.split("\n");
  if (first.startsWith(`#!${virtualenv}/`) && (/\s/.test(virtualenv) || first.length > LONGEST_SHEBANG)) {
    const command = `${shellWord(virtualenv)}${first.slice(2 + virtualenv.length)}`;
    return ["#!/bin/sh", `'''exec' ${command} "$0" "$@"`, "' '''", ...rest].join("\n");
  }
  return ["VIRTUAL_ENV=", "VIRTUAL_ENV "].reduce(
    (text, setting) => text.replaceAll(`${setting}${virtualenv}\n`, () => `${setting}${shellWord(virtualenv)}\n`),
    script,
  );
}

/** The base's path, and those through a link by which the environment was made or the project installed. */
function namesOfBase(base: string, copy: string): string[] {
  const madeAt = readPlainFile(join(copy, "bin/activate"))?.match(/(?<=VIRTUAL_ENV=["']?)\/[^"'\n]*/g) ?? [];
  const folders = new Set([...madeAt, ...importRootsOf(copy)].flatMap(withFoldersAbove));
  return [
    base,
    ...[...folders].filter((folder) => isAbsolute(folder) && folder !== base && realPathOf(folder) === base),
  ];
}

async function adapt({ base, worktree, path, copy }: CopiedBuild): Promise<void> {
  const spellings = [asBytes, (folder: string): string => pathToFileURL(folder).href];
  const moves = namesOfBase(base, copy).flatMap((name) =>
    spellings.map((spell): Move => ({ base: spell(name), worktree: spell(worktree) })),
  );
  const patterns = moves.map((move) => [checkoutsIn(move), move.worktree] as const);
  const place = asBytes(join(worktree, path));
  // The base may hold only a link to an environment that was made elsewhere.
  const origin = realpathSync(join(base, path));

  for (const file of [...filesWithPaths(copy), join(copy, "pyvenv.cfg")]) {
    const before = readFileSync(file, "latin1");
    if (before.includes("\0")) continue;
    let after = before;
    if (origin !== join(base, path)) after = after.split(asBytes(origin)).join(place);
    for (const [pattern, replacement] of patterns) after = after.replace(pattern, () => replacement);
    if (after === before) continue;
    if (isWithin(join(copy, "bin"), file)) after = withQuotes(after, place);
    writeAtomically(file, Buffer.from(after, "latin1"), statSync(file).mode);
    for (const compiled of file.endsWith(".py") ? entriesOf(join(dirname(file), "__pycache__")) : []) {
      if (basename(compiled.path).startsWith(`${basename(file, ".py")}.`)) removeTree(compiled.path);
    }
  }
}

/** Made by venv, virtualenv, uv or Poetry. */
export const virtualenv: BuildKind = {
  isOne: (folder) => existsSync(join(folder, "pyvenv.cfg")),
  usualNames: [".venv", "venv"],
  manifests: ["pyproject.toml", "setup.py", "requirements.txt"],
  variables: ["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"],
  adapt,
};
