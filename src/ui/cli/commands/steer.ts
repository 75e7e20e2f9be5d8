import { handleOf } from "../../../base/model/session.ts";
import { printableLine } from "../../../base/model/text.ts";
import { type Commands, dirOf, harnessOf, ID_HELP, misnamed } from "../command.ts";
import { report, resumeAll } from "../run-agents.ts";
import { optionsOf, withFlags } from "../start-flags.ts";
import { print, printJson, tell } from "../terminal.ts";
import { warnIfBroken } from "../words.ts";

export const STEER_COMMANDS: Commands = {
  send(add) {
    add("Message a background chat, or resume a finished agent in the background", 'send fix "Now add a test"')
      .argument("<id>", ID_HELP)
      .argument("[text...]", "the message")
      .option("--comments", "also give it all open comments, each with its code")
      .action(async (id, words, flags, self) => {
        warnIfBroken(words, "text");
        const [harness, text] = [await harnessOf(self), words.join(" ")];
        const session = await (flags.comments ? harness.sendComments(id, text) : harness.send(id, text));
        if (flags.json) printJson(session);
        else tell(printableLine(`Sent. Wait for the answer: gz-ia wait ${handleOf(session)}`));
      });
  },

  attach(add) {
    add("Enter a background chat; Ctrl-b d leaves it running", "attach fix")
      .argument("<id>", ID_HELP)
      .action(async (id, _, self) => (await harnessOf(self)).attach(id));
  },

  resume(add) {
    const resume = add(
      "Continue an agent's conversation: headless with a prompt, else as a chat",
      'resume fix -i "Now add a test"',
      "resume --all",
    );
    withFlags(resume, "task", "launch", "rules")
      .argument("[id]", ID_HELP)
      .usage("[options] <id>")
      .option(
        "--all",
        "in place of an id: go on with what was interrupted or held, and give the options to all that wait",
      )
      .option("--sandbox", "move the session into the kernel sandbox")
      .option("--no-sandbox", "stay outside it, even with -m autonomous")
      .action(async (id, flags, self) => {
        if ((id === undefined) !== (flags.all === true)) throw misnamed("Name the session to resume, or give --all.");
        if (id === undefined) return resumeAll(self, flags);
        const options = await optionsOf(flags);
        report(await (await harnessOf(self)).resume(id, options), flags, options.prompt !== undefined);
      });
  },

  kill(add) {
    add("Stop everything that runs in sessions, keeping their work", "kill fix", "kill --all")
      .argument("[ids...]", ID_HELP)
      .usage("[options] <ids...>")
      .option("--all", "in place of ids: all that run or wait for their turn")
      .action(async (ids, { all = false, json }, self) => {
        if (all === ids.length > 0) throw misnamed("Name the sessions to stop, or give --all.");
        const sessions = await (await harnessOf(self)).killAll(all ? undefined : ids);
        if (json) return printJson(ids.length === 1 ? sessions[0] : { sessions });
        if (sessions.length === 0) return print("Nothing runs or waits.");
        print(...sessions.map((session) => `Session ${handleOf(session)} is ${session.state}, and its work is kept.`));
        if (all) print("  Go on with them: gz-ia resume --all");
      });
  },

  ask(add) {
    add("For an agent: ask the developer, and wait for the answer once this turn ends", 'ask "Which database?"')
      .argument("<text...>", "the question")
      .action(async (words, flags, self) => {
        warnIfBroken(words, "text");
        // Not through the library, which opens state that a sandbox does not show.
        const { connectTools } = await import("../../../api/mcp-connection.ts");
        const call = connectTools(dirOf(self), process.env);
        const message = await call("ask_developer", { text: words.join(" ") }, new AbortController().signal);
        if (flags.json) printJson({ message });
        else print(message);
      });
  },
};
