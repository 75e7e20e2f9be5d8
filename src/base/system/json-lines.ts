import { appendFileSync, closeSync, fstatSync, openSync, readSync } from "node:fs";

export function appendJsonLine(file: string, value: unknown): void {
  const fd = openSync(file, "a+");
  try {
    const last = Buffer.from("\n");
    readSync(fd, last, 0, 1, Math.max(0, fstatSync(fd).size - 1));
    // A line torn by a crash must not swallow this one.
    const separator = last.toString() === "\n" ? "" : "\n";
    appendFileSync(fd, `${separator}${JSON.stringify(value)}\n`);
  } finally {
    closeSync(fd);
  }
}

/** Undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
