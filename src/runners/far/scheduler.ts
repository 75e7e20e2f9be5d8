import type { Launch } from "../../base/model/launch.ts";

export type JobState =
  | { state: "pending"; reason: string }
  | { state: "running" }
  /** `cause` is set where the scheduler ended it, and says so in words: "ran out of time". */
  | { state: "ended"; cause: { reason: "timeout" | "memory" | "killed" | "interrupted"; words: string } | null };

/** Runs on the far side, and decides where and when a process starts. `name` is unique to one job. */
export interface Scheduler {
  /** Throws, naming what is missing or wrong, unless a job could be submitted. */
  probe(): Promise<void>;
  /** The job outlives this process. It gets the launch's environment and no other, and prints to `log`. */
  submit(name: string, launch: Launch, log: string): Promise<void>;
  /**
   * Throws if the scheduler cannot be asked: that must never look like an end. Null if it knows no such job, and `log`
   * does not tell how that ended.
   */
  stateOf(name: string, log?: string): Promise<JobState | null>;
  cancel(name: string): Promise<void>;
  /** A process that runs the launch with its own streams: inside the job `beside` if that runs, or else in a new one. */
  attached(name: string, launch: Launch, options: { beside: string | null; terminal: boolean }): Promise<Launch>;
}
