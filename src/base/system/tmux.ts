import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { HarnessError, hint } from "../model/error.ts";
import type { Launch } from "../model/launch.ts";
import type { Env } from "../model/session.ts";
import { capture, ended, findProgram, start } from "./spawn.ts";

/** A tmux server of our own with one window in it. The user's tmux, and their configuration, are never touched. */
export interface Terminal {
  socket: string;
  env: Env;
}

const OPTIONS = {
  "default-terminal": "screen-256color",
  "escape-time": "10",
  "focus-events": "on",
  "history-limit": "20000",
  mouse: "on",
  "status-right": "Leave it running: Ctrl-b d ",
  "window-status-current-format": "",
};

function tmuxLaunch({ socket, env }: Terminal, args: string[]): Launch {
  // Without TMUX, it attaches from inside the user's own tmux too.
  return { argv: ["tmux", "-u", "-f", "/dev/null", "-S", socket, ...args], cwd: "/", env: { ...env, TMUX: undefined } };
}

async function tmux(terminal: Terminal, args: string[], input?: string): Promise<string> {
  const { status, stdout, stderr } = await capture(tmuxLaunch(terminal, args), input);
  if (status === 0) return stdout.toString();
  throw new HarnessError("failed", `tmux failed: ${stderr.trim()}`, [
    hint("See whether the agent still runs", ["gz-ia", "list"]),
  ]);
}

export function requireTmux(env: Env): void {
  if (findProgram("tmux", env) !== null) return;
  throw new HarnessError("failed", "A chat in the background needs tmux, which is not installed.", [
    hint(
      "Install tmux with your package manager, or run the agent headless",
      ["gz-ia", "run", "-b", "-p"],
      "<provider> -i <prompt>",
    ),
  ]);
}

/** In a private folder under /tmp, because a socket's path is limited to about 100 bytes. */
export function newTerminalSocket(): string {
  return join(mkdtempSync("/tmp/gz-ia-"), "tmux");
}

/** `argv` must have several words, or tmux would hand it to a shell. The server ends when the program does. */
export async function startInTerminal(terminal: Terminal, title: string, argv: string[]): Promise<void> {
  const options = Object.entries(OPTIONS).flatMap((option) => ["set-option", "-g", ...option, ";"]);
  await tmux(terminal, [...options, "new-session", "-d", "-s", title, "-x", "120", "-y", "40", "--", ...argv]);
}

/** Hands this process's terminal over, until the user detaches or the program ends. */
export async function attachTo(terminal: Terminal): Promise<number> {
  return (await ended(start(tmuxLaunch(terminal, ["attach-session"]), "inherit"))).status;
}

export function readScreen(terminal: Terminal): Promise<string> {
  return tmux(terminal, ["capture-pane", "-p"]);
}

/** As a paste, so that no word is taken for a key's name and no line end for Enter. */
export async function paste(terminal: Terminal, text: string): Promise<void> {
  await tmux(terminal, ["copy-mode", "-q", ";", "load-buffer", "-", ";", "paste-buffer", "-d", "-p"], text);
}

export async function pressEnter(terminal: Terminal): Promise<void> {
  await tmux(terminal, ["send-keys", "Enter"]);
}

export async function isServerRunning(terminal: Terminal): Promise<boolean> {
  return (await capture(tmuxLaunch(terminal, ["has-session"]))).status === 0;
}
