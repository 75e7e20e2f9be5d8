import type { StopReason } from "../../../base/model/session.ts";
import type { RunRules } from "../../../base/model/start.ts";
import { statOf } from "../../../base/system/files.ts";
import { awakeMs } from "../../../base/system/platform.ts";
import { memoryOf } from "../../../base/system/process-table.ts";
import { membersOf } from "../../../base/system/stop.ts";
import type { Context } from "../../../core/context/context.ts";
import { eventsFile, outputFile } from "../../../core/store/layout.ts";
import { scanRecords } from "../../../core/store/records.ts";
import { isStopRequested, listRuns, type Run } from "../../../core/store/runs.ts";
import { familyOf } from "../subagents.ts";

const GLANCE_MS = 400;

/** Watches a run over all of its turns and checks, and aborts `halt` when it must stop. */
export class Watchdog {
  reason: StopReason | null = null;
  /** The temporary session in which a check is running. A check has a time limit of its own, and may be silent. */
  checkingIn: string | null = null;
  private readonly controller = new AbortController();
  readonly halt: AbortSignal = this.controller.signal;
  /** Null while no agent or command is running. */
  private lastActive: number | null = null;
  /** When the first turn's process started, which is where the time limit counts from. */
  private began: number | null = null;
  private subagentsWrote = 0;
  private readonly timer: NodeJS.Timeout;

  constructor(
    private readonly context: Context,
    private readonly run: Run,
    private readonly rules: RunRules,
    private readonly timeoutMs: number | undefined,
  ) {
    this.timer = setInterval(() => this.glance(), GLANCE_MS).unref();
  }

  /** Undefined where there is no time limit. */
  timeLeftMs(): number | undefined {
    const { timeoutMs, began } = this;
    return timeoutMs === undefined || began === null ? timeoutMs : Math.max(0, began + timeoutMs - awakeMs());
  }

  noteTurnStarted(): void {
    this.lastActive = awakeMs();
    this.began ??= this.lastActive;
  }

  noteActivity(): void {
    if (this.lastActive !== null) this.lastActive = awakeMs();
  }

  noteTurnEnded(): void {
    this.lastActive = null;
  }

  stop(reason: StopReason): void {
    this.reason ??= reason;
    this.controller.abort();
  }

  close(): void {
    clearInterval(this.timer);
  }

  private glance(): void {
    if (this.reason) return;
    if (isStopRequested(this.context.layout, this.run.key)) this.stop("killed");
    else if (this.timeLeftMs() === 0) this.stop("timeout");
    else if (this.isIdle()) this.stop("idle");
    else if (this.rules.maxMemory !== undefined && this.memory() > this.rules.maxMemory) this.stop("memory");
  }

  private isIdle(): boolean {
    const { idleTimeoutMs = Infinity } = this.rules;
    if (this.lastActive === null || awakeMs() - this.lastActive < idleTimeoutMs / 2) return false;
    // An agent that waits for its subagents is silent while they work. A file's age would count sleep, so a change counts.
    const { layout } = this.context;
    const written = this.family()
      .slice(1)
      .flatMap((id) => [eventsFile(layout, id), outputFile(layout, id)])
      .reduce((latest, file) => Math.max(latest, statOf(file)?.mtimeMs ?? 0), 0);
    if (written > this.subagentsWrote) this.noteActivity();
    this.subagentsWrote = written;
    return awakeMs() - this.lastActive >= idleTimeoutMs;
  }

  private family(): string[] {
    return [...familyOf(scanRecords(this.context.layout).records, [this.run.id])];
  }

  private memory(): number {
    const members = [this.family(), this.checkingIn ?? []].flat().flatMap((id) => {
      const roots = listRuns(this.context.layout, id).flatMap(({ child }) => child ?? []);
      const isRunning = roots.length > 0 || id === this.checkingIn;
      return isRunning ? membersOf({ variable: "GZ_IA_SESSION", value: id, roots }) : [];
    });
    return memoryOf([...new Set(members.map(({ pid }) => pid))]);
  }
}
