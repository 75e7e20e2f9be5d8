import { emitKeypressEvents, type Interface, type Key } from "node:readline";
import { setImmediate as nextTurn } from "node:timers/promises";
import { openHarness } from "../../api/open-harness.ts";
import { honourControlKeys } from "../../api/terminal-modes.ts";
import type { Harness } from "../../base/model/harness.ts";
import { printable } from "../../base/model/text.ts";
import { UNDO_KEY } from "./actions.ts";
import { composeFrame } from "./frame.ts";
import { paste, press } from "./keys.ts";
import { withEscapeCodes } from "./line.ts";
import { Dashboard, type Screen } from "./state.ts";

// The alternate screen, brackets round pasted text, no cursor, and no wrapping of a line that is too long.
const ENTER = "\x1b[?1049h\x1b[?2004h\x1b[?25l\x1b[?7l";
const LEAVE = "\x1b[?7h\x1b[?25h\x1b[?2004l\x1b[?1049l";
const [PASTE_START, PASTE_END] = ["\x1b[200~", "\x1b[201~"];
const SIGNALS = ["SIGTERM", "SIGHUP", "SIGINT"] as const;

/** Runs the dashboard until the user leaves. */
export async function runDashboard(dir: string | undefined): Promise<void> {
  let screen: TerminalScreen | undefined;
  // Anything printed would scribble on the dashboard, so it shows the notices itself.
  const harness = await openHarness({ dir, onNotice: (notice) => screen?.dashboard.notify(notice) });
  screen = new TerminalScreen(harness);
  await screen.run();
}

/** Holds the terminal while the dashboard is up, and gives it back as it was. */
class TerminalScreen implements Screen {
  readonly dashboard: Dashboard;
  /** The rows on the screen. Null while the terminal is not ours. */
  private drawn: string[] | null = null;
  private page = 1;
  private isPasting = false;
  private isLeaving = false;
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
    process.stdout.on("resize", this.redraw);
    // By default Node waits half a second to tell Escape from the start of another key's code.
    emitKeypressEvents(process.stdin, { escapeCodeTimeout: 1 } as unknown as Interface);
    process.stdin.on("keypress", this.pressed).on("error", this.quit);
    this.open();
    this.dashboard.watcher.start().catch(this.finish);
    const error = await finished;
    this.isLeaving = true;
    this.close();
    for (const signal of SIGNALS) process.off(signal, this.quit);
    const { busy, messages } = this.dashboard;
    if (busy !== null) process.stderr.write(`${printable(busy)}…\n`);
    await this.dashboard.stop();
    if (busy !== null)
      process.stderr.write(`${printable(messages[0]?.text.replace(UNDO_KEY, "Take it back: gz-ia undo") ?? "")}\n`);
    if (error) throw error;
  }

  readonly quit = (): void => this.finish();

  readonly ring = (): void => void process.stdout.write("\x07");

  /** Draws once however many changes come together, and only the rows that differ. */
  readonly draw = (): void => {
    this.drawing ??= setImmediate(() => {
      const { drawn } = this;
      this.drawing = undefined;
      if (drawn === null) return;
      const { columns, rows } = process.stdout;
      // The last row stays empty, for the question of a hook.
      const { lines, page } = composeFrame(this.dashboard, columns || 80, (rows || 24) - 1);
      const now = [...lines.map(withEscapeCodes), ""];
      const changes = now.map((row, index) => (row === drawn[index] ? "" : `\x1b[${index + 1}H\x1b[K${row}`)).join("");
      if (changes !== "") process.stdout.write(`${changes}\x1b[${now.length}H`);
      [this.drawn, this.page] = [now, page];
    });
  };

  async handOver(work: () => Promise<void>): Promise<void> {
    if (this.drawn === null) return;
    this.close();
    try {
      // Node stops reading the terminal a moment after it is told to, and would take the other program's keys.
      await nextTurn();
      await work();
    } finally {
      if (!this.isLeaving) this.open();
    }
  }

  async share<T>(work: () => Promise<T>): Promise<T> {
    // In raw mode a hook that asks a question would take every key, and see no end of line and no Ctrl-C.
    honourControlKeys(true);
    process.stdin.pause();
    try {
      await nextTurn();
      return await work();
    } finally {
      if (this.drawn !== null) {
        honourControlKeys(false);
        process.stdin.resume();
        // A hook may have written anywhere on the screen.
        this.redraw();
      }
    }
  }

  private readonly pressed = (character: string | undefined, { sequence, name = "", meta }: Key): void => {
    if (sequence === PASTE_START || sequence === PASTE_END) this.isPasting = sequence === PASTE_START;
    else if (this.isPasting) paste(this.dashboard, sequence ?? "");
    else if (!meta || name === "escape") press(this.dashboard, character ?? name, this.page);
    this.draw();
  };

  private open(): void {
    process.stdout.write(ENTER);
    process.stdin.setRawMode(true).resume();
    this.drawn = [];
    this.draw();
  }

  private readonly close = (): void => {
    if (this.drawn === null) return;
    this.drawn = null;
    process.stdin.setRawMode(false).pause();
    process.stdout.write(LEAVE);
  };

  private readonly redraw = (): void => {
    this.drawn &&= [];
    this.draw();
  };
}
