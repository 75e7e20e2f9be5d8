import { stripVTControlCharacters } from "node:util";
import { printable } from "./text.ts";

const LINE_LIMIT = 400;
const FAULT_LINES = 120;
const LAST_LINES = 60;
const LINES_BEFORE_FAULT = 2;
const LINES_AFTER_FAULT = 8;
const FAULT = /\b(fail(ed|ures?|ing|s)?|\w*errors?|\w*exception|panic(ked)?|assert\w*|traceback|not ok)\b|[✗✖×✕]/i;
/** A passing test may well have "error" in its name. */
const SUCCESS = /^\s*([✓✔√]|ok\b|PASS)|(\.\.\. ok|PASSED)\b/;
const LENGTH_LIMIT = 16_000;

/** Keeps the part of a check's output that matters, however long it is: the first faults, and the end. */
export class OutputDigest {
  private count = 0;
  private keepsUntil = 0;
  private readonly faults = new Map<number, string>();
  private readonly last = new Map<number, string>();

  add(raw: string): void {
    const line = printable(stripVTControlCharacters(raw.slice(0, LINE_LIMIT * 4))).slice(0, LINE_LIMIT);
    const number = ++this.count;
    this.last.set(number, line);
    this.last.delete(number - LAST_LINES);
    if (this.faults.size >= FAULT_LINES) return;
    if (FAULT.test(line) && !SUCCESS.test(line)) this.keepsUntil = number + LINES_AFTER_FAULT;
    if (number > this.keepsUntil) return;
    for (let kept = Math.max(1, number - LINES_BEFORE_FAULT); kept <= number; kept++)
      this.faults.set(kept, this.last.get(kept) ?? "");
  }

  text(): string {
    let previous = 0;
    const lines = [...new Map([...this.faults, ...this.last])]
      .sort(([one], [other]) => one - other)
      .flatMap(([number, line]) => {
        const skipped = number - previous - 1;
        previous = number;
        return skipped > 0 ? [`[${skipped} more lines]`, line] : [line];
      });
    const text = lines.join("\n");
    if (text.length <= LENGTH_LIMIT) return text;
    return `${text.slice(0, LENGTH_LIMIT / 2)}\n[...]\n${text.slice(-LENGTH_LIMIT / 2)}`;
  }
}
