import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import { OutOfReach } from "../../base/model/error.ts";
import type { Launch } from "../../base/model/launch.ts";
import { headline, printableLine } from "../../base/model/text.ts";
import { type ChildProcess, start } from "../../base/system/spawn.ts";

const LONGEST_LINE_BYTES = 32 * 1024 * 1024;
const TICK_MS = 250;

/** The lines to and from one process. It keeps this one alive only while something is waited for. */
export class Pipe {
  onLine: (line: string) => void = () => {};
  failure: OutOfReach | null = null;
  private readonly child: ChildProcess;
  private readonly waiters = new Map<NodeJS.Timeout, (error: Error) => void>();
  private bytesHeard = 0;

  constructor(
    private readonly runner: string,
    launch: Launch,
  ) {
    // In a group of its own, so that after Ctrl-C it can still carry the request to stop.
    const child = start(launch, "pipe", true);
    this.child = child;
    let [complaint, lineBytes] = ["", 0];
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      complaint = (complaint + text).slice(-2000);
    });
    child.stdout?.on("data", (chunk: Buffer) => {
      this.bytesHeard += chunk.length;
      lineBytes = chunk.includes("\n") ? 0 : lineBytes + chunk.length;
      if (lineBytes > LONGEST_LINE_BYTES) this.close("it sent a line of over 32 MB.");
    });
    if (child.stdout) createInterface({ input: child.stdout }).on("line", (line) => this.onLine(line));
    child.stdin?.on("error", () => {});
    child.on("error", (error) => this.close(`${launch.argv[0]} could not be started (${error.message}).`));
    child.on("close", () => {
      const lastWords = complaint.trim().split("\n").slice(-2).join(" ");
      this.close(headline(printableLine(lastWords), 300) || "the connection was closed.");
    });
    for (const handle of [child, child.stdin, child.stdout, child.stderr]) (handle as Socket | null)?.unref();
  }

  send(text: string): void {
    this.child.stdin?.write(text);
  }

  /** Gives up once nothing has been heard for `patienceMs`. Counting ticks leaves out the time that a laptop slept. */
  wait<T>(answer: Promise<T>, patienceMs: () => number): Promise<T> {
    let [heard, silentMs] = [this.bytesHeard, 0];
    const timer = setInterval(() => {
      silentMs = heard === this.bytesHeard ? silentMs + TICK_MS : 0;
      heard = this.bytesHeard;
      if (silentMs >= patienceMs()) this.close(`it did not answer in ${patienceMs() / 1000} s.`, true);
    }, TICK_MS);
    return new Promise<T>((resolve, reject) => {
      this.waiters.set(timer, reject);
      answer.then(resolve, reject);
      if (this.failure) reject(this.failure);
    }).finally(() => {
      clearInterval(timer);
      this.waiters.delete(timer);
    });
  }

  get isIdle(): boolean {
    return this.waiters.size === 0;
  }

  close(why: string, hasHung = false): void {
    if (this.failure) return;
    this.failure = new OutOfReach(this.runner, why, hasHung);
    for (const fail of this.waiters.values()) fail(this.failure);
    this.child.stdin?.destroy();
    this.child.stdout?.destroy();
    this.child.kill();
  }
}
