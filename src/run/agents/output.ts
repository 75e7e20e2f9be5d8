import { createInterface } from "node:readline";
import type { ClientJson } from "../../core/providers/adapter.ts";
import type { OutputReader } from "../../runners/pipes.ts";
import type { Transcript } from "./transcript.ts";

const TAIL_LENGTH = 4000;

/** Reads a headless client's JSON lines. The log gets the readable progress, and whatever else the client prints. */
export function readClientOutput(
  transcript: Transcript,
  onLine: (line: ClientJson) => void,
  onErrorLine: (line: string) => void,
): OutputReader {
  return ({ stdout, stderr }, log) => {
    transcript.logTo(log);
    stderr.setEncoding("utf8").on("data", (text: string) => transcript.printedError(text));
    createInterface({ input: stderr }).on("line", onErrorLine);
    createInterface({ input: stdout }).on("line", (line) => {
      try {
        onLine(JSON.parse(line));
      } catch {
        transcript.printedError(`${line}\n`);
      }
    });
    return () => transcript.logFinalMessage();
  };
}

/** A plain program's final message is the end of what it printed. */
export function readPlainOutput(transcript: Transcript): OutputReader {
  return ({ stdout, stderr }, log) => {
    let tail = "";
    for (const stream of [stdout, stderr]) {
      stream.setEncoding("utf8").on("data", (text: string) => {
        log(text);
        transcript.noteOutput(text);
      });
    }
    stdout.on("data", (text: string) => {
      tail = (tail + text).slice(-TAIL_LENGTH);
    });
    return () => transcript.said(tail);
  };
}
