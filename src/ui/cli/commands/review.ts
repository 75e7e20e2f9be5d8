import { Option } from "@commander-js/extra-typings";
import { byUrgency } from "../../../base/model/attention.ts";
import type { CheckOutcome } from "../../../base/model/check.ts";
import { commentLines, parsePlace } from "../../../base/model/comment.ts";
import { exitStatusOf, HarnessError, hint, toHarnessError } from "../../../base/model/error.ts";
import type { ConflictReport, Review } from "../../../base/model/review.ts";
import { accountLines, reviewHeading, sessionLine, truncationNote } from "../../../base/model/review-text.ts";
import { handleOf } from "../../../base/model/session.ts";
import { listOf, printable, printableLine } from "../../../base/model/text.ts";
import { sessionNamer } from "../../../base/model/wording.ts";
import { type Commands, dirOf, harnessOf, ID_HELP, misnamed } from "../command.ts";
import { forEachSession } from "../each-session.ts";
import { repositoryPaths } from "../paths.ts";
import { errorLines, paint, pour, print, printJson, suggest, tell, toJson } from "../terminal.ts";
import { warnIfBroken } from "../words.ts";

function outcomeLine(outcome: CheckOutcome): string {
  const { check, error } = outcome;
  if (error) return `${handleOf(outcome)}: not checked. ${errorLines(error).join("\n")}`;
  return printable(`${handleOf(outcome)}: ${check?.failure ?? `The check passed: ${check?.command}`}`);
}

function conflictLines({ withBase, pairs, order }: ConflictReport, nameOf: (id: string) => string): string[] {
  const clashes = [
    ...withBase.map(({ id, files }) => `${nameOf(id)} conflicts with the base: ${listOf(files)}`),
    ...pairs.map(({ ids, files }) => `${ids.map(nameOf).join(" conflicts with ")}: ${listOf(files)}`),
  ];
  const advice = order.length > 0 ? [`Suggested order: gz-ia get ${order.map(nameOf).join(" ")}`] : [];
  return [...(clashes.length > 0 ? clashes.map(printableLine) : ["No conflicts."]), ...advice];
}

export const REVIEW_COMMANDS: Commands = {
  read(add) {
    add("Print each session's task, answer, check, files and diff", "read fix --stat", "read")
      .argument("[id]", `${ID_HELP}; default: all that need you`)
      .argument("[more...]", "other sessions")
      .option("--stat", "leave out the diff")
      .option("--since-read", "only what changed since you last read it")
      .option("--again", "all of its work, whatever was integrated before")
      .action(async (first, more, { stat, again, sinceRead, json }, self) => {
        const given = first === undefined ? [] : [first, ...more];
        const harness = await harnessOf(self);
        const waiting = given.length > 0 ? [] : byUrgency(await harness.list()).filter(({ needs }) => needs);
        const ids = [...given, ...waiting.map(({ id }) => id)];
        if (ids.length === 0 && !json) return tell("No session needs you. See them all: gz-ia list");
        const pages: { heading: string; diff: string[] }[] = [];
        const read = async (id: string): Promise<Review | undefined> => {
          try {
            const review = await harness.read(id, { stat, again, sinceRead });
            const diff = review.diff && `\n${review.diff}${truncationNote(review)}`;
            pages.push({ heading: reviewHeading(review), diff: [diff] });
            return review;
          } catch (error) {
            // With no files to show, it still has a task and an answer.
            const session = !json && toHarnessError(error).code === "not-a-worktree" ? await harness.show(id) : null;
            if (session === null || session.problem) throw error;
            const lines = [
              sessionLine(session),
              ...accountLines(session),
              "",
              printable(toHarnessError(error).message),
              "",
            ];
            pages.push({ heading: lines.join("\n"), diff: [] });
            return undefined;
          }
        };
        await forEachSession(ids, json, "reviews", read, given.length === 1);
        if (json) return;
        for (const page of pages.slice(1)) page.heading = `\n${"=".repeat(72)}\n${page.heading}`;
        if (process.stdout.isTTY && pages.some(({ diff }) => diff.join("") !== ""))
          return (await import("../pager.ts")).pageDiffs(harness.root, pages);
        await pour(pages.map(({ heading, diff }) => heading + printable(diff.join(""))));
      });
  },

  diff(add) {
    add("Print a session's changes as git's unified diff", "diff fix -- src", "diff fix | git apply")
      .argument("<id>", ID_HELP)
      .argument("[paths...]", "only these paths, after --")
      .option("--stat", "only the size of each file's change")
      .option("--again", "all of its work, whatever was integrated before")
      .action(async (id, given, { stat, again, json }, self) => {
        const harness = await harnessOf(self);
        const paths = await repositoryPaths(harness, dirOf(self), id, given);
        if (json) return printJson(await harness.read(id, { stat, again, paths, markRead: false }));
        const diff = harness.diff(id, { stat, again, paths });
        await (process.stdout.isTTY
          ? (await import("../pager.ts")).pageDiffs(harness.root, [{ heading: "", diff }])
          : pour(diff));
      });
  },

  web(add) {
    add("Review and integrate in your browser", "web", "web --port 7000 --no-open")
      .option("--port <n>", "the port on 127.0.0.1 (default: a free one)", (text) => Number(text.trim() || Number.NaN))
      .option("--no-open", "do not open the browser")
      .action(async ({ port, open, json }, self) => {
        const { url, address, code } = await (await harnessOf(self)).web({ port, open });
        if (json) return print(toJson({ url, address, code }));
        print(url);
        const digits = paint("bold", `${code.slice(0, 3)} ${code.slice(3)}`, process.stderr);
        tell("", `Open that link, or type this code into the page at ${address}`, "", `    ${digits}`, "");
        tell("Each works once, and lets its holder integrate: keep them from agents. Ctrl-C stops the server.");
      });
  },

  preview(add) {
    add(
      "Run a session's app, and open it in your browser",
      "preview fix",
      "preview fix -- python -m http.server",
      "preview --train",
    )
      .argument("[id]", ID_HELP)
      .argument("[command...]", "after --; default: the config's preview, else package.json's dev or start script")
      .option("--train", "in place of an id: all that get --passing would land")
      .option("--no-open", "do not open the browser")
      .action(async (id, rest, { train, open, json }, self) => {
        const target = train ? { train } : id;
        const command = train && id !== undefined ? [id, ...rest] : rest;
        if (target === undefined || (command.length > 0 && process.argv.at(-command.length - 1) !== "--"))
          throw misnamed("Name one session, or give --train. A command goes after --.");
        const { url, ended } = await (await harnessOf(self)).preview(target, { command, open });
        print(json ? toJson({ url }) : url);
        tell("Ctrl-C stops the preview.");
        process.exitCode = await ended;
        tell("The preview has ended.");
      });
  },

  comment(add) {
    add("Comment on a session's file, or on lines of it", 'comment fix src/cart.ts:12-20 "This misses the empty cart"')
      .argument("<id>", ID_HELP)
      .argument("<place>", "path, path:line or path:line-line, as the file is now")
      .argument("<text...>", "the comment")
      .action(async (id, place, words, { json }, self) => {
        warnIfBroken(words, "text");
        const harness = await harnessOf(self);
        const { path: given, ...lines } = parsePlace(place);
        const [path = ""] = await repositoryPaths(harness, dirOf(self), id, [given]);
        const comment = await harness.comment(id, { path, ...lines, text: words.join(" ") });
        if (json) return printJson(comment);
        print(...commentLines(comment));
        suggest("Give the agent all open comments", "send", id, "--comments");
      });
  },

  comments(add) {
    add("List a session's comments, or resolve or answer one", "comments fix", "comments fix --resolve 3f2a")
      .argument("<id>", ID_HELP)
      .argument("[text...]", "the answer, with --reply")
      .option("--fetch", "first bring in its pull request's review comments and failed checks")
      .option("--resolve <comment>", "mark this comment as resolved")
      .addOption(new Option("--reply <comment>", "answer this comment, which opens it again").conflicts("resolve"))
      .action(async (id, words, { fetch, resolve, reply, json }, self) => {
        if (reply === undefined && words.length > 0) {
          throw new HarnessError("usage", "Text goes with --reply.", [
            hint("To add a comment", ["gz-ia", "comment", id], '<path> "<text>"'),
          ]);
        }
        warnIfBroken(words, "text");
        const harness = await harnessOf(self);
        if (resolve !== undefined) await harness.resolve(id, resolve);
        if (reply !== undefined) await harness.reply(id, reply, words.join(" "));
        const comments = await (fetch ? harness.fetchComments(id) : harness.comments(id));
        if (json) printJson({ comments });
        else if (comments.length === 0) tell("No comments.");
        else print(...comments.flatMap(commentLines));
      });
  },

  check(add) {
    add(
      "Run the check on each session's merged result, and record it",
      "check fix",
      'check api docs --command "npm test"',
    )
      .argument("<ids...>", ID_HELP)
      .option("--command <command>", "a shell command (default: the session's check, or the configured one)")
      .action(async (ids, { command, json }, self) => {
        const results = await (await harnessOf(self)).check(ids, { command });
        if (json) printJson({ results });
        else print(...results.map(outcomeLine));
        const hasFailed = results.some(({ check }) => check?.status === "failed");
        const code = hasFailed ? "check-failed" : results.find(({ error }) => error)?.error?.code;
        if (code) process.exitCode = exitStatusOf(code);
      });
  },

  compare(add) {
    add("Set attempts side by side: check, size, cost, time, and where they differ", "compare fix-claude fix-codex")
      .argument("<ids...>", ID_HELP)
      .action(async (ids, { json }, self) => {
        const comparison = await (await harnessOf(self)).compare(ids);
        if (json) printJson(comparison);
        else print(...(await (await import("../render/comparison.ts")).comparisonLines(comparison)));
      });
  },

  conflicts(add) {
    add("Find the sessions that conflict with the base or each other", "conflicts").action(async ({ json }, self) => {
      const harness = await harnessOf(self);
      const report = await harness.conflicts();
      if (json) printJson(report);
      else print(...conflictLines(report, await sessionNamer(harness)));
    });
  },
};
