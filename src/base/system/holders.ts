import { readFileSync, statSync } from "node:fs";
import { errnoOf, orNull } from "../model/error.ts";
import { listFolder } from "./files.ts";

export interface Held {
  device: number;
  inodes: Set<number>;
  /** A part of the path that they are now under, by which a mount of one of them shows. */
  pathPart: string;
  /** A process that began before this time has nothing to do with them. */
  since: number;
}

const TICKS_A_SECOND = 100;
const hasEnded = (error: unknown): boolean => ["ENOENT", "ESRCH"].includes(errnoOf(error) ?? "");

function holds(pid: string, { device, inodes }: Held): boolean {
  const threads = listFolder(`/proc/${pid}/task`).map((thread) => `task/${thread}`);
  // A process whose first thread has ended shows its files only through the others.
  const views = [...new Set([threads[0], threads.at(-1)])].map((thread) => `/proc/${pid}/${thread}`);
  return views.some((view) => {
    const links = ["cwd", "root", ...listFolder(`${view}/fd`).map((fd) => `fd/${fd}`)];
    const opened = links.map((link) => statSync(`${view}/${link}`, { throwIfNoEntry: false }));
    if (opened.some((stats) => stats?.dev === device && inodes.has(stats.ino))) return true;
    // On btrfs and overlays this list names another device than `stat` does, so the inode alone must do.
    const shared = readFileSync(`${view}/maps`, "latin1").matchAll(
      /^\S+ ...s \S+ \S+ (\d+) +\/(?!dev\/|memfd:|SYSV)/gm,
    );
    return [...shared].some(([, inode]) => inodes.has(Number(inode)));
  });
}

/** Whether a process that will not be looked into is this user's, and young enough to be the session's. */
function isSuspect(pid: string, since: number): boolean {
  const owner = readFileSync(`/proc/${pid}/status`, "latin1").match(/^Uid:\s+(\d+)/m)?.[1];
  const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const isGone = fields[0] === "Z" && fields[17] === "1";
  const ageMs =
    (Number.parseFloat(readFileSync("/proc/uptime", "latin1")) - Number(fields[19]) / TICKS_A_SECOND) * 1000;
  return !isGone && Number(owner) === process.getuid?.() && Date.now() - ageMs >= since;
}

function mayHold(pid: string, held: Held): boolean {
  try {
    if (holds(pid, held)) return true;
  } catch (error) {
    if (hasEnded(error)) return false;
    if (isSuspect(pid, held.since)) return true;
  }
  return readFileSync(`/proc/${pid}/mountinfo`, "latin1").includes(held.pathPart);
}

/** Whether any process could still change these files: it has one open, mapped or mounted, or stands in one. Linux only. */
export function isHeld(held: Held): boolean {
  // One that cannot be asked has ended, or is another user's and hidden.
  return listFolder("/proc").some((pid) => /^\d+$/.test(pid) && orNull(() => mayHold(pid, held)));
}
