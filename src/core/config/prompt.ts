import { createReadStream } from "node:fs";
import { errnoOf, HarnessError } from "../../base/model/error.ts";
import { decodeText } from "./text-file.ts";

/** A prompt travels as one process argument, which Linux limits to 128 KiB. */
const PROMPT_LIMIT_BYTES = 100_000;

const READ_FAILURES: Record<string, string> = {
  ENOENT: "does not exist",
  ENOTDIR: "does not exist",
  EISDIR: "is a folder",
  EACCES: "is not readable",
};

function tooLong(): HarnessError {
  return new HarnessError("usage", "The prompt is longer than the limit of 100 kB.", [
    "Put the long part in a file, and name that file in the prompt.",
  ]);
}

export function checkPrompt(text: string): string {
  if (Buffer.byteLength(text) > PROMPT_LIMIT_BYTES) throw tooLong();
  if (text.trim() === "") {
    throw new HarnessError("usage", "The prompt is empty.", ['Say what the agent should do: -i "<task>"']);
  }
  if (text.includes("\0")) {
    throw new HarnessError("usage", "The prompt holds a NUL character, which no program can be given.", [
      "Remove it, then try again.",
    ]);
  }
  return text;
}

/** Reads a prompt from a path or a stream, and stops reading at the limit. */
export async function readPrompt(source: string | AsyncIterable<Uint8Array>): Promise<string> {
  const origin = typeof source === "string" ? `The prompt file ${source}` : "The prompt";
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of typeof source === "string" ? createReadStream(source) : source) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > PROMPT_LIMIT_BYTES) throw tooLong();
    }
  } catch (error) {
    const failure = READ_FAILURES[errnoOf(error) ?? ""];
    if (!failure) throw error;
    throw new HarnessError("usage", `${origin} ${failure}.`, ["Give --prompt-file a text file, or - for stdin."]);
  }
  return checkPrompt(
    decodeText(Buffer.concat(chunks), origin, "usage")
      .replace(/^\s*\n/, "")
      .trimEnd(),
  );
}
