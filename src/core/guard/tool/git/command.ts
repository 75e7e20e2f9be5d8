import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isWithin } from "../../../../base/model/path.ts";
import { shellWord } from "../../../../base/model/text.ts";
import { byName, type Options, readLeadingOptions, readOptions, wordsOf } from "../options.ts";
import { factsOf, refuse, UNKNOWN } from "../scope.ts";
import { change, type Inspector, locate, type Rule, type Shell, subshell } from "../shell/state.ts";
import { WRITERS } from "../shell/writers.ts";
import { BRANCH_RULES } from "./branches.ts";
import { checkOverrides, inspectConfig, inspectRemote, inspectSubmodule, overridesOf } from "./config.ts";
import { inspectReflog, inspectStash, mayClean } from "./stash.ts";
import { inspectWorktree } from "./worktrees.ts";

/** The subcommands that change the worktree, its index or its branch whatever their arguments. */
const CHANGE_FILES = wordsOf(`
  add am apply checkout checkout-index cherry-pick clean commit merge mv pull read-tree rebase reset restore revert rm
  switch update-index update-ref`);

const OTHERS = wordsOf(`
  archive bisect blame branch bundle cat-file check-ignore clone config describe diff diff-tree fetch for-each-ref
  format-patch fsck gc grep hash-object help init lfs log ls-files ls-remote ls-tree merge-base notes range-diff reflog
  remote rev-list rev-parse shortlog show show-ref sparse-checkout stash status submodule symbolic-ref tag version
  worktree write-tree`);

/** Git lets no alias hide one of its own commands. A rare one that is not listed merely costs a look at the aliases. */
function isBuiltIn(subcommand: string): boolean {
  return subcommand === "" || CHANGE_FILES.includes(subcommand) || OTHERS.includes(subcommand);
}

const SESSION_RULES = byName<Rule>({
  ...BRANCH_RULES,
  remote: inspectRemote,
  submodule: inspectSubmodule,
  stash: inspectStash,
  reflog: inspectReflog,
  worktree: inspectWorktree,
});

const PUSHES = /^(?:push|send-pack|http-push|(?:lfs|subtree) (?:.* )?push|svn dcommit)(?: |$)/s;

/** Checks one call of git, and gives what it would print. `shell` is git's own: `-C` moves it. */
export function inspectGit(argv: string[], shell: Shell, run: Inspector): string {
  const globals = readLeadingOptions(argv, "C c git-dir work-tree namespace config-env");
  const [subcommand = "", ...args] = globals.rest;
  if (globals.has("h help v version") || args[0] === "--help" || (args[0] === "-h" && args.length === 1))
    return UNKNOWN;
  const inSession = aim(globals, shell);
  if (PUSHES.test([subcommand, ...readOptions(args, "P prefix m").operands].join(" "))) {
    refuse("You may not push: only the developer publishes work. Commit to your own branch, and they will review it.");
  }
  if (subcommand === "crypt") WRITERS.get("git-crypt")?.(args, shell);
  const overrides = overridesOf(globals, shell);
  if (inSession) checkOverrides(overrides, shell);

  if (!isBuiltIn(subcommand)) {
    const name = subcommand.toLowerCase();
    const configured = (): string | undefined =>
      new Map(Object.entries(factsOf(shell.inspection.scope).aliases)).get(name);
    const alias = overrides.get(`alias.${name}`) ?? configured();
    if (alias === undefined) return UNKNOWN;
    const ownOptions = argv
      .slice(0, -globals.rest.length)
      .filter((_, index) => ![argv[index - 1], argv[index]].includes("-C"));
    const script = alias.startsWith("!") ? alias.slice(1) : `git ${ownOptions.map(shellWord).join(" ")} ${alias}`;
    return run.script(`${script} "$@"`, subshell(shell, { parameters: globals.rest }));
  }

  checkOutputs(subcommand, args, shell);
  inspectNestedCommands(subcommand, args, shell, run);
  if (subcommand === "config") inspectConfig(args, shell, inSession);
  if (!inSession) return UNKNOWN;
  if (CHANGE_FILES.includes(subcommand) && !args.includes("--check") && !args.includes("--dry-run")) {
    shell.inspection.territory.checkWritable(`run \`git ${subcommand}\``);
  }
  SESSION_RULES.get(subcommand)?.(args, shell);
  if (mayClean(subcommand, args)) shell.inspection.files = "clean";
  return subcommand === "rev-parse" ? revParseOutput(args, shell) : UNKNOWN;
}

/** Refuses git that is aimed at someone else's checkout, and says whether it works on the session's repository. */
function aim({ values }: Options, shell: Shell): boolean {
  const { territory } = shell.inspection;
  for (const folder of values("C").filter(Boolean)) shell.cwd = locate(shell, folder);
  const setting = (option: string, variable: string): string =>
    values(option).at(-1) ?? shell.variables.get(variable) ?? "";
  const namedGitDir = setting("git-dir", "GIT_DIR");
  const places = [".", namedGitDir, setting("work-tree", "GIT_WORK_TREE")];
  const variables = wordsOf("GIT_COMMON_DIR GIT_INDEX_FILE GIT_OBJECT_DIRECTORY").map((name) => setting("", name));
  for (const place of [...places, ...variables].map((path) => locate(shell, path))) {
    if (place !== null && !isWithin(territory.gitDir, place)) territory.keepOut(place, "run git on");
  }
  if (namedGitDir === "") return isSessionFolder(locate(shell, "."), shell);
  return [territory.gitDir, join(territory.worktree, ".git")].includes(locate(shell, namedGitDir) ?? "");
}

function isSessionFolder(start: string | null, { inspection }: Shell): boolean {
  const { territory, newRepositories, newWorktrees } = inspection;
  for (let folder = start; folder !== null && folder !== "/"; folder = dirname(folder)) {
    if (folder === territory.worktree || newWorktrees.has(folder)) return true;
    if (newRepositories.has(folder) || existsSync(join(folder, ".git"))) return false;
  }
  return false;
}

/** Checks the files and folders that git is told to make, in whichever repository. */
function checkOutputs(subcommand: string, args: string[], shell: Shell): void {
  const shortOutput = ["archive", "format-patch"].includes(subcommand) ? "o" : "";
  const outputs = `${shortOutput} output output-directory separate-git-dir`;
  const others = "b o c j m branch initial-branch depth filter origin config reference template";
  const { operands, values } = readOptions(args, `${outputs} ${others}`);
  change(shell, values(outputs), "write");
  if (subcommand === "bundle" && operands[0] === "create") change(shell, operands.slice(1, 2), "write");
  if (subcommand === "checkout-index") change(shell, values("prefix"), "write");
  if (subcommand !== "init" && subcommand !== "clone") return;
  const [first, second] = operands;
  const folder = subcommand === "init" ? (first ?? ".") : (second ?? basename(first ?? "", ".git"));
  change(shell, [folder], "write");
  shell.inspection.newRepositories.add(locate(shell, folder) ?? "");
}

function inspectNestedCommands(subcommand: string, args: string[], shell: Shell, run: Inspector): void {
  if (subcommand === "rebase") {
    for (const script of readOptions(args, "x exec").values("x exec")) run.script(script, subshell(shell));
  }
  const [action, ...others] = readLeadingOptions(args).rest;
  if (subcommand === "bisect" && action === "run") run.command(others, subshell(shell));
  if (subcommand === "submodule" && action === "foreach") {
    const { rest } = readLeadingOptions(others);
    const inSubmodule = subshell(shell, { cwd: null });
    if (rest.length === 1) run.script(rest.join(), inSubmodule);
    else run.command(rest, inSubmodule);
  }
}

function revParseOutput(args: string[], { inspection: { scope } }: Shell): string {
  const gitPath = args.includes("--git-path") ? (args.at(-1) ?? "") : null;
  if (gitPath !== null)
    return /^(?:config|refs|objects|info)(?:\/|$)/.test(gitPath) ? join(scope.commonDir, gitPath) : UNKNOWN;
  if (args.includes("--show-toplevel")) return scope.worktree;
  if (args.includes("--git-common-dir")) return scope.commonDir;
  return args.includes("--git-dir") || args.includes("--absolute-git-dir") ? scope.gitDir : UNKNOWN;
}
