import { Option } from "@commander-js/extra-typings";
import { commentLines, parsePlace } from "../../../base/model/comment.ts";
import { HarnessError, hint, hintLines } from "../../../base/model/error.ts";
import { printableLine } from "../../../base/model/text.ts";
import { type Commands, dirOf, harnessOf, ID_HELP } from "../command.ts";
import { repositoryPaths } from "../paths.ts";
import { print, printJson, tell } from "../terminal.ts";
import { warnIfBroken } from "../words.ts";

export const COMMENT_COMMANDS: Commands = {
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
        tell(
          ...hintLines([hint("  Give the agent all open comments", ["gz-ia", "send", id, "--comments"])]).map(
            printableLine,
          ),
        );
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
};
