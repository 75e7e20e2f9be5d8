import { isAbsolute, resolve } from "node:path";
import { isWithin } from "../../base/model/path.ts";
import type { Adapter } from "./adapter.ts";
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

/** A provider from config: any program that takes the prompt as an argument, or else on its standard input. */
export function configuredProvider(name: string, [program = "", ...words]: string[]): Adapter {
  return {
    name,
    title: name,
    program,
    install: null,
    restrictsTools: false,
    enforces: [],
    async prepare({ prompt, interactive, base, env }) {
      const takesInput = !interactive && !words.some((word) => word.includes(PLACEHOLDER));
      return {
        // A script of the project's is the base's copy, which the agent cannot have edited.
        argv: [
          program.includes("/") ? resolve(base, program) : program,
          ...(prompt === null ? withoutPrompt(words) : withPrompt(words, prompt)),
        ],
        env: {},
        input: takesInput ? prompt : null,
        needs: {
          shared: [],
          throwaway: [],
          protectedFiles: [],
          protectedFolders: [],
          readable: words.filter((word) => isWithin(base, word) && isAbsolute(word) && word !== base),
          variables: MODEL_KEYS,
          hosts: hostsOf(
            ...variablesMatching(env, MODEL_ADDRESS).map((name) => env[name]?.replace(/^(?!\w+:\/\/)/, "http://")),
          ),
        },
      };
    },
    protocol: null,
  };
}
