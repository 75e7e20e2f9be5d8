import { connectToLoopback } from "../base/system/loopback.ts";
import { localProcesses } from "./local-processes.ts";
import type { Ports, Runner } from "./runner.ts";

const nothingToDo = async (): Promise<void> => {};

export const ownPorts: Ports = {
  connect: connectToLoopback,
  close: nothingToDo,
};

/** Runs a process as it is, on the worktree's own git directory. */
export const direct: Runner = {
  confines: false,
  hasPrivateGit: false,
  hasMirror: false,
  probe: nothingToDo,
  start: async (_context, _record, launch) => ({
    launch,
    signal: (name, child) => void child.kill(name),
    explain: nothingToDo,
    release: nothingToDo,
  }),
  wasSignalled: ({ signal }) => signal !== null,
  ...localProcesses,
  reachPorts: async () => ownPorts,
  bringBack: nothingToDo,
  catchUp: nothingToDo,
  sendIn: nothingToDo,
  otherWork: async () => [],
  unfinishedCommand: async () => null,
  free: nothingToDo,
  findFault: async () => null,
};
