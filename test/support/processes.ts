// Tests assert that processes have gone, so these throw where they cannot look: "none" would pass.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

function fromProc(proc) {
  const read = (pid, name) => {
    try {
      return readFileSync(`${proc}/${pid}/${name}`, "utf8");
    } catch (error) {
      // It has ended since the listing, or is another user's.
      if (["ENOENT", "ESRCH", "EACCES", "EPERM"].includes(error.code)) return "";
      throw error;
    }
  };
  // pasta hides its environment even from its own user, so it goes by its parent's.
  const inherited = (pid) => {
    const parent = /^\d+ \(pas(?:ta|st)[^)]*\) [^ZX] (\d+)/.exec(read(pid, "stat"))?.[1];
    return parent ? read(parent, "environ") : "";
  };
  return readdirSync(proc)
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => ({
      pid: Number(pid),
      isLive: () => /\) [^ZX] [^)]*$/.test(read(pid, "stat")),
      variables: () => (read(pid, "environ") || inherited(pid)).split("\0"),
    }));
}

function fromBsdPs() {
  return execFileSync("ps", ["-axEww", "-o", "pid=,stat=,command="], { encoding: "utf8", maxBuffer: 2 ** 28 })
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/))
    .map(([pid, state, ...words]) => ({ pid: Number(pid), isLive: () => state[0] !== "Z", variables: () => words }));
}

export function processTable(proc = "/proc") {
  const table = process.platform === "linux" ? fromProc(proc) : fromBsdPs();
  const own = table.find(({ pid }) => pid === process.pid);
  if (!own?.isLive() || !own.variables().some((variable) => variable.startsWith("PATH="))) {
    throw new Error("The tests cannot see processes here: not even their own, with its environment");
  }
  return table;
}

/** Whether a process exists and is not a zombie. */
export function isRunning(pid) {
  if (!/^[1-9]\d*$/.test(String(pid).trim())) throw new Error(`Not a process id: "${pid}"`);
  return processTable().some((entry) => entry.pid === Number(pid) && entry.isLive());
}

/** The processes that a test started: only they have its scratch HOME. */
export function processesOf(home) {
  if (!home) throw new Error("There is no scratch HOME to tell the test's processes by");
  return processTable()
    .filter(({ variables }) => variables().includes(`HOME=${home}`))
    .map(({ pid }) => pid);
}
