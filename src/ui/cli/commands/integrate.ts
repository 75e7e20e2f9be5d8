import { Option } from "@commander-js/extra-typings";
import { exitStatusOf, HarnessError } from "../../../base/model/error.ts";
import type { GetOutcome, GetResult } from "../../../base/model/integration.ts";
import type { PublishedTrain, PublishResult } from "../../../base/model/publish.ts";
import { fileTable, sizeInWords } from "../../../base/model/review-text.ts";
import { handleOf } from "../../../base/model/session.ts";
import { listOf, plural, printable, printableLine, shortId } from "../../../base/model/text.ts";
import { isAboard, type Train } from "../../../base/model/train.ts";
import { type Commands, dirOf, harnessOf, ID_HELP } from "../command.ts";
import { forEachSession } from "../each-session.ts";
import { pathsToChange } from "../paths.ts";
import { canAsk, confirm, errorLines, print, printJson, showNotice, suggest, tell } from "../terminal.ts";

const NONE_PASSING = "No finished session has passed its check and has work to give. See them: gz-ia list";

function showTrain({ sessions, runs, checked }: Train): void {
  if (sessions.length === 0) {
    tell(NONE_PASSING);
    return;
  }
  for (const { repairs } of sessions)
    for (const { summary, diff } of repairs) print(`Repair: ${printableLine(summary)}`, printable(diff));
  for (const session of sessions) {
    const detail = session.why ?? session.repairs.map(({ summary }) => summary).join("; ");
    print(printableLine(`${session.status.padEnd(9)} ${handleOf(session)}${detail && `: ${detail}`}`));
  }
  const aboard = sessions.filter(isAboard).length;
  if (aboard === 0) return;
  const checks = runs === 0 ? "No check had to run" : `That took ${plural(runs, "run")} of the check`;
  print(
    checked ? `${plural(aboard, "session")} can land together. ${checks}.` : "They have not been checked together.",
  );
  const others = sessions.length > aboard ? "; the rest are left out" : "";
  tell(`  Land what passes${others}: gz-ia get --passing`);
}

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
  if (results.length === 0) tell(NONE_PASSING);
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

function pushPlanLines({ remote, branch, remoteUrl, base, commits, files, proposal, url }: PublishResult): string[] {
  const pushed = [
    `Would push ${plural(commits.length, "commit")} to ${remote}/${branch} at ${remoteUrl}`,
    ...commits.map(({ subject }) => `  ${subject}`),
    ...(files.length > 0 ? [`They change ${plural(files.length, "file")}:`] : []),
    ...files.map((file) => `  ${file}`),
    ...(url ? [`Its pull request is ${url}`] : []),
    ...(proposal ? [`Would open a pull request into ${base}: ${proposal.title}`] : []),
  ];
  return [...pushed.map(printableLine), ...(proposal ? [printable(proposal.body).replace(/^(?=.)/gm, "  ")] : [])];
}

function pushLines({ outcome, remote, branch, commit, commits, url }: PublishResult): string[] {
  const place = printableLine(`${remote}/${branch}`);
  const pushed = `Pushed ${plural(commits.length, "commit")} to ${place}, now at ${shortId(commit)}.`;
  return [outcome === "pushed" ? pushed : `${place} is up to date.`, ...(url ? [url] : [])];
}

function showPush(result: PublishResult): void {
  for (const message of result.warnings) showNotice({ level: "warning", message: printableLine(message) });
  const repairs = result.repairs.map((summary) => `  With a repair: ${printableLine(summary)}`);
  print(...(result.outcome === "planned" ? pushPlanLines(result) : [...pushLines(result), ...repairs]));
}

function showPushes({ results, skipped }: PublishedTrain): void {
  if (results.length + skipped.length === 0) tell(NONE_PASSING);
  for (const result of results) {
    showPush(result);
    const below = results.find(({ remote, branch }) => result.base === `${remote}/${branch}`);
    if (below) print(`  Stacked on ${printableLine(below.branch)}, which is to be merged first.`);
  }
  for (const one of skipped) print(`Skipped ${handleOf(one)}: ${errorLines(one.error).join("\n")}`);
}

/** These describe one session, or would publish what the train has not checked. */
const ALONE = ["branch", "title", "expect", "keepCommits", "withAncestors", "check"];

export const LAND_COMMANDS: Commands = {
  train(add) {
    add(
      "Merge sessions on top of your branch, check the whole and have clashes repaired; moves no branch",
      "train",
      "train --except risky",
    )
      .argument("[ids...]", `${ID_HELP}; default: every finished session whose check passed`)
      .option("--except <ids...>", "leave these out")
      .option("--no-repair", "start no agent")
      .option("--dry-run", "merge only: run no check and start no agent")
      .action(async (ids, { except, repair, dryRun, json }, self) => {
        const train = await (await harnessOf(self)).train({ ids, except, repair, dryRun });
        if (json) printJson(train);
        else showTrain(train);
        const left = train.sessions.filter((session) => !isAboard(session));
        if (left.length > 0)
          process.exitCode = exitStatusOf(
            left.some(({ status }) => status === "conflicts") ? "conflict" : "check-failed",
          );
      });
  },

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

  publish(add) {
    add(
      "Push a session's work as a branch, and open or update its pull request",
      "publish fix --dry-run",
      "publish fix --branch fix-login --draft",
      "publish --passing --except risky",
    )
      .argument("[id]", ID_HELP)
      .addOption(
        new Option(
          "--passing",
          "publish the train: a pull request for each session, stacked where one needs another",
        ).conflicts(ALONE),
      )
      .option("--except <ids...>", "with --passing, leave these out")
      .option("--branch <name>", "the branch on the remote (default: the session's name)")
      .option("--remote <name>", "the remote to push to (default: where git push goes)")
      .option("--base <branch>", "the branch to merge into (default: the one that the session began on)")
      .option("--title <text>", "the pull request's title")
      .option("--draft", "open it as a draft")
      .option("--squash", "push what is new as one commit")
      .addOption(
        new Option("--keep-commits", "push its commits even if they hold what its diff lacks").conflicts("squash"),
      )
      .option("--no-pr", "only push")
      .option("--no-check", "push without running the session's check and the configured one")
      .option("--expect <snapshot>", "refuse unless its diff is the one that you read, at this snapshot")
      .option("--dry-run", "show what would leave this machine")
      .option("--allow-secrets", "also push files that are named like secrets")
      .option("--run-hooks", "run your pre-push hook outside the sandbox, even on a sandboxed session's code")
      .option("--with-ancestors", "also push commits that it began from or merged, and the base branch lacks")
      .action(async (id, { passing, except, json, dir: _, ...options }, self) => {
        if (passing ? id !== undefined : id === undefined || except)
          throw new HarnessError("usage", "Name one session, or give --passing.", ["--except goes with --passing."]);
        const harness = await harnessOf(self);
        if (id === undefined) {
          const train = await harness.publishPassing({ ...options, except });
          const error = train.skipped[0]?.error;
          if (error) process.exitCode = exitStatusOf(error.code);
          return json ? printJson({ ...train, error }) : showPushes(train);
        }
        const result = await harness.publish(id, options);
        if (json) return printJson(result);
        showPush(result);
        if (result.url && result.outcome !== "planned") suggest("Bring in its review", "comments", id, "--fetch");
      });
  },
};
