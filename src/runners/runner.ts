import type { Socket } from "node:net";
import type { Hint } from "../base/model/error.ts";
import type { Launch, SandboxNeeds } from "../base/model/launch.ts";
import type { SessionRecord } from "../base/model/record.ts";
import type { ChildProcess, Exit } from "../base/system/spawn.ts";
import type { Context } from "../core/context/context.ts";

/** All that depends on where a session's processes run. `runnerOf` gives a session's. */
export interface Runner {
  /** Its processes can write to little but the worktree, so an agent may be given a free hand. */
  readonly confines: boolean;
  /** Its processes have refs, an index and a stash of their own, which git here sees only once they are brought back. */
  readonly hasPrivateGit: boolean;
  /** Another gz-ia sets the session up and supervises it there. The worktree here is a mirror, in which nothing runs. */
  readonly hasMirror: boolean;

  /** Throws, with the remedy, unless it can run a process. */
  probe(context: Context, planned: Planned): Promise<void>;
  /** Readies the place for one process, with our git state sent in. The caller spawns the launch that it gives. */
  start(context: Context, record: SessionRecord, launch: Launch, options: StartOptions): Promise<Started>;
  /** Whether a process that ended so was ended by a signal. */
  wasSignalled(exit: Exit): boolean;
  /** Whether any process of the session is left, background jobs included. */
  isAlive(context: Context, id: string): Promise<boolean>;
  /** Stops them all. Says whether there were any. */
  stop(context: Context, id: string): Promise<boolean>;
  /** Opens a way to the ports that its processes listen on. Absent where they are on another machine. */
  reachPorts?(context: Context, record: SessionRecord): Promise<Ports>;
  /** Advice for a command that has failed with this output, if the runner may be the cause. */
  adviseOn?(record: SessionRecord, output: string): Promise<string | null>;

  /**
   * Makes the session's branch, HEAD and index here show what its processes did, and keeps what was changed here.
   * Trouble is only warned of, since it must not keep the session's files from being read or deleted.
   */
  bringBack(context: Context, record: SessionRecord): Promise<void>;
  /** Learns what has happened there, for a list. It never throws. Call holding no lock. */
  catchUp(context: Context, record: SessionRecord): Promise<void>;
  /** Makes its processes see what was changed here. It too only warns. */
  sendIn(context: Context, record: SessionRecord): Promise<void>;
  /** What its private git holds that the session's branch lacks, or may hold, in words. */
  otherWork(context: Context, record: SessionRecord): Promise<string[]>;
  /** The git command, such as a rebase, that is unfinished in its private git. */
  unfinishedCommand(context: Context, record: SessionRecord): Promise<string | null>;
  /** Frees what it keeps for a session which is being removed. Safe to repeat. */
  free(context: Context, id: string): Promise<void>;
  /** What keeps its git state from being brought back, for `doctor`. */
  findFault(context: Context, record: SessionRecord): Promise<RunnerFault | null>;
}

/** The loopback that a session's processes share. */
export interface Ports {
  /** Null if nothing answers there. */
  connect(port: number): Promise<Socket | null>;
  close(): Promise<void>;
}

export type Planned = Pick<SessionRecord, "id" | "runner" | "sandboxed" | "network" | "provider">;

export interface RunnerFault {
  message: string;
  hints?: Hint[];
  repair?(): Promise<unknown>;
}

export interface StartOptions {
  /** The supervisor's socket. */
  socket: string | null;
  needs?: Partial<SandboxNeeds>;
  /** Variables of the launch that the config has set, which are therefore no secrets of the developer's. */
  given: string[];
  /** The folder that `GZ_IA_DATA` names. */
  data?: string;
  /** What was asked for, apart from this machine's paths and variables, which the launch has. */
  process: { argv: string[]; folder: string; isSetup: boolean; needsServices: boolean };
  /** It gets this process's own streams, and so its terminal if there is one. */
  hasOwnStreams: boolean;
}

export interface Started {
  /** A process on this machine that stands for the real one, with its streams and its exit status. */
  launch: Launch;
  /** It is to be kept from the terminal's signals, which would end it and not the real process. */
  hasOwnGroup?: boolean;
  /** Passes a signal on to the real process. */
  signal(name: NodeJS.Signals, child: ChildProcess): void;
  /** Throws if this exit status is the runner's own failure, and not the program's. */
  explain(status: number, wasStopped: boolean): Promise<void>;
  /** Brings the git state back, and frees all that the launch held. */
  release(): Promise<void>;
}
