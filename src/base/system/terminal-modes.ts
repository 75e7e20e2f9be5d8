import { spawnSync } from "node:child_process";

/** Node offers only raw mode or none. In raw mode, this gives Ctrl-C and Enter their usual meaning, or takes it away. */
export function honourControlKeys(honoured: boolean): void {
  const modes = honoured ? ["isig", "icrnl", "susp", "undef", "quit", "undef"] : ["-isig", "-icrnl"];
  // Not our own standard input, which a child would turn blocking for us too.
  spawnSync("sh", ["-c", 'stty "$@" < /dev/tty', "sh", ...modes], { stdio: "ignore" });
}
