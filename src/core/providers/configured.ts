import { isAbsolute, resolve } from "node:path";
import type { Config } from "../../base/model/config.ts";
import type { SandboxNeeds } from "../../base/model/launch.ts";
import { isWithin } from "../../base/model/path.ts";
import { acpProvider } from "./acp/adapter.ts";
import type { Adapter, AgentRun } from "./adapter.ts";
import { hostsOf, variablesMatching } from "./injection.ts";

const PLACEHOLDER = "{prompt}";

/** The sandbox drops every other secret. */
const MODEL_KEYS = ["ANTHROPIC_*", "OPENAI_*", "GEMINI_*", "OPENROUTER_*"];
const MODEL_ADDRESS = /^(ANTHROPIC|OPENAI|GEMINI|OPENROUTER|OLLAMA|LM_STUDIO|LLM)_(\w+_)?(URL|BASE|HOST)$/;

function withPrompt(words: string[], prompt: string): string[] {
  return words.map((word) => {
    const filled = word.replaceAll(PLACEHOLDER, () => prompt);
    // The space keeps a prompt from being read as an option.
    return word.startsWith(PLACEHOLDER) && filled.startsWith("-") ? ` ${filled}` : filled;
  });
}

/** Leaves out each word that would hold the prompt, and the option that introduces it. */
function withoutPrompt(words: string[]): string[] {
  const introduces = (word: string, next?: string) => /^-[^=]*$/.test(word) && next === PLACEHOLDER;
  return words.filter((word, index) => !word.includes(PLACEHOLDER) && !introduces(word, words[index + 1]));
}

function needsOf({ base, env }: AgentRun, words: string[]): Partial<SandboxNeeds> {
  const addresses = variablesMatching(env, MODEL_ADDRESS).map((name) => env[name]?.replace(/^(?!\w+:\/\/)/, "http://"));
  return {
    readable: words.filter((word) => isWithin(base, word) && isAbsolute(word) && word !== base),
    variables: MODEL_KEYS,
    hosts: hostsOf(...addresses),
  };
}

/** A provider from config. With `command` it is any program that takes the prompt as an argument, or else on its standard input. */
export function configuredProvider(name: string, { command, acp }: Config["providers"][string]): Adapter {
  const [program = "", ...words] = acp ?? command ?? [];
  const known = { name, title: name, program, install: null, enforces: [] };
  if (acp) return acpProvider({ ...known, prepare: async (run) => ({ args: words, needs: needsOf(run, words) }) });
  return {
    ...known,
    restrictsTools: false,
    async prepare(run) {
      const { prompt, interactive, base } = run;
      const takesInput = !interactive && !words.some((word) => word.includes(PLACEHOLDER));
      return {
        // A script of the project's is the base's copy, which the agent cannot have edited.
        argv: [
          program.includes("/") ? resolve(base, program) : program,
          ...(prompt === null ? withoutPrompt(words) : withPrompt(words, prompt)),
        ],
        input: takesInput ? prompt : null,
        needs: needsOf(run, words),
      };
    },
    protocol: null,
  };
}
