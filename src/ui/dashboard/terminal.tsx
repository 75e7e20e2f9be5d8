import { setImmediate as nextTurn } from "node:timers/promises";
import { type Instance, render } from "ink";
import type { ReactElement } from "react";
import { honourControlKeys } from "../../api/terminal-modes.ts";
import type { Harness } from "../../base/model/harness.ts";
import { printable } from "../../base/model/text.ts";
import { UNDO_KEY } from "./actions.ts";
import { composeFrame, type Frame } from "./frame.ts";
import { paste, press } from "./keys.ts";
import { Dashboard, type Screen } from "./state.ts";
import { View } from "./view.tsx";

const CLEAR = "\x1b[2J\x1b[H";
// The alternate screen, and brackets round pasted text.
const ENTER = `\x1b[?1049h\x1b[?2004h${CLEAR}`;
const LEAVE = "\x1b[?2004l\x1b[?1049l";
const SIGNALS = ["SIGTERM", "SIGHUP", "SIGINT"] as const;

/** Holds the terminal while the dashboard is up, and gives it back as it was. */
export class TerminalScreen implements Screen {
  readonly dashboard: Dashboard;
  private ink: Instance | null = null;
  private frame: Frame = { lines: [], page: 1 };
  private drawn = "";
  private leaving = false;
  private drawing: NodeJS.Immediate | undefined;
  private finish: (error?: unknown) => void = () => {};

  constructor(harness: Harness) {
    this.dashboard = new Dashboard(harness, this);
  }

  async run(): Promise<void> {
    const finished = new Promise<unknown>((resolve) => {
      this.finish = resolve;
    });
    for (const signal of SIGNALS) process.on(signal, this.quit);
    process.on("exit", this.close);
    process.stdout.on("resize", this.resized);
    this.open();
    this.dashboard.watcher.start().catch(this.finish);
    const error = await finished;
    this.leaving = true;
    this.close();
    for (const signal of SIGNALS) process.off(signal, this.quit);
    process.off("exit", this.close);
    process.stdout.off("resize", this.resized);
    const { busy, messages } = this.dashboard;
    if (busy !== null) process.stderr.write(`${printable(busy)}…\n`);
    await this.dashboard.stop();
    if (busy !== null)
      process.stderr.write(`${printable(messages[0]?.text.replace(UNDO_KEY, "Take it back: gz-ia undo") ?? "")}\n`);
    if (error) throw error;
  }

  readonly quit = (): void => this.finish();

  readonly ring = (): void => void process.stdout.write("\x07");

  /** Draws once however many changes come together, and not at all when the picture is the same. */
  readonly draw = (): void => {
    this.drawing ??= setImmediate(() => {
      this.drawing = undefined;
      if (!this.ink) return;
      const view = this.view();
      const picture = JSON.stringify(this.frame.lines);
      if (picture !== this.drawn) this.ink.rerender(view);
      this.drawn = picture;
    });
  };

  async handOver(work: () => Promise<void>): Promise<void> {
    if (!this.ink) return;
    this.close();
    try {
      // Node goes on reading the terminal after ink lets go of it, and would take the other program's keys.
      await nextTurn();
      process.stdin.pause();
      await work();
    } finally {
      if (!this.leaving) this.open();
    }
  }

  async share<T>(work: () => Promise<T>): Promise<T> {
    // In raw mode a hook that asks a question would take every key, and see no end of line and no Ctrl-C.
    honourControlKeys(true);
    // Of two readers of one terminal either may get a key, so ink stops reading.
    const readers = process.stdin.listeners("readable") as (() => void)[];
    for (const reader of readers) process.stdin.off("readable", reader);
    try {
      await nextTurn();
      process.stdin.pause();
      return await work();
    } finally {
      if (this.ink) {
        honourControlKeys(false);
        for (const reader of readers) process.stdin.on("readable", reader);
      }
    }
  }

  private view(): ReactElement {
    const { columns, rows } = process.stdout;
    // ink ends its output with a line break, which takes the last row.
    this.frame = composeFrame(this.dashboard, columns || 80, (rows || 24) - 1);
    const onKeys = (keys: string[]): void => {
      for (const key of keys) press(this.dashboard, key, this.frame.page);
      this.draw();
    };
    const onPaste = (text: string): void => {
      paste(this.dashboard, text);
      this.draw();
    };
    return <View lines={this.frame.lines} colors={!process.env.NO_COLOR} onKeys={onKeys} onPaste={onPaste} />;
  }

  private open(): void {
    process.stdout.write(ENTER);
    this.drawn = "";
    this.ink = render(this.view(), { stdout: heightless(process.stdout), exitOnCtrlC: false, patchConsole: false });
    this.ink.waitUntilExit().catch(this.finish);
  }

  private readonly close = (): void => {
    if (!this.ink) return;
    this.ink.unmount();
    this.ink = null;
    process.stdout.write(LEAVE);
  };

  private readonly resized = (): void => {
    if (this.ink) process.stdout.write(CLEAR);
    this.draw();
  };
}

/** When its last frame is taller than the window, as after a resize, ink erases the user's scrollback. */
function heightless(stdout: NodeJS.WriteStream): NodeJS.WriteStream {
  return new Proxy(stdout, { get: (stream, key) => (key === "rows" ? Infinity : Reflect.get(stream, key)) });
}
