import { Option } from "@commander-js/extra-typings";
import { exitStatusOf, HarnessError } from "../../../base/model/error.ts";
import type { GetOutcome, GetResult } from "../../../base/model/integration.ts";
import { fileTable, sizeInWords } from "../../../base/model/review-text.ts";
import { handleOf } from "../../../base/model/session.ts";
import { listOf, printableLine, shortId } from "../../../base/model/text.ts";
import { type Commands, dirOf, harnessOf, ID_HELP } from "../command.ts";
import { forEachSession } from "../each-session.ts";
import { pathsToChange } from "../paths.ts";
import { canAsk, confirm, errorLines, print, printJson, showNotice, tell } from "../terminal.ts";

function outcomeLines(result: GetOutcome, branch: string): string[] {
  const handle = printableLine(result.name ?? result.id);
  const size = sizeInWords(result.files);
  const deleted = result.deleted ? " The session is deleted." : "";
  const repairs = (result.repairs ?? []).map((summary) => `  With a repair: ${printableLine(summary)}`);
  if (result.error) return [`Skipped ${handle}: ${errorLines(result.error).join("\n")}`];
  if (result.outcome === "planned")
    return [`Would integrate ${handle} into ${branch} (${size}):`, ...fileTable(result.files), ...repairs];
  if (result.outcome === "staged") return [`Staged ${handle} on ${branch} (${size}). Finish with: git commit`];
  if (result.outcome === "nothing-new") return [`${branch} already has all that ${handle} holds.${deleted}`];
  return [`Integrated ${handle} into ${branch} as ${shortId(result.commit ?? "")} (${size}).${deleted}`, ...repairs];
}

function showOutcomes({ branch, results }: GetResult, isPartial: boolean): void {
  if (results.length === 0) tell("No finished session has passed its check and has work to give. See them: gz-ia list");
  for (const result of results) {
    for (const message of result.warnings) showNotice({ level: "warning", message: printableLine(message) });
    print(...outcomeLines(result, printableLine(branch ?? "HEAD")));
  }
  const kept = results.filter(({ outcome, deleted }) => outcome === "integrated" && !deleted);
  if (results.some(({ outcome }) => outcome === "integrated" || outcome === "staged"))
    tell("  Take it back: gz-ia undo");
  if (kept.length > 0 && !isPartial) tell(`  Clean up: gz-ia delete ${kept.map(handleOf).join(" ")}`);
}

function askToRunHooks(warning: string): Promise<boolean> {
  tell(printableLine(warning));
  return confirm("Run them?");
}

/** The parser drops the `--`. With no id before it, what follows it are ids. */
function splitAtDashes(words: string[], argv: string[]): { ids: string[]; given?: string[] } {
  const count = argv.includes("--") ? argv.length - 1 - argv.indexOf("--") : words.length;
  return count < words.length
    ? { ids: words.slice(0, words.length - count), given: words.slice(words.length - count) }
    : { ids: words };
}

const SYNC_WORDS = {
  "up-to-date": "already has all of the base branch",
  merged: "now has the base branch merged in",
  resolved: "now has the base branch merged in, and its agent resolved the conflicts",
};

export const INTEGRATE_COMMANDS: Commands = {
  get(add) {
    add(
      "Integrate sessions into the branch that you have checked out",
      "get fix --squash",
      'get api docs --check "npm test" --delete',
      "get fix -- src/cart.ts",
    )
      .argument("[ids...]", `${ID_HELP}; after one and --, only those paths, as a squash`)
      .option("--passing", "land the train: every finished session whose check passed, checked together")
      .option("--except <ids...>", "with --passing, leave these out")
      .option("--squash", "make one ordinary commit, not a merge commit")
      .addOption(
        new Option("--keep-commits", "merge its commits even if they hold what its diff lacks").conflicts("squash"),
      )
      .option("--no-commit", "leave the result staged")
      .option("--message <text>", "the commit message")
      .option("--tick", "also tick the boxes of their tasks, in the list that those came from")
      .option("--no-tick", "tick none, whatever the config says")
      .option("--dry-run", "show what would happen")
      .option("--delete", "delete each session once it is integrated")
      .option("--check <command>", "a command that must pass besides the session's check and the configured one")
      .option("--no-check", "run no check on the merged result")
      .option("--recheck", "run a check even if its verdict is known")
      .option("--expect <snapshot>", "refuse unless its diff is the one that you read, at this snapshot")
      .option("--leave-conflicts", "leave a conflicted merge in your checkout")
      .option("--into <branch>", "into a branch that is not checked out, made from HEAD if it is missing")
      .option("--allow-dirty", "even beside your uncommitted changes to other files")
      .option("--again", "offer all of its work, whatever was integrated before")
      .option("--run-hooks", "run your hooks outside the sandbox, even on a sandboxed session's code")
      .option("--force", "even while the agent is still working")
      .addOption(
        new Option("--only-session", "leave out commits that it began from and your branch lacks").conflicts(
          "withAncestors",
        ),
      )
      .option("--with-ancestors", "take those commits too")
      .action(async (words, { onlySession, withAncestors, passing, json, dir: _, ...options }, self) => {
        if (passing && words.length > 0)
          throw new HarnessError("usage", "--passing chooses the sessions itself.", ["Leave out their names."]);
        if (options.except && !passing)
          throw new HarnessError("usage", "--except goes with --passing.", [
            "Add --passing, or name the sessions to get.",
          ]);
        const ancestors = onlySession ? "leave-out" : withAncestors ? "include" : undefined;
        const runHooks = options.runHooks ?? (canAsk() && !json ? askToRunHooks : undefined);
        const harness = await harnessOf(self);
        const { ids, given } = splitAtDashes(words, process.argv);
        const paths = given && (await pathsToChange(harness, dirOf(self), ids[0] ?? "", given));
        const result = await (passing
          ? harness.getPassing({ ...options, ancestors, runHooks })
          : harness.get(ids, { ...options, ancestors, runHooks, paths }));
        const skipped = result.results.find(({ error }) => error)?.error;
        if (json) printJson({ ...result, error: skipped });
        else showOutcomes(result, paths !== undefined);
        if (skipped) process.exitCode = exitStatusOf(skipped.code);
      });
  },

  drop(add) {
    add("Take some files' changes out of a session", "drop fix -- notes.txt")
      .argument("<id>", ID_HELP)
      .argument("<paths...>", "files or folders, after --")
      .option("--expect <snapshot>", "refuse unless its diff is the one that you read, at this snapshot")
      .action(async (id, given, { expect, json }, self) => {
        const harness = await harnessOf(self);
        const result = await harness.drop(id, await pathsToChange(harness, dirOf(self), id, given), { expect });
        if (json) return printJson(result);
        print(`Dropped the changes to ${printableLine(listOf(result.paths))}.`);
        tell(`  Take it back: gz-ia rewind ${handleOf(await harness.show(id))} ${result.checkpoint.number}`);
      });
  },

  sync(add) {
    add("Merge the base branch into sessions; conflicts stay in their worktrees", "sync fix --resolve")
      .argument("<id>", ID_HELP)
      .argument("[more...]", "other sessions")
      .option("--resolve", "hand the conflicts to its agent")
      .action(async (first, more, { resolve, json }, self) => {
        const harness = await harnessOf(self);
        await forEachSession([first, ...more], json, "results", async (id) => {
          const result = await harness.sync(id, { resolve, stdio: "stderr" });
          if (!json) print(`Session ${handleOf(result.session)} ${SYNC_WORDS[result.outcome]}.`);
          return result;
        });
      });
  },
};
