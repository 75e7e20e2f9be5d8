import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { readText } from "./files.ts";

/** Null if nothing answers on this port, by IPv4 or IPv6. No byte has been read from the socket. */
export async function connectToLoopback(port: number): Promise<Socket | null> {
  for (const host of ["127.0.0.1", "::1"]) {
    const socket = connect({ host, port }).pause();
    if (await once(socket, "connect").catch(() => null)) return socket;
  }
  return null;
}

/** The TCP ports that are open in the network of a process. Only Linux tells. */
export function listeningPorts(pid: number | "self"): number[] {
  const tables = ["tcp", "tcp6"].map((table) => readText(`/proc/${pid}/net/${table}`) ?? "").join("");
  const rows = [...tables.matchAll(/^ *\d+: \w+:(\w{4}) \w+:0000 0A /gm)];
  return [...new Set(rows.map(([, port = ""]) => Number.parseInt(port, 16)))];
}
