import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { orNull } from "../model/error.ts";
import { listFolder } from "./files.ts";

/** A process id alone may be given to another process later; with its start time it cannot be. */
export interface ProcessIdentity {
  pid: number;
  started: string;
}

export interface ProcessInfo extends ProcessIdentity {
  parent: number;
  /** Its process group, where `ps` is the source. */
  group?: number;
  /** Whether a terminal sends Ctrl-C to it. */
  inForeground: boolean;
  variable(name: string): string | undefined;
}

/** A process may end, or belong to another user, at any moment. */
export const procFile = (pid: number | string, name: string): string =>
  orNull(() => readFileSync(`/proc/${pid}/${name}`, "latin1")) ?? "";

function valueIn(assignments: string[], name: string): string | undefined {
  return assignments.findLast((entry) => entry.startsWith(`${name}=`))?.slice(name.length + 1);
}

function fromProc(pid: number): ProcessInfo[] {
  const stat = procFile(pid, "stat");
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const [state, parent, group, , , terminalGroup] = fields;
  if (stat === "" || state === "Z") return [];
  const variable = (name: string): string | undefined => valueIn(procFile(pid, "environ").split("\0"), name);
  return [{ pid, parent: Number(parent), started: fields[19] ?? "", inForeground: group === terminalGroup, variable }];
}

/** The state, the start time, and then the command with its variables. */
const PS_LINE = /^ *(\d+) +(\d+) +(\d+) +(\S+) +(\w+ +\w+ +\d+ [\d:]+ \d+) +(.*)$/gm;
/** Only a space parts the variables, and a value may hold spaces too: it ends where the next name begins. */
const BEFORE_ASSIGNMENT = / (?=[^\s=/]+=)/;

/** One process or all of them, by the BSD `ps`, whose `-E` appends the environment to the command. */
export function fromPs(pid?: number, run = spawnSync): ProcessInfo[] {
  const selection = pid === undefined ? ["-ax"] : ["-p", String(pid)];
  const { stdout, stderr, status, error } = run(
    "/bin/ps",
    [...selection, "-Eww", "-o", "pid=,ppid=,pgid=,stat=,lstart=,command="],
    // A start time must read the same after the laptop has moved to another time zone.
    { env: { LC_ALL: "C", TZ: "UTC0" }, encoding: "utf8", maxBuffer: 2 ** 28 },
  );
  const isAbsent = pid !== undefined && status === 1 && stderr === "";
  if (status !== 0 && !isAbsent) throw error ?? new Error(`ps could not list processes: ${stderr.trim()}`);
  return [...stdout.matchAll(PS_LINE)].flatMap(([, id, parent, group, state = "", started = "", command = ""]) => {
    if (state.startsWith("Z")) return [];
    const variable = (name: string): string | undefined => valueIn(command.split(BEFORE_ASSIGNMENT), name);
    return [
      {
        pid: Number(id),
        parent: Number(parent),
        group: Number(group),
        started,
        inForeground: state.includes("+"),
        variable,
      },
    ];
  });
}

export function allProcesses(): ProcessInfo[] {
  return process.platform === "linux" ? listFolder("/proc").map(Number).filter(Boolean).flatMap(fromProc) : fromPs();
}

export function processInfo(pid: number): ProcessInfo | undefined {
  return (process.platform === "linux" ? fromProc(pid) : fromPs(pid))[0];
}

export function isAlive({ pid, started }: ProcessIdentity): boolean {
  return processInfo(pid)?.started === started;
}

export function* ancestorProcesses(): Generator<ProcessInfo> {
  for (let info = processInfo(process.ppid); info && info.pid > 1; info = processInfo(info.parent)) yield info;
}

/** The bytes that these processes hold, in memory or swap. On Linux, files that they map are not counted. */
export function memoryOf(pids: number[]): number {
  if (pids.length === 0) return 0;
  const kilobytes =
    process.platform === "linux"
      ? pids.flatMap((pid) => procFile(pid, "status").match(/(?<=^(RssAnon|RssShmem|VmSwap):\s+)\d+/gm) ?? [])
      : spawnSync("/bin/ps", ["-o", "rss=", "-p", pids.join()], { encoding: "utf8" }).stdout.split("\n");
  return kilobytes.reduce((total, size) => total + Number(size) * 1024, 0);
}

export function descendantsOf(ancestor: number): ProcessInfo[] {
  const everyone = allProcesses();
  const family = everyone.filter(({ parent }) => parent === ancestor);
  for (const member of family) family.push(...everyone.filter(({ parent }) => parent === member.pid));
  return family;
}
