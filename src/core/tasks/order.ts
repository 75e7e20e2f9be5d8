import { basename } from "node:path";
import { headline } from "../../base/model/text.ts";
import { fault, type Item, nameFrom, type Reference, wordsOf } from "./item.ts";

/** The first of `name`, `name-2`, `name-3` that is not taken. It is then taken too. */
export function claimName(name: string, taken: Set<string>): string {
  let free = name;
  for (let number = 2; taken.has(free); number++) free = `${name}-${number}`;
  taken.add(free);
  return free;
}

function requireDistinctNames(tasks: Item[]): void {
  const named = new Map<string, Item>();
  for (const task of tasks.filter(({ isNamed }) => isNamed)) {
    const namesake = named.get(task.name);
    if (namesake)
      throw fault(
        task.origin,
        `"${headline(task.name, 100)}" also names the task at ${namesake.origin}`,
        "Rename one.",
      );
    named.set(task.name, task);
  }
  const taken = new Set(named.keys());
  for (const task of tasks) if (!task.isNamed) task.name = claimName(task.name, taken);
}

const spelling = (text: string): string => wordsOf(text).join("-");

/** Gives a function that finds the items which a name may mean. The first way of matching that finds any counts. */
function finderAmong(items: Item[]): (name: string, from: Item) => Item[] {
  const known = items.map((item) => ({ item, name: spelling(item.name), title: spelling(item.title) }));
  return (given, from) => {
    const [name, short] = [spelling(given), nameFrom(given)];
    const ways: ((other: (typeof known)[number]) => boolean)[] = [
      (other) => other.item.name === given.normalize(),
      (other) => other.name === name || other.title === name,
      (other) => basename(other.item.file, ".md") === basename(given, ".md") && other.item.file !== from.file,
      (other) => other.name === short || other.title.startsWith(`${name}-`),
      // Backlog.md leaves `task-7` among the dependencies when the project's prefix becomes `back`.
      (other) =>
        other.item.file !== from.file && /^task-[\d-]+$/.test(name) && other.name.replace(/^[a-z]+/, "task") === name,
      // "T012 for the model"
      (other) => /^t-?\d/.test(other.name) && name.startsWith(`${other.name}-`),
    ];
    const others = known.filter(({ item }) => item !== from);
    const found = ways.map((way) => others.filter(way)).find(({ length }) => length > 0) ?? [];
    const open = found.filter(({ item }) => item.closed === null);
    return (open.length > 0 ? open : found).map(({ item }) => item);
  };
}

/** Moves each reference to an item of the list from `after` to `follows`. */
function resolve(task: Item, reference: Reference, items: Item[], find: ReturnType<typeof finderAmong>): Reference[] {
  const { name, origin } = reference;
  const ends = /^(T\d+) ?(?:[-–]|to|through) ?(T\d+)$/.exec(name)?.slice(1) ?? [];
  const [first = -1, last = -1] = ends.map((end) => items.findIndex((item) => item.name === end));
  const isRange = first >= 0 && last >= first;
  const names = name.split(/\s*(?:[,;&]\s*(?:and )?| and )\s*/).filter(Boolean);
  const found = isRange ? items.slice(first, last + 1) : find(name, task);
  if (names.length > 1 && !found.some(({ title }) => spelling(title).startsWith(spelling(name))))
    return names.flatMap((one) => resolve(task, { ...reference, name: one }, items, find));
  if (found.length > 1 && !isRange) {
    const which = found.slice(0, 2).map((item) => item.origin);
    throw fault(
      origin,
      `"${headline(name, 100)}" could be the task at ${which.join(" or at ")}`,
      "Give more of its title.",
    );
  }
  task.follows.push(...found.filter((item) => item !== task));
  return found.length > 0 ? [] : [{ ...reference, isLoose: reference.isLoose || name.includes(" ") }];
}

/** Refuses a circle. A task that comes after an item which is neither open nor done cannot start, and is closed too. */
function settle(task: Item, path: Item[], settled: Set<Item>): void {
  if (task.closed || settled.has(task)) return;
  if (path.includes(task)) {
    const circle = [...path.slice(path.indexOf(task)), task].map(({ name }) => name).join(" after ");
    throw fault(task.origin, `the tasks wait in a circle: ${headline(circle, 300)}`, "Remove one `after`.");
  }
  const longer = [...path, task];
  for (const other of task.follows) settle(other, longer, settled);
  settled.add(task);
  const missing = task.follows.find(({ closed }) => closed?.isDone === false);
  if (missing) task.closed = { why: `it comes after ${missing.name}, which is neither open nor done`, isDone: false };
  task.follows = [...new Set(task.follows)].filter(({ closed }) => closed === null);
}

/** Gives each task a name of its own, and finds the tasks that it follows. */
export function putInOrder(items: Item[]): void {
  const tasks = items.filter(({ closed }) => closed === null);
  requireDistinctNames(tasks);
  const find = finderAmong(items);
  for (const task of tasks) task.after = task.after.flatMap((reference) => resolve(task, reference, items, find));
  const settled = new Set<Item>();
  for (const task of tasks) settle(task, [], settled);
}
