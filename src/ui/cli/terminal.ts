import { once } from "node:events";
import { fstatSync, writeFileSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { type ErrorReport, hint, hintText } from "../../base/model/error.ts";
import type { Notice } from "../../base/model/event.ts";
import { painted, type Styles } from "../../base/model/table.ts";
import { printable, printableLine } from "../../base/model/text.ts";

const LISTED_FILES = 20;
const PROGRESS_DELAY_MS = 400;

export function hasColour(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb";
}

export function paint(style: Styles, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return hasColour(stream) ? painted(style, text) : text;
}

let progressTimer: NodeJS.Timeout | undefined;
let isProgressShown = false;
let progress = "";

export function clearProgress(): void {
  clearTimeout(progressTimer);
  progressTimer = undefined;
  if (isProgressShown) process.stderr.write("\r\x1b[K");
  isProgressShown = false;
}

function drawProgress(): void {
  clearProgress();
  isProgressShown = true;
  process.stderr.write(
    paint("dim", `${printableLine(progress)}…`.slice(0, process.stderr.columns - 1), process.stderr),
  );
}

/** Work that ends quickly is never shown. The wait is counted from its first message, however many follow. */
function showProgress(message: string): void {
  if (!process.stderr.isTTY || process.env.TERM === "dumb") return;
  progress = message;
  if (isProgressShown) drawProgress();
  else progressTimer ??= setTimeout(drawProgress, PROGRESS_DELAY_MS).unref();
}

/** Takes lines that are already safe for a terminal. */
export function print(...lines: string[]): void {
  clearProgress();
  if (lines.length > 0) process.stdout.write(`${lines.join("\n")}\n`);
}

export function tell(...lines: string[]): void {
  clearProgress();
  if (lines.length > 0) process.stderr.write(`${lines.join("\n")}\n`);
}

/** Names a command of ours that is worth typing next. */
export function suggest(purpose: string, ...words: string[]): void {
  tell(`  ${printableLine(hintText(hint(purpose, ["gz-ia", ...words])))}`);
}

/** `JSON.stringify` leaves the C1 and bidirectional controls as they are. */
export function toJson(value: unknown, indent?: number): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value, null, indent).replace(/[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, escaped);
}

export function printJson(value: unknown): void {
  print(toJson(value, 2));
}

/** Waits for a slow reader, and stops early when the reader has gone. */
export async function pour(
  chunks: AsyncIterable<Uint8Array | string> | Iterable<string>,
  into: NodeJS.WritableStream = process.stdout,
): Promise<void> {
  clearProgress();
  const isFile = into === process.stdout && fstatSync(process.stdout.fd).isFile();
  let isClosed = false;
  into.on("error", () => {
    isClosed = true;
  });
  for await (const chunk of chunks) {
    if (isClosed) return;
    // Node's own stream takes a short write to a file for a whole one, and a patch would be cut off unnoticed.
    if (isFile) writeFileSync(process.stdout.fd, chunk);
    else if (!into.write(chunk)) await once(into, "drain").catch(() => {});
  }
}

function hintLines(hints: string[] = []): string[] {
  return hints.map((hint) => `  ${printable(hint)}`);
}

export function showNotice({ level, message, hints }: Notice): void {
  if (level === "progress") showProgress(message);
  // Colour codes are dropped from a command's output, where showing them as text would only be noise.
  else if (level === "output") tell(printable(stripVTControlCharacters(message)));
  else if (level === "info") tell(paint("dim", printable(message), process.stderr), ...hintLines(hints));
  else tell(`${paint("yellow", "warning:", process.stderr)} ${printable(message)}`, ...hintLines(hints));
}

export function errorLines({ message, files = [], hints }: ErrorReport): string[] {
  const listed = files.slice(0, LISTED_FILES).map((file) => `    ${printableLine(file)}`);
  const more = files.length > LISTED_FILES ? [`    and ${files.length - LISTED_FILES} more`] : [];
  return [printable(message), ...listed, ...more, ...hintLines(hints)];
}

export function showError(error: ErrorReport): void {
  tell(`${paint("red", "error:", process.stderr)} ${errorLines(error).join("\n")}`);
}

export const canAsk = (): boolean => process.stdin.isTTY && process.stderr.isTTY;

/** Anything but a yes, Ctrl-C and the end of input included, is a no. */
export async function confirm(question: string): Promise<boolean> {
  const { createInterface } = await import("node:readline/promises");
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => prompt.once("close", () => resolve("")));
  const answer = await Promise.race([prompt.question(`${question} [y/N] `).catch(() => ""), closed]);
  prompt.close();
  return /^y(es)?$/i.test(answer.trim());
}
