// The rule for what is a task in one Markdown file. docs/task-lists.md states it.

import { TASK_LIMIT } from "../../base/model/rules.ts";
import { CONTEXT_HEADING, type ListPart } from "../../base/model/task-list.ts";
import { headline, listOf } from "../../base/model/text.ts";
import { at, type Closed, fault, type Item, type List, nameFrom, tooMany } from "./item.ts";
import { type Block, BULLET, LABEL_DEPTH, outlineOf } from "./outline.ts";
import * as words from "./wording.ts";

/** For each task, well within the limit of a prompt. */
const CONTEXT_BYTES = 30_000;
const OPEN_BOX = /^[\s>]*(?:[-*+]|\d+[.)])\s+\[ ?\]\s/;

/** Text for the tasks that stand under the same heading. */
interface Note {
  part: ListPart;
  text: string;
  /** Its author may have meant it as a task. */
  isDoubtful: boolean;
  isTooLong?: boolean;
  tasks: Item[];
}

/** A section or an item that holds tasks. */
interface Group {
  title: string;
  notes: Note[];
  closed: Closed | null;
}

const holdsBox = (block: Block): boolean =>
  (block.kind === "item" && words.hasBox(block.title)) || block.parts.some(holdsBox);
const holds = (block: Block, test: (part: Block) => boolean): boolean =>
  block.parts.some((part) => test(part) || holds(part, test));

class Reader {
  readonly #file: string;
  readonly #lines: string[];
  readonly #root: Block;
  readonly #isChecklist: boolean;
  readonly #marksParallel: boolean;
  readonly #list: List = { items: [], passedOver: [], context: [], warnings: [] };
  readonly #notes: Note[] = [];
  readonly #groupsOf = new Map<Item, Group[]>();

  constructor(file: string, content: string) {
    this.#file = file;
    this.#lines = content.split("\n");
    this.#root = outlineOf(file, content);
    this.#isChecklist = holdsBox(this.#root);
    this.#marksParallel = holds(this.#root, ({ title }) => words.isParallel(title));
  }

  read(): List {
    this.#readGroup(this.#root, []);
    for (const [task, groups] of this.#groupsOf) task.prompt += this.#contextFor(task, groups);
    const list = this.#list;
    for (const { part, tasks, isTooLong } of this.#notes) {
      if (tasks.length > 0) list.context.push({ part, tasks });
      else this.#passOver(part, isTooLong ? "a task takes at most 30 kB of context" : "no open task stands under it");
    }
    const doubtful = this.#notes.filter(({ isDoubtful }) => isDoubtful).map(({ part }) => String(part.line));
    if (doubtful.length > 0)
      list.warnings.push(
        `${this.#file}: taken as notes, not as tasks: line ${listOf(doubtful)}. A task takes a box: - [ ]`,
      );
    return list;
  }

  /** Whether a section is one task, holds tasks, or is a note. */
  #roleOf(section: Block): "task" | "group" | "note" {
    const { title, depth, markup, parts } = section;
    if (words.hasBox(title) && depth < LABEL_DEPTH) return "task";
    if (holdsBox(section) || this.#isFilesTitle(section)) return "group";
    const holdsBoxedHeading = holds(section, (part) => words.hasBox(part.title));
    if (!this.#isChecklist && (holdsBoxedHeading || holds(section, (part) => part.markup === "##"))) return "group";
    if (words.namesNotes(title)) return "note";
    if (depth === LABEL_DEPTH) return this.#isChecklist ? "note" : "group";
    if (words.namesWork(title)) return "task";
    if (this.#isChecklist) return holdsBoxedHeading ? "group" : "note";
    const hasEntries = parts.some(({ kind }) => kind === "item" || kind === "section");
    if (words.namesGroup(title) || (words.phaseOf(title) !== null && hasEntries)) return "group";
    return markup === "##" || (markup.startsWith("#") && parts[0]?.kind === "text") ? "task" : "group";
  }

  /** The file's first section, if it is the only one with a single `#`. */
  #isFilesTitle(section: Block): boolean {
    if (section.depth !== 1) return false;
    const [first, ...others] = this.#root.parts.filter(({ kind }) => kind === "section");
    return section === first && !others.some(({ depth }) => depth === 1);
  }

  /** Gives the tasks in it, having put them in order among themselves. */
  #readGroup(block: Block, outer: Group[], closed = outer.at(-1)?.closed ?? null): Item[] {
    const group: Group = { title: block.title, notes: [], closed };
    const groups = [...outer, group];
    this.#noteHeading(block, group);
    const roles = new Map(block.parts.map((part) => [part, part.kind === "section" && this.#roleOf(part)]));
    // A list above sections that are tasks is the rules for them.
    const areItemsNotes =
      block.depth < 2 && [...roles].some(([part, role]) => role === "task" && !words.closedByHeading(part.title));
    const all: Item[] = [];
    const phases: { number: number; tasks: Item[] }[] = [];
    for (const [part, role] of roles) {
      let tasks: Item[] = [];
      if (part.kind === "hidden") this.#passOver(this.#partOf(part), "it is a comment or front matter");
      else if (part.kind === "item") tasks = this.#readItem(part, groups, areItemsNotes);
      else if (role) tasks = this.#readSection(part, role, groups);
      else this.#note(part, words.namesNotes(block.title) ? (outer.at(-1) ?? group) : group);
      const number = holdsBox(part) || part.kind === "section" ? words.phaseOf(part.title) : null;
      if (number !== null && tasks.length > 0) phases.push({ number, tasks });
      all.push(...tasks);
    }
    phases.sort((one, other) => one.number - other.number);
    for (const [index, { tasks }] of phases.entries()) {
      for (const task of tasks) task.follows.push(...(phases[index - 1]?.tasks ?? []));
      if (this.#marksParallel) orderByMarks(tasks);
    }
    return all;
  }

  #readSection(section: Block, role: "task" | "group" | "note", groups: Group[]): Item[] {
    const group = groups.at(-1) as Group;
    const closed = group.closed ?? words.closedByHeading(section.title);
    const isHeadingOnly = words.closedBy(section.title) === null && closed !== null && section.parts.length > 0;
    if (role === "group" || (isHeadingOnly && group.closed === null)) return this.#readGroup(section, groups, closed);
    if (role === "task" || closed) return this.#addItem(section, groups, closed);
    // A label such as `Rules:` covers one list, and what comes after a blank line is outside it.
    const gap = section.parts.findIndex((part, index) => index > 0 && this.#lines[part.start - 1]?.trim() === "");
    const rest = section.depth === LABEL_DEPTH && gap > 0 ? section.parts.slice(gap) : [];
    const isDoubtful = !words.namesNotes(section.title);
    this.#note({ ...section, end: rest[0]?.start ?? section.end }, group, isDoubtful);
    return this.#readGroup({ ...section, kind: "text", title: "", parts: rest }, groups);
  }

  #readItem(item: Block, groups: Group[], isNote: boolean): Item[] {
    const group = groups.at(-1) as Group;
    const closed = group.closed ?? words.closedBy(item.title);
    const isOpenBox = (part: Block): boolean => words.hasBox(part.title) && words.closedBy(part.title) === null;
    // A ticked item may still have an open box under it. A cancelled one takes all of its parts with it.
    if (closed && !(closed.isDone && group.closed === null && holds(item, isOpenBox)))
      return this.#addItem(item, groups, closed);
    if (isOpenBox(item) || !(this.#isChecklist || isNote)) return this.#addItem(item, groups, null);
    if (holdsBox(item))
      return this.#readGroup(item, groups, words.hasBox(item.title) ? null : words.closedByHeading(item.title));
    this.#note(item, group, !words.namesNotes(group.title));
    return [];
  }

  #addItem(block: Block, groups: Group[], closed: Closed | null): Item[] {
    const isSection = block.kind === "section";
    const dropped = closed ? [] : droppedSteps(block);
    for (const step of dropped) this.#passOver(this.#partOf(step), words.closedBy(step.title)?.why ?? "", true);
    const text = this.#textOf(block, dropped);
    const part = this.#partOf(block);
    if (part.title === "" && !closed && isSection)
      throw fault(part.origin, "the heading is empty", "Write the task's name after ##.");
    if (words.withoutBox(text) === "" && !closed)
      throw fault(part.origin, "the list item is empty", "Write the task, or remove the item.");
    const isNamed = block.markup === "##" && part.title.length <= 100;
    const own = isSection ? block.title : text.split(/\n\s*(?:[-*+]|\d+[.)])\s|\n\n/, 1)[0];
    const item: Item = {
      ...part,
      file: this.#file,
      name: isNamed ? part.title.normalize() : (words.idOf(block.title) ?? nameFrom(part.title)),
      isNamed,
      wording: words.wordingOf(this.#textOf(block)),
      place: groups.map(({ title }) => words.wordingOf(title)).join(" > "),
      closed,
      prompt: isSection ? text : words.withoutBox(text),
      settings: {},
      follows: [],
      after: words.namesAfter(own ?? "").map((name) => ({ name, origin: part.origin, isLoose: false })),
    };
    this.#list.items.push(item);
    if (closed) return [];
    if (this.#groupsOf.set(item, groups).size > TASK_LIMIT) throw tooMany(part.origin);
    return [item];
  }

  /** An item that holds tasks is shown to them as a heading, with the lines that are its own. */
  #noteHeading(block: Block, group: Group): void {
    if (block.kind === "section" && block.depth > 0) {
      const saysNothing = block.depth <= 2 && words.namesGroup(block.title) && block.markup !== "##";
      const text = saysNothing ? "" : `${"#".repeat(Math.min(block.depth, 6))} ${block.title}`;
      this.#note({ ...block, end: block.bodyStart }, group, false, text);
    } else if (block.kind === "item") this.#note(block, group, false, `###### ${this.#textOf(block, block.parts)}`);
  }

  #note(block: Block, group: Group, mayBeTask = false, shownAs?: string): void {
    const lines = this.#lines.slice(block.start, block.end);
    const isProse = block.kind === "text" && !/^[`~]/.test(block.markup);
    const isDoubtful = !group.closed && (mayBeTask || (isProse && lines.some((line) => OPEN_BOX.test(line))));
    const note = { part: this.#partOf(block), text: (shownAs ?? lines.join("\n")).trimEnd(), isDoubtful, tasks: [] };
    group.notes.push(note);
    this.#notes.push(note);
  }

  #contextFor(task: Item, groups: Group[]): string {
    const notes = groups.flatMap((group) => group.notes).sort((one, other) => one.part.line - other.part.line);
    const texts: string[] = [];
    let room = CONTEXT_BYTES;
    for (const note of notes) {
      const size = Buffer.byteLength(note.text) + 2;
      note.isTooLong = size > room;
      if (note.isTooLong) continue;
      room -= size;
      note.tasks.push(task);
      if (note.text !== "") texts.push(note.text);
    }
    const heading = `${CONTEXT_HEADING} ${this.#file}. Do only the task above: its other tasks go to other agents`;
    return texts.length > 0 ? ["", heading, ...texts].join("\n\n") : "";
  }

  /** Without an item's bullet and indentation. */
  #textOf({ kind, start, end }: Block, except: Block[] = []): string {
    const lines = this.#lines
      .slice(start, end)
      .filter((_, index) => !except.some((part) => part.start <= start + index && start + index < part.end));
    if (kind !== "item") return lines.join("\n").trim();
    const [first = "", ...rest] = lines;
    const { length } = BULLET.exec(first)?.[0] ?? "";
    const indent = new RegExp(`^( {1,${length || 1}}|\\t)`);
    return [first.slice(length), ...rest.map((line) => line.replace(indent, ""))].join("\n").trim();
  }

  #partOf({ start, end, title }: Block): ListPart {
    const filled = this.#lines.slice(start, end).findLastIndex((line) => line.trim() !== "");
    return {
      origin: at(this.#file, start),
      line: start + 1,
      lastLine: start + 1 + Math.max(0, filled),
      title: headline(words.plainTitle(title || (this.#lines[start] ?? "")), 200),
    };
  }

  #passOver(part: ListPart, why: string, isItem = false): void {
    this.#list.passedOver.push({ ...part, why, isItem });
  }
}

/** The steps of a task that were called off. Its agent is not shown them. */
function droppedSteps({ parts }: Block): Block[] {
  return parts.flatMap((part) =>
    part.kind === "item" && words.closedBy(part.title)?.isDone === false ? [part] : droppedSteps(part),
  );
}

/** In spec-kit, a phase's tasks run in turn, but neighbours that are marked `[P]` run side by side. */
function orderByMarks(tasks: Item[]): void {
  let [before, beside]: [Item[], Item[]] = [[], []];
  for (const task of tasks) {
    if (!words.isParallel(task.title) || !beside.every(({ title }) => words.isParallel(title)))
      [before, beside] = [beside, []];
    // Those before it have the earlier phase's work already.
    if (before.length > 0) task.follows = [...before];
    beside.push(task);
  }
}

export const readDocument = (file: string, content: string): List => new Reader(file, content).read();
