import { Option } from "@commander-js/extra-typings";
import { HarnessError, hint } from "../../../base/model/error.ts";
import { parseCount } from "../../../base/model/rules.ts";
import { handleOf } from "../../../base/model/session.ts";
import { headline, printableLine } from "../../../base/model/text.ts";
import { type Commands, dirOf, harnessOf, ID_HELP } from "../command.ts";
import { ruleOptions, withRuleFlags } from "../rule-flags.ts";
import { report, reportAll, resumeAll, runAgents } from "../run-agents.ts";
import {
  HERE_OPTION,
  launchOptions,
  promptOf,
  sessionOptions,
  withAgentFlags,
  withLaunchFlags,
  withSessionFlags,
  withTaskFlags,
} from "../start-flags.ts";
import { print, printJson, tell } from "../terminal.ts";
import { warnIfBroken } from "../words.ts";

export const RUN_COMMANDS: Commands = {
  run(add) {
    const run = add(
      "Run an agent headless, or any command, in a new session",
      'run --name fix -p claude -i "Fix the failing test"',
      "run -- sh -c 'echo hello > new.txt'",
      'run --tasks TODO.md --jobs 3 --check "npm test"',
    );
    withRuleFlags(withLaunchFlags(withSessionFlags(withAgentFlags(run))))
      .option(...HERE_OPTION)
      .option("--review <id>", "have a read-only agent review that session and leave comments")
      .addOption(
        new Option("--tasks <path>", "queue a session for each task in a Markdown file, or a folder of them").conflicts(
          ["prompt", "promptFile", "name", "count", "review"],
        ),
      )
      .option("--dry-run", "with --tasks, show each task and what is passed over, and start nothing")
      .option("--again", "with --tasks, also run those that have landed or are under way")
      .option("--no-train", "with --tasks, build no train when the last task has ended")
      .option(
        "--after <id>",
        "stay queued until that session has ended well, then start from its work; repeatable",
        (id, earlier: string[] = []) => [...earlier, id],
      )
      .option("--count <n>", "make that many attempts, a session each", (text) => parseCount("--count", text))
      .argument("[command...]", "the command, after --")
      .passThroughOptions()
      .action(async (command, flags, self) => {
        if (flags.tasks === undefined && (flags.dryRun || flags.again))
          throw new HarnessError("usage", "--dry-run and --again go with --tasks.", [
            "Such as: --tasks TODO.md --dry-run",
          ]);
        const isAgent = [flags.provider, flags.prompt, flags.promptFile, flags.as, flags.review, flags.tasks].some(
          (flag) => flag !== undefined,
        );
        if ((isAgent || flags.issue !== undefined) && command.length === 0) return runAgents(self, flags, false);
        if (isAgent || flags.perm === "readonly") {
          throw new HarnessError(
            "usage",
            `Both an agent's options and a command (${headline(command.join(" "), 40)}) were given.`,
            [
              'An agent takes its task after -i: gz-ia run -p claude -i "<task>"',
              "A command takes no -p, -i, --as, --tasks or --perm readonly: gz-ia run -- <command>",
            ],
          );
        }
        const options = {
          command,
          permission: flags.perm,
          after: flags.after,
          ...sessionOptions(flags),
          ...launchOptions(flags),
          ...ruleOptions(flags),
        };
        const harness = await harnessOf(self);
        if (flags.count === undefined) return report(await harness.run(options), flags);
        // Each run listens for the same signals.
        process.setMaxListeners(0);
        await reportAll(await harness.runMany(flags.count, options), flags);
      });
  },

  chat(add) {
    const chat = add("Talk with an agent in a new session", "chat -p codex");
    withLaunchFlags(withSessionFlags(withAgentFlags(chat)))
      .option(...HERE_OPTION)
      .option("--model <name>", "the model that the client is to use")
      .action((flags, self) => runAgents(self, flags, true));
  },
};

export const START_COMMANDS: Commands = {
  new(add) {
    withSessionFlags(add("Make a session with no agent, and print its id", "new --name spike")).action(
      async (flags, self) => {
        const session = await (await harnessOf(self)).create(sessionOptions(flags));
        if (flags.json) printJson(session);
        else print(session.id);
      },
    );
  },

  exec(add) {
    withLaunchFlags(add("Run a command in an existing session", "exec fix -- npm test"))
      .option(...HERE_OPTION)
      .argument("<id>", ID_HELP)
      .argument("<command...>", "the command, after --")
      .action(async (id, command, flags, self) => {
        warnIfBroken(command, "command");
        report(await (await harnessOf(self)).exec(id, command, launchOptions(flags)), flags);
      });
  },

  resume(add) {
    const resume = add(
      "Continue an agent's conversation: headless with a prompt, else as a chat",
      'resume fix -i "Now add a test"',
      "resume --all",
    );
    withRuleFlags(withLaunchFlags(withTaskFlags(resume)))
      .argument("[id]", ID_HELP)
      .usage("[options] <id>")
      .option(
        "--all",
        "in place of an id: go on with what was interrupted or held, and give the options to all that wait",
      )
      .option("--sandbox", "move the session into the kernel sandbox")
      .option("--no-sandbox", "stay outside it, even with -m autonomous")
      .action(async (id, flags, self) => {
        if ((id === undefined) !== (flags.all === true))
          throw new HarnessError("usage", "Name the session to resume, or give --all.", [
            hint("See the sessions", ["gz-ia", "list"]),
          ]);
        if (id === undefined) return resumeAll(self, flags);
        const prompt = await promptOf(flags);
        const options = {
          prompt,
          permission: flags.perm,
          sandbox: flags.sandbox,
          ...launchOptions(flags),
          ...ruleOptions(flags),
        };
        report(await (await harnessOf(self)).resume(id, options), flags, prompt !== undefined);
      });
  },

  attach(add) {
    add("Enter a background chat; Ctrl-b d leaves it running", "attach fix")
      .argument("<id>", ID_HELP)
      .action(async (id, _, self) => (await harnessOf(self)).attach(id));
  },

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
