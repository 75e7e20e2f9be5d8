import { SessionWatcher } from "../../api/watcher.ts";
import { byUrgency } from "../../base/model/attention.ts";
import { toHarnessError } from "../../base/model/error.ts";
import type { Notice } from "../../base/model/event.ts";
import type { Harness } from "../../base/model/harness.ts";
import { isRunning, type Session } from "../../base/model/session.ts";
import { hintsOnScreen } from "./hints.ts";
import { SelectedSession } from "./selection.ts";

// Long enough that holding an arrow key runs no git for the sessions that it passes.
const SETTLE_MS = 80;
const OUTPUT_LINES = 8;

export interface Message {
  text: string;
  tone: "good" | "warning" | "error";
}

/** The sentence that reports an action, and perhaps a session to select. */
interface Outcome {
  text: string;
  select?: string | undefined;
}

export type Question =
  | { kind: "text"; label: string; text: string; submit(text: string): void }
  | { kind: "choice"; label: string; choices: Record<string, { label: string; choose(): void }> };

/** What the dashboard needs of the terminal. */
export interface Screen {
  draw(): void;
  ring(): void;
  /** Gives the terminal to another program for as long as `work` takes. */
  handOver(work: () => Promise<void>): Promise<void>;
  /** Lets Ctrl-C and Enter reach the hooks and commands that `work` runs. */
  share<T>(work: () => Promise<T>): Promise<T>;
  quit(): void;
}

/** All that the dashboard knows. */
export class Dashboard {
  readonly watcher: SessionWatcher;
  selection: SelectedSession | null = null;
  /** Of the selected session in `sessions`. */
  index = 0;
  pane: "diff" | "activity" = "diff";
  question: Question | null = null;
  messages: Message[] = [];
  /** The action in progress, in words. */
  busy: string | null = null;
  /** The last lines that the action's hooks or check printed. */
  output: string[] = [];
  /** Texts whose action failed, by what they were typed for. */
  private readonly unsent = new Map<string, string>();
  private doing = "";
  private settling: NodeJS.Timeout | undefined;
  private action: Promise<void> = Promise.resolve();

  constructor(
    readonly harness: Harness,
    readonly screen: Screen,
  ) {
    this.watcher = new SessionWatcher(harness, {
      focus: () => this.selection?.id ?? null,
      changed: () => this.followList(),
      inspected: async (id) => (id === this.selection?.id ? this.load() : undefined),
      needsInput: screen.ring,
    });
  }

  get sessions(): Session[] {
    return byUrgency(this.watcher.sessions ?? []);
  }

  get selected(): Session | undefined {
    return this.sessions[this.index];
  }

  select(index: number): void {
    this.index = Math.max(0, Math.min(index, this.sessions.length - 1));
    const id = this.selected?.id;
    if (id === this.selection?.id) return;
    this.selection = id === undefined ? null : new SelectedSession(this.harness, id);
    clearTimeout(this.settling);
    this.settling = setTimeout(() => this.load(), SETTLE_MS);
  }

  async load(): Promise<void> {
    await Promise.all([this.selection?.loadDiff(), this.loadActivity()]);
    this.screen.draw();
  }

  warn(text: string, tone: Message["tone"] = "warning"): void {
    this.messages = [{ text, tone }];
  }

  /** Asks for a text and acts on it. If that fails, the next question with this `key` starts from the same text. */
  actOnText(key: string, label: string, doing: string, work: (text: string) => Promise<Outcome>): void {
    const submit = (text: string): void =>
      this.act(doing, () =>
        work(text).catch((error) => {
          this.unsent.set(key, text);
          throw error;
        }),
      );
    this.question = { kind: "text", label, text: this.unsent.get(key) ?? "", submit };
    this.unsent.delete(key);
  }

  /** Runs one action at a time. */
  act(doing: string, work: () => Promise<Outcome>): void {
    if (this.busy !== null) return;
    this.busy = doing;
    this.doing = doing;
    this.output = [];
    const perform = async (): Promise<void> => {
      let select: string | undefined;
      try {
        const outcome = await work();
        select = outcome.select;
        this.messages.unshift({ text: outcome.text, tone: "good" });
      } catch (error) {
        const { message, advice } = toHarnessError(error);
        const unsaid = this.output.filter((line) => !message.includes(line));
        this.messages.unshift({
          text: [...unsaid, message, ...hintsOnScreen(advice, this.selected)].join("\n"),
          tone: "error",
        });
      }
      await this.watcher.refresh();
      const index = this.sessions.findIndex(({ id }) => id === select);
      if (index !== -1) this.select(index);
      this.busy = null;
      this.screen.draw();
    };
    this.action = perform();
  }

  notify({ level, message, hints = [], advice = hints }: Notice): void {
    if (level === "progress" || level === "info") this.busy &&= level === "progress" ? message : this.doing;
    if (level === "output") this.output = [...this.output, ...message.split("\n")].slice(-OUTPUT_LINES);
    else if (level !== "progress")
      this.messages.push({
        text: [message, ...hintsOnScreen(advice, this.selected)].join("\n"),
        tone: level === "info" ? "good" : "warning",
      });
    this.screen.draw();
  }

  /** Waits for the action in progress, which must not be cut short by leaving. */
  async stop(): Promise<void> {
    await this.action;
    this.watcher.stop();
    clearTimeout(this.settling);
  }

  private async loadActivity(): Promise<void> {
    if (this.pane === "activity") await this.selection?.loadEvents();
  }

  private followList(): void {
    const index = this.sessions.findIndex(({ id }) => id === this.selection?.id);
    // It opens on the first session that is still of interest.
    const isOpen = ({ state }: Session): boolean => state !== "integrated" && state !== "no-changes";
    this.select(index !== -1 ? index : this.selection ? this.index : this.sessions.findIndex(isOpen));
    this.screen.draw();
    if (this.selected && isRunning(this.selected)) void this.loadActivity().then(this.screen.draw);
  }
}
