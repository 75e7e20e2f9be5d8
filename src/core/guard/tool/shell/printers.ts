import { basename, dirname } from "node:path";
import { byName, readOptions } from "../options.ts";
import { UNKNOWN } from "../scope.ts";
import { locate, type Shell } from "./state.ts";

type Printer = (args: string[], shell: Shell) => string;

/** What programs print, for those whose output often becomes a path or a script: `cd "$(dirname "$x")"`. */
export const PRINTERS = byName<Printer>({
  echo: (args) => args.slice(/^-[neE]+$/.test(args[0] ?? "") ? 1 : 0).join(" "),
  printf: ([format = "", ...args]) => {
    if (/^%s(?:\\[n0])?$/.test(format)) return args.join("\n");
    return format.includes("%") ? UNKNOWN : format.replaceAll("\\n", "\n");
  },
  pwd: (_args, shell) => shell.cwd ?? UNKNOWN,
  dirname: ([path = UNKNOWN]) => (path.includes(UNKNOWN) ? UNKNOWN : dirname(path)),
  basename: ([path = UNKNOWN, suffix]) => basename(path, suffix),
  "realpath readlink": (args, shell) => {
    const { operands, has } = readOptions(args, "relative-to relative-base");
    return has("relative-to relative-base") ? UNKNOWN : (locate(shell, operands[0] ?? "") ?? UNKNOWN);
  },
  mktemp: (args, shell) => {
    const { operands, values, has } = readOptions(args, "p suffix");
    const [template] = operands;
    const folder = values("p tmpdir")[0] ?? (template === undefined || has("t tmpdir") ? "/tmp" : dirname(template));
    return `${folder}/${UNKNOWN}${shell.inspection.steps}`;
  },
  "cat sort uniq tee": (args, shell) => (readOptions(args).operands.length === 0 ? shell.stdin : UNKNOWN),
  "head tail": (args, shell) => (readOptions(args, "n c").operands.length === 0 ? shell.stdin : UNKNOWN),
  ls: (args) => {
    // Of a folder it prints bare names, which say nothing of where they are.
    const patterns = readOptions(args).operands.filter((path) => path.includes("*"));
    return patterns.join("\n") || UNKNOWN;
  },
  "grep rg": (args, shell) => {
    const { operands, has } = readOptions(args, "e f g t m A B C include exclude exclude-dir glob type");
    const paths = operands.slice(has("e f") ? 0 : 1);
    if (paths.length === 0) return has("o c") ? UNKNOWN : shell.stdin;
    return has("l L files-with-matches") ? paths.map((path) => `${path}/${UNKNOWN}`).join("\n") : UNKNOWN;
  },
});
