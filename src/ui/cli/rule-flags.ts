import { type Command, Option } from "@commander-js/extra-typings";
import { parseDuration } from "../../base/model/duration.ts";
import { parseAmount, parseCount, requireValidRule } from "../../base/model/rules.ts";
import type { QueueOptions, RunRules } from "../../base/model/start.ts";

export type RuleFlags = Omit<RunRules, "idleTimeoutMs"> & {
  jobs?: number;
  idleTimeout?: number;
};

const numberFor =
  (rule: keyof RunRules, read: (text: string) => number) =>
  (text: string): number =>
    requireValidRule(rule, read(text), text);

/** The options that `run` and `resume` share: `--jobs`, and one for each of the `RunRules`. */
export function withRuleFlags<Args extends unknown[], Flags extends Record<string, unknown>>(
  command: Command<Args, Flags>,
): Command<Args, Flags & RuleFlags> {
  const dollars = numberFor("maxCost", (text) => Number(text.replace(/^\$/, "")));
  const tokens = numberFor("maxTokens", (text) => parseAmount(text, 1000));
  const bytes = numberFor("maxMemory", (text) => parseAmount(text, 1024));
  return command
    .option("--jobs <n>", "stay queued while this many of the repository's agents work", (text) =>
      parseCount("--jobs", text),
    )
    .option("--check <command>", "run this when the agent ends, and send a failure back to it")
    .option("--no-check", "run no check, not even the configured one")
    .option("--no-baseline", "do not run the check on the commit that it starts from")
    .option("--attempts <n>", "the most turns that the agent has to pass (default: 3)", (text) =>
      parseCount("--attempts", text),
    )
    .option("--protect <glob>", "changing these paths fails the check; repeatable", (glob, earlier: string[] = []) => [
      ...earlier,
      glob,
    ])
    .option("--model <name>", "the model that the client is to use")
    .option("--max-cost <usd>", "stop once the session and its subagents have cost this much", dollars)
    .option("--max-tokens <n>", "stop once they have used this many tokens", tokens)
    .option("--max-memory <size>", "stop if their processes hold more than this, such as 4G", bytes)
    .option("--idle-timeout <duration>", "stop after this long with no output or tool call", parseDuration)
    .addOption(
      new Option("--on-limit <what>", "at a usage limit (default: wait with -b, else fail)").choices(["wait", "fail"]),
    ) as never;
}

export function ruleOptions(flags: RuleFlags): RunRules & Pick<QueueOptions, "jobs"> {
  const { jobs, check, attempts, protect, model, maxCost, maxTokens, maxMemory, idleTimeout, onLimit } = flags;
  // The parser sets it to true when the flag is left out, which would undo an earlier --no-baseline.
  const baseline = flags.baseline === false ? false : undefined;
  return {
    jobs,
    check,
    baseline,
    attempts,
    protect,
    model,
    maxCost,
    maxTokens,
    maxMemory,
    idleTimeoutMs: idleTimeout,
    onLimit,
  };
}
