import { dirname, join } from "node:path";
import type { RunResult } from "../../base/model/start.ts";
import { entryPoint } from "../../base/system/entry-points.ts";
import { readText, removeTree, writeAtomically, writeJson } from "../../base/system/files.ts";
import { ticks } from "../../base/system/poll.ts";
import * as tmux from "../../base/system/tmux.ts";
import type { Context } from "../../core/context/context.ts";
import { stateFolder } from "../../core/store/layout.ts";
import { followJobReports, inBackground, type SuperviseJob } from "./background.ts";

const POLL_MS = 50;

/** Holds the path of the session's tmux socket. */
export const terminalFile = ({ layout }: Context, id: string): string => join(stateFolder(layout, id), "terminal");

/** The supervisor itself runs in the tmux window. It finds its job in the socket's folder, and reports there. */
export async function startInTmux(context: Context, job: SuperviseJob): Promise<RunResult> {
  const terminal = { socket: tmux.newTerminalSocket(), env: context.env };
  const folder = dirname(terminal.socket);
  writeJson(join(folder, "job"), { base: context.layout.base, job });
  writeAtomically(terminalFile(context, job.id), terminal.socket);
  async function* reports(): AsyncGenerator<string> {
    let seen = 0;
    for await (const _ of ticks({ everyMs: POLL_MS })) {
      const isRunning = await tmux.isServerRunning(terminal);
      const lines = (readText(join(folder, "reports")) ?? "").split("\n").slice(seen, -1);
      seen += lines.length;
      yield* lines;
      if (!isRunning) return;
    }
  }
  try {
    await tmux.startInTerminal(terminal, job.id, [...entryPoint("worker"), "chat", folder]);
    await followJobReports(context, reports());
    return inBackground(context, job.id);
  } finally {
    // Whichever of the two is the last to need the folder removes it.
    removeTree(join(folder, "job"));
    if (!(await tmux.isServerRunning(terminal))) removeTree(folder);
  }
}
