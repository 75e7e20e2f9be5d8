import { basename } from "node:path";
import { inspectGit } from "../git/command.ts";
import { inspectHarnessCommand } from "../harness-command.ts";
import { UNKNOWN } from "../refusal.ts";
import { PRINTERS } from "./printers.ts";
import { type Inspector, type Shell, subshell } from "./state.ts";
import { WRAPPERS } from "./wrappers.ts";
import { WRITERS } from "./writers.ts";

/** Checks one program with its arguments, and gives what it would print. A program that is not known passes. */
export function inspectProgram([path = "", ...args]: string[], shell: Shell, run: Inspector): string {
  // Where the disk ignores case, `Git` starts git.
  const name = basename(shell.inspection.territory.ignoresCase ? path.toLowerCase() : path);
  if (name === "git") return inspectGit(args, subshell(shell), run);
  if (name.startsWith("git-")) return inspectGit([name.slice("git-".length), ...args], subshell(shell), run);
  if (/^gz-ia(?:@|$)/.test(name)) inspectHarnessCommand(args, shell.inspection);
  const wrapper = WRAPPERS.get(name);
  if (wrapper) return wrapper(args, subshell(shell), run);
  WRITERS.get(name)?.(args, shell);
  return PRINTERS.get(name)?.(args, shell) ?? UNKNOWN;
}
