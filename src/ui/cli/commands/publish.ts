import { Option } from "@commander-js/extra-typings";
import { exitStatusOf, HarnessError, hint, hintLines } from "../../../base/model/error.ts";
import type { PublishedTrain, PublishResult } from "../../../base/model/publish.ts";
import { handleOf } from "../../../base/model/session.ts";
import { plural, printable, printableLine, shortId } from "../../../base/model/text.ts";
import { type Commands, harnessOf, ID_HELP } from "../command.ts";
import { errorLines, print, printJson, showNotice, tell } from "../terminal.ts";

function planLines({ remote, branch, remoteUrl, base, commits, files, proposal, url }: PublishResult): string[] {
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

function outcomeLines({ outcome, remote, branch, commit, commits, url }: PublishResult): string[] {
  const place = printableLine(`${remote}/${branch}`);
  const pushed = `Pushed ${plural(commits.length, "commit")} to ${place}, now at ${shortId(commit)}.`;
  return [outcome === "pushed" ? pushed : `${place} is up to date.`, ...(url ? [url] : [])];
}

function show(result: PublishResult): void {
  for (const message of result.warnings) showNotice({ level: "warning", message: printableLine(message) });
  const repairs = result.repairs.map((summary) => `  With a repair: ${printableLine(summary)}`);
  print(...(result.outcome === "planned" ? planLines(result) : [...outcomeLines(result), ...repairs]));
}

function showTrain({ results, skipped }: PublishedTrain): void {
  if (results.length + skipped.length === 0)
    tell("No finished session has passed its check and has work to give. See them: gz-ia list");
  for (const result of results) {
    show(result);
    const below = results.find(({ remote, branch }) => result.base === `${remote}/${branch}`);
    if (below) print(`  Stacked on ${printableLine(below.branch)}, which is to be merged first.`);
  }
  for (const one of skipped) print(`Skipped ${handleOf(one)}: ${errorLines(one.error).join("\n")}`);
}

/** These describe one session, or would publish what the train has not checked. */
const ALONE = ["branch", "title", "expect", "keepCommits", "withAncestors", "check"];

export const PUBLISH_COMMANDS: Commands = {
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
          return json ? printJson({ ...train, error }) : showTrain(train);
        }
        const result = await harness.publish(id, options);
        if (json) return printJson(result);
        show(result);
        if (result.outcome === "planned") return;
        const next = hint("  Bring in its review", ["gz-ia", "comments", id, "--fetch"]);
        if (result.url) tell(...hintLines([next]).map(printableLine));
      });
  },
};
