/** In a prompt, it ends the task itself. */
export const CONTEXT_HEADING = "# Context from";

/** Some lines of a list. */
export interface ListPart {
  /** The file and the first line, as in "TODO.md, line 3". */
  origin: string;
  /** Counted from 1. */
  line: number;
  lastLine: number;
  title: string;
}

export interface PlannedTask extends ListPart {
  name: string;
  /** The task, and then its context. */
  prompt: string;
  /** The names of the tasks and sessions on whose work it starts. */
  follows: string[];
}

export interface PassedOver extends ListPart {
  why: string;
  /** False for a comment, or for text that goes with no open task. */
  isItem: boolean;
}

/** What handing in a list would do. Each line with words in it is in a task, in the context, or passed over. */
export interface TaskPlan {
  tasks: PlannedTask[];
  passedOver: PassedOver[];
  /** `tasks` counts those that are given it. */
  context: (ListPart & { tasks: number })[];
  /** The lines that could be read in another way. */
  warnings: string[];
}

export interface ListOptions {
  /** The list itself. The path is then only its label. */
  text?: string;
  /** Also run the tasks that have landed, or are under way. */
  again?: boolean;
}
