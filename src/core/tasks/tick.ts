import { toHarnessError } from "../../base/model/error.ts";
import type { HandedIn } from "../store/lists.ts";
import { isBacklogTask } from "./folder.ts";
import type { Item } from "./item.ts";
import { listInFile, markdownFrom } from "./read.ts";
import { recognise } from "./recognise.ts";

const OPEN_BOX = /^([^\p{L}[]*)\[[ \u00a0]*\]/u;
const STRUCK_OUT = /\]\s*[*_]*~~/;

/** The file with the task of this session ticked, and every other byte as it was. Null if it has no such open box. */
export function withTick(file: string, bytes: Buffer, entries: HandedIn[], session: string): Buffer | null {
  let content: string;
  let items: Item[];
  try {
    content = markdownFrom(file, bytes);
    // A file of a folder is one task, whose boxes are its steps.
    if (entries.some(({ list, file: own }) => list !== own) && !isBacklogTask(content)) return null;
    items = listInFile(file, content).items;
  } catch (error) {
    if (toHarnessError(error).code === "usage") return null;
    throw error;
  }
  const [item] = [...recognise(items, entries)].find(([, own]) => own.some((entry) => entry.session === session)) ?? [];
  if (item === undefined || item.closed) return null;
  const text = bytes.toString();
  if (isBacklogTask(content)) return Buffer.from(text.replace(/^status:.*/m, "status: Done"));
  const lines = text.split(/(?<=\n|\r(?!\n))/);
  if (!OPEN_BOX.test(lines[item.line - 1] ?? "")) return null;
  const ticked = lines.map((line, index) =>
    index + 1 >= item.line && index < item.lastLine && !STRUCK_OUT.test(line) ? line.replace(OPEN_BOX, "$1[x]") : line,
  );
  return Buffer.from(ticked.join(""));
}
