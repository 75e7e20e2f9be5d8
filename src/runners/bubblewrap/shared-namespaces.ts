// The sandboxes of a session share a network and an overlay of the home folder, each in namespaces of its own. No
// process stays in those: each supervisor holds them open, and they end with the last of them, however that one dies.

import { closeSync, openSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import * as v from "valibot";
import { HarnessError } from "../../base/model/error.ts";
import { listFolder, randomId, readText, removeTree } from "../../base/system/files.ts";
import { isLocked, tryLock, withLock } from "../../base/system/lock.ts";
import { findProgram, start } from "../../base/system/spawn.ts";

/** What the first sandbox makes. */
export interface Made {
  /** Open descriptors, of namespaces or of a named pipe. */
  descriptors: number[];
  /** What later sandboxes must know of it. */
  notes: string[];
}

export interface Held {
  /** By these paths another process of this user opens the descriptors. */
  paths: string[];
  notes: string[];
  release(): void;
}

const Holder = v.pipe(v.string(), v.parseJson(), v.object({ paths: v.array(v.string()), notes: v.array(v.string()) }));

/** These run outside the sandbox, so the session's PATH has no say. */
export const SYSTEM_PATH = { PATH: "/usr/bin:/bin:/usr/sbin:/sbin:/run/wrappers/bin:/run/current-system/sw/bin" };

export const unavailable = (reason: string): HarnessError => new HarnessError("no-sandbox", reason);

export function systemProgram(name: string, inPackage = "util-linux"): string {
  const program = findProgram(name, SYSTEM_PATH);
  if (program === null) throw unavailable(`${name}, of ${inPackage}, is not installed`);
  return program;
}

/** Opens all or none. A named pipe is opened for writing, so that its reader sees the end once every holder has gone. */
export function openAll(paths: string[]): number[] {
  const descriptors: number[] = [];
  try {
    for (const path of paths) descriptors.push(openSync(path, statSync(path).isFIFO() ? "r+" : "r"));
    return descriptors;
  } catch (error) {
    descriptors.forEach(closeSync);
    throw error;
  }
}

/** A shell that has every capability in new namespaces, for setting them up. It talks a line at a time. */
export interface SetUpShell {
  /** Its next line. Throws its complaint if it has ended. */
  answer(): Promise<string>;
  proceed(): void;
  end(): void;
}

/** bubblewrap stands in for `unshare`, so that an AppArmor profile which lets it through is enough. */
export function startSetUpShell(bubblewrap: string[], script: string, args: string[]): SetUpShell {
  const options = ["--die-with-parent", "--unshare-user", "--cap-add", "ALL", "--dev-bind", "/", "/", "--"];
  const argv = [...bubblewrap, ...options, "/bin/sh", "-c", script, "gz-ia", ...args];
  const child = start({ argv, cwd: "/", env: {} }, "pipe");
  let complaint = "";
  child.on("error", (error) => (complaint += error.message)).stderr?.on("data", (chunk) => (complaint += chunk));
  child.stdin?.on("error", () => {});
  const closed = new Promise((settle) => child.once("close", settle));
  const lines = createInterface(child.stdout as NodeJS.ReadableStream)[Symbol.asyncIterator]();
  return {
    async answer() {
      const { done, value } = await lines.next();
      if (!done) return value;
      await closed;
      throw unavailable(complaint.split("\n")[0] ?? "");
    },
    proceed: () => void child.stdin?.write("\n"),
    end: () => void child.stdin?.destroy(),
  };
}

function joinRunning(holders: string): Made | null {
  for (const file of listFolder(holders).map((name) => join(holders, name))) {
    let joined: Made | null = null;
    try {
      const { paths, notes } = v.parse(Holder, isLocked(file) && readText(file));
      joined = { descriptors: openAll(paths), notes };
    } catch {
      if (isLocked(file)) throw unavailable("another sandbox of this session is running, and is out of reach");
    }
    // Only if the lock is still held were those descriptors still the namespaces'.
    if (joined !== null && isLocked(file)) return joined;
    joined?.descriptors.forEach(closeSync);
  }
  return null;
}

/** Joins the namespaces of a sandbox that is running now, or else makes them. `holders` gets a locked file for each. */
export function holdNamespaces(holders: string, make: () => Promise<Made>): Promise<Held> {
  return withLock(`${holders}.lock`, async () => {
    const running = joinRunning(holders);
    if (running === null) removeTree(holders);
    const { descriptors, notes } = running ?? (await make());
    const paths = descriptors.map((fd) => `/proc/${process.pid}/fd/${fd}`);
    const file = join(holders, randomId());
    const lock = tryLock(file);
    const release = (): void => {
      lock?.release();
      rmSync(file, { force: true });
      descriptors.forEach(closeSync);
    };
    try {
      writeFileSync(file, JSON.stringify({ paths, notes }));
    } catch (error) {
      release();
      throw error;
    }
    return { paths, notes, release };
  });
}
