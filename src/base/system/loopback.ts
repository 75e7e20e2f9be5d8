import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readlinkSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { listFolder, readText } from "./files.ts";

/** Null if nothing answers on this port, by IPv4 or IPv6. No byte has been read from the socket. */
export async function connectToLoopback(port: number): Promise<Socket | null> {
  for (const host of ["127.0.0.1", "::1"]) {
    const socket = connect({ host, port }).pause();
    if (await once(socket, "connect").catch(() => null)) return socket;
  }
  return null;
}

/** The TCP ports that are open in the network of a process, each with its socket's inode. Only Linux tells. */
export function listeners(pid: number | "self"): { port: number; inode: string }[] {
  const tables = ["tcp", "tcp6"].map((table) => readText(`/proc/${pid}/net/${table}`) ?? "").join("");
  const rows = [...tables.matchAll(/^ *\d+: \w+:(\w{4}) \w+:0000 0A(?: +\S+){5} +(\d+)/gm)];
  return rows.map(([, port = "", inode = ""]) => ({ port: Number.parseInt(port, 16), inode }));
}

function portsInProc(pid: number): number[] {
  try {
    const files = listFolder(`/proc/${pid}/fd`).map((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`));
    if (!files.some((file) => file.startsWith("socket:"))) return [];
    return listeners(pid).flatMap(({ port, inode }) => (files.includes(`socket:[${inode}]`) ? port : []));
  } catch {
    // It has closed a file meanwhile, or ended.
    return [];
  }
}

/** The TCP ports that these processes listen on. */
export function portsOpenedBy(pids: number[]): number[] {
  if (process.platform === "linux" || pids.length === 0) return pids.flatMap(portsInProc);
  const args = ["-anP", "-iTCP", "-sTCP:LISTEN", "-Fn", "-p", pids.join()];
  const { stdout } = spawnSync("/usr/sbin/lsof", args, { encoding: "utf8" });
  return [...(stdout ?? "").matchAll(/^n.*:(\d+)$/gm)].map(([, port]) => Number(port));
}
