import { basename } from "node:path";
import { statOf } from "../../../../base/system/files.ts";
import { byName, type Options, readOptions } from "../options.ts";
import { refuse } from "../scope.ts";
import type { FileEffect } from "../territory.ts";
import { change, locate, type Rule, type Shell } from "./state.ts";

/** A program that changes each of its operands. */
function operands(effect: FileEffect, valued = ""): Rule {
  return (args, shell) => change(shell, readOptions(args, valued).operands, effect);
}

/** A program that writes where the options `outputs` say. */
function outputOption(outputs: string, valued = ""): Rule {
  return (args, shell) =>
    change(shell, withoutStdout(readOptions(args, `${outputs} ${valued}`).values(outputs)), "write");
}

/** A program that changes its operands only when one of `switches` is given. */
function inPlaceWith(switches: string, valued = ""): Rule {
  return (args, shell) => {
    const options = readOptions(args, valued);
    if (options.has(switches)) change(shell, options.operands, "write");
  };
}

interface Transfer extends Options {
  sources: string[];
  destination: string;
  /** Where each source lands if the destination is a folder. */
  landings: string[];
}

function readTransfer(args: string[], valued = ""): Transfer {
  const options = readOptions(args, `t target-directory S suffix ${valued}`);
  const sources = [...options.operands];
  const destination = options.values("t target-directory")[0] ?? (sources.length > 1 ? sources.pop() : ".") ?? ".";
  // What a pattern or `..` stands for is not known, and `.*` seldom means `.git` where it is copied from.
  const names = sources.map((path) => basename(path)).filter((name) => !/[*?[]|^\.\.$/.test(name));
  const landings = options.has("T no-target-directory") ? [] : names.map((name) => `${destination}/${name}`);
  return { ...options, sources, destination, landings };
}

function checkHardLinks(shell: Shell, sources: string[]): void {
  for (const source of sources) shell.inspection.territory.keepOut(locate(shell, source), "hard-link");
}

const link: Rule = (args, shell) => {
  const { sources, destination, landings, has } = readTransfer(args);
  change(shell, has("n T no-dereference") ? [destination] : [destination, ...landings], "replace");
  if (!has("s symbolic")) return checkHardLinks(shell, sources);
  const made = locate(shell, /(?:^|\/)\.?$/.test(destination) ? (landings[0] ?? "") : destination, false);
  if (made !== null && sources[0] && !statOf(made)?.isDirectory())
    shell.inspection.territory.links.set(made, sources[0]);
};

/** The first operand is the program, unless an option gave it. */
function streamEditor(valued: string, programOptions: string): Rule {
  return (args, shell) => {
    // What follows -i is a suffix for backups, not more options. BSD's sed takes an empty word for none.
    const words = args.filter(Boolean).map((word) => word.replace(/^(-[0-9Eanlprsuwz]*i).*/s, "$1"));
    const { has, operands } = readOptions(words, `${valued} ${programOptions}`);
    if (has("i in-place")) change(shell, operands.slice(has(programOptions) ? 0 : 1), "write");
  };
}

const tar: Rule = ([first = "", ...others], shell) => {
  // Without a dash, each letter that takes a value takes the next word: `tar cfz a.tgz`.
  const withValue = (letter: string): string[] => [`-${letter}`, ...others.splice(0, +"fCTX".includes(letter))];
  const args = [...(first.startsWith("-") ? [first] : [...first].flatMap(withValue)), ...others];
  const { has, values, operands } = readOptions(args, "f file C directory T X exclude");
  if (has("x extract") && !has("O to-stdout")) change(shell, [values("C directory").at(-1) ?? "."], "write");
  if (has("c r u create append update")) change(shell, withoutStdout(values("f file")), "write");
  if (has("remove-files")) change(shell, operands, "remove");
};

function withoutStdout(paths: string[]): string[] {
  return paths.filter((path) => path !== "-");
}

/** A value that is given after the destination would otherwise be taken for the destination. */
const RSYNC_VALUED = `e f T B rsh filter exclude include exclude-from include-from files-from log-file backup-dir suffix
  chmod chown link-dest compare-dest copy-dest temp-dir partial-dir max-size min-size max-delete bwlimit timeout info
  out-format rsync-path port`;

/** Which of their arguments the common programs write to. */
export const WRITERS = byName<Rule>({
  "rm unlink rimraf trash": operands("remove"),
  rmdir: operands("replace"),
  "tee sponge": operands("write"),
  touch: operands("write", "d r t date reference"),
  "mkdir mkfifo": operands("write", "m mode"),
  "truncate shred": operands("write", "s r n size reference"),
  "chmod chown chgrp": (args, shell) => {
    const { operands, has } = readOptions(args);
    // The mode or owner comes first, unless it looks like an option, as in `chmod -x`.
    const paths = operands.slice(has("reference r w x") ? 0 : 1);
    change(shell, paths, has("R recursive") ? "recurse" : "write");
  },
  cp: (args, shell) => {
    const { sources, destination, landings, has } = readTransfer(args);
    change(shell, [destination, ...landings], "write");
    if (has("l link")) checkHardLinks(shell, sources);
  },
  mv: (args, shell) => {
    const { sources, destination, landings } = readTransfer(args);
    change(shell, [destination, ...landings], "replace");
    change(shell, sources, "remove");
  },
  install: (args, shell) => {
    const { operands, destination, has } = readTransfer(args, "m o g mode owner group");
    change(shell, has("d directory") ? operands : [destination], "write");
  },
  ln: link,
  "rsync scp": (args, shell) => {
    const { operands, has, values } = readOptions(args, RSYNC_VALUED);
    if (operands.length < 2 || has("n dry-run")) return;
    // Without a final slash, a folder is copied under its own name.
    const names = operands.slice(0, -1).flatMap((source) => /[^/*?[]+$/.exec(source)?.[0].replace(/^\.\.?$/, "") || []);
    const landings = names.map((name) => `${operands.at(-1)}/${name}`);
    change(shell, operands.slice(-1), has("delete") ? "recurse" : "write");
    change(shell, [...landings, ...values("log-file backup-dir")], "write");
    const mirrors = has("delete") && !has("f exclude filter exclude-from") && /\/\.?$/.test(operands[0] ?? "");
    if (mirrors) change(shell, [`${operands.at(-1)}/.git`], "remove");
    if (has("remove-source-files")) change(shell, operands.slice(0, -1), "recurse");
  },
  dd: (args, shell) => {
    for (const word of args) if (word.startsWith("of=")) change(shell, [word.slice("of=".length)], "write");
  },
  "sed gsed": streamEditor("l", "e f expression file"),
  "perl ruby": streamEditor("I M m r", "e E"),
  "awk gawk": (args, shell) => {
    const { values, operands, has } = readOptions(args, "i include f v F");
    if (values("i include").includes("inplace")) change(shell, operands.slice(has("f") ? 0 : 1), "write");
  },
  patch: (args, shell) => {
    const { values, operands, has } = readOptions(args, "d o i p r directory output input strip");
    if (!has("dry-run")) change(shell, [...values("d o directory output"), ...operands.slice(0, 1)], "write");
  },
  tar,
  "git-crypt": ([subcommand]) => {
    if (subcommand === "lock") refuse("You may not run `git-crypt lock`: it changes the developer's git config too.");
  },
  unzip: outputOption("d"),
  zip: (args, shell) => change(shell, withoutStdout(readOptions(args).operands.slice(0, 1)), "write"),
  "gzip gunzip bzip2 bunzip2 xz unxz": (args, shell) => {
    const { has, operands } = readOptions(args);
    if (!has("c l t stdout list test")) change(shell, operands, "write");
  },
  curl: outputOption("o output output-dir", "H d X u A w F"),
  wget: outputOption("O P output-document directory-prefix"),
  sort: outputOption("o output", "k t"),
  "prettier biome eslint": inPlaceWith("w write fix", "c config config-path ignore-path"),
});
