import { byUrgency } from "../../../base/model/attention.ts";
import { toHarnessError } from "../../../base/model/error.ts";
import type { ConflictReport, Review } from "../../../base/model/review.ts";
import { accountLines, reviewHeading, sessionLine, truncationNote } from "../../../base/model/review-text.ts";
import { listOf, printable, printableLine } from "../../../base/model/text.ts";
import { sessionNamer } from "../../../base/model/wording.ts";
import { type Commands, dirOf, harnessOf, ID_HELP } from "../command.ts";
import { forEachSession } from "../each-session.ts";
import { repositoryPaths } from "../paths.ts";
import { pour, print, printJson, tell } from "../terminal.ts";

function conflictLines({ withBase, pairs, order }: ConflictReport, nameOf: (id: string) => string): string[] {
  const clashes = [
    ...withBase.map(({ id, files }) => `${nameOf(id)} conflicts with the base: ${listOf(files)}`),
    ...pairs.map(({ ids, files }) => `${ids.map(nameOf).join(" conflicts with ")}: ${listOf(files)}`),
  ];
  const advice = order.length > 0 ? [`Suggested order: gz-ia get ${order.map(nameOf).join(" ")}`] : [];
  return [...(clashes.length > 0 ? clashes.map(printableLine) : ["No conflicts."]), ...advice];
}

export const REVIEW_COMMANDS: Commands = {
  list(add) {
    add("List the sessions: state, size of the change, and how each would merge", "list", "list --deleted")
      .option("--deleted", "list those that can be restored")
      .action(async ({ deleted, json }, self) => {
        const harness = await harnessOf(self);
        const gone = deleted ? await harness.listDeleted() : null;
        const sessions = gone ?? (await harness.list());
        if (json) return printJson({ sessions });
        if (sessions.length === 0)
          return tell(gone ? "No deleted sessions." : "No sessions. Start one: gz-ia run -- <command>");
        const { deletedTable, sessionOverview } = await import("../render/sessions.ts");
        print(...(await (gone ? deletedTable(gone) : sessionOverview(sessions))));
      });
  },

  show(add) {
    add("Show one session, and what to do next", "show fix")
      .argument("<id>", ID_HELP)
      .action(async (id, { json }, self) => {
        const session = await (await harnessOf(self)).show(id);
        if (json) printJson(session);
        else print(...(await import("../render/sessions.ts")).sessionDetails(session));
      });
  },

  path(add) {
    add("Print the absolute path of a session's worktree", "path fix")
      .argument("<id>", ID_HELP)
      .action(async (id, { json }, self) => {
        const path = await (await harnessOf(self)).path(id);
        if (json) printJson({ path });
        else print(process.stdout.isTTY ? printableLine(path) : path);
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

  conflicts(add) {
    add("Find the sessions that conflict with the base or each other", "conflicts").action(async ({ json }, self) => {
      const harness = await harnessOf(self);
      const report = await harness.conflicts();
      if (json) printJson(report);
      else print(...conflictLines(report, await sessionNamer(harness)));
    });
  },
};
