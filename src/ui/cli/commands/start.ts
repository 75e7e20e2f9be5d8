import { Option } from "@commander-js/extra-typings";
import { HarnessError } from "../../../base/model/error.ts";
import { headline } from "../../../base/model/text.ts";
import { type Commands, harnessOf, ID_HELP } from "../command.ts";
import { report, reportAll, runAgents } from "../run-agents.ts";
import { another, count, HERE_OPTION, optionsOf, withFlags } from "../start-flags.ts";
import { print, printJson } from "../terminal.ts";
import { warnIfBroken } from "../words.ts";

export const START_COMMANDS: Commands = {
  run(add) {
    const run = add(
      "Run an agent headless, or any command, in a new session",
      'run --name fix -p claude -i "Fix the failing test"',
      "run -- sh -c 'echo hello > new.txt'",
      'run --tasks TODO.md --jobs 3 --check "npm test"',
    );
    withFlags(run, "agent", "session", "launch", "rules")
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
        another,
      )
      .option("--count <n>", "make that many attempts, a session each", count("--count"))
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
        const options = { ...(await optionsOf(flags)), command };
        const harness = await harnessOf(self);
        if (flags.count === undefined) return report(await harness.run(options), flags);
        // Each run listens for the same signals.
        process.setMaxListeners(0);
        await reportAll(await harness.runMany(flags.count, options), flags);
      });
  },

  chat(add) {
    const chat = add("Talk with an agent in a new session", "chat -p codex");
    withFlags(chat, "agent", "session", "launch")
      .option(...HERE_OPTION)
      .option("--model <name>", "the model that the client is to use")
      .action((flags, self) => runAgents(self, flags, true));
  },

  new(add) {
    withFlags(add("Make a session with no agent, and print its id", "new --name spike"), "session").action(
      async (flags, self) => {
        const session = await (await harnessOf(self)).create(await optionsOf(flags));
        if (flags.json) printJson(session);
        else print(session.id);
      },
    );
  },

  exec(add) {
    withFlags(add("Run a command in an existing session", "exec fix -- npm test"), "launch")
      .option(...HERE_OPTION)
      .argument("<id>", ID_HELP)
      .argument("<command...>", "the command, after --")
      .action(async (id, command, flags, self) => {
        warnIfBroken(command, "command");
        report(await (await harnessOf(self)).exec(id, command, await optionsOf(flags)), flags);
      });
  },
};
