// biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the point
const TERMINAL_CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Shows control and bidirectional characters as escapes, so that a terminal cannot act on them. */
export function printable(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(TERMINAL_CONTROLS, (character) => {
    const code = character.charCodeAt(0);
    return code > 0xff ? `\\u${code.toString(16)}` : `\\x${code.toString(16).padStart(2, "0")}`;
  });
}

export function printableLine(text: string): string {
  return printable(text).replace(/[\n\t]/g, (character) => (character === "\n" ? "\\n" : "\\t"));
}

/** The first line that has words in it, cut to a length fit for a title. */
export function headline(text: string, limit = 72): string {
  const characters = [...(text.trim().split(/\r?\n/, 1)[0] ?? "").slice(0, limit * 4)];
  return characters.length > limit ? `${characters.slice(0, limit - 1).join("")}…` : characters.join("");
}

/** A task from a to-do list starts with its Markdown heading. */
export function withoutHeadingMarks(task: string): string {
  return task.replace(/^#{1,6}[ \t]+/, "");
}

/** Quotes a word of a command that is shown for the user to type. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function listOf(items: string[], limit = 10): string {
  const shown = items.slice(0, limit).join(", ");
  return items.length > limit ? `${shown} and ${items.length - limit} more` : shown;
}

export function shortId(objectId: string): string {
  return objectId.slice(0, 10);
}

export function bytesInWords(bytes: number): string {
  return bytes < 1e9 ? `${Math.round(bytes / 1e6)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}

/** Eight hex digits that differ for different texts, as a rule. `node:crypto` would add to the start-up of a command. */
export function checksumOf(text: string): string {
  const sum = [...text].reduce((total, letter) => Math.imul(total ^ letter.charCodeAt(0), 16_777_619), 2_166_136_261);
  return (sum >>> 0).toString(16).padStart(8, "0");
}

/** Whether the whole text fits a pattern in which `*` stands for anything, and nothing else is special. */
export function matchesWildcard(pattern: string, text: string): boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return text === pattern;
  if (!text.startsWith(first)) return false;
  // Not a regular expression, which an agent's long command could keep busy.
  let position = first.length;
  for (const part of middle) {
    const found = text.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return text.slice(position).endsWith(last);
}
