import { setTimeout as sleep } from "node:timers/promises";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf, type Session } from "../../base/model/session.ts";
import { printable } from "../../base/model/text.ts";
import { exists, readText } from "../../base/system/files.ts";
import { withLock } from "../../base/system/lock.ts";
import { poll } from "../../base/system/poll.ts";
import * as tmux from "../../base/system/tmux.ts";
import { checkPrompt } from "../../core/config/prompt.ts";
import { requireMayChange } from "../../core/context/caller.ts";
import type { Context } from "../../core/context/context.ts";
import { toSession } from "../../core/context/describe.ts";
import { findSession } from "../../core/context/lookup.ts";
import { readEvents } from "../../core/store/events.ts";
import { lockFile } from "../../core/store/layout.ts";
import { readRecord } from "../../core/store/records.ts";
import { liveRuns } from "../../core/store/runs.ts";
import { resumeSession } from "../queue/resume.ts";
import { terminalFile } from "../supervisor/in-tmux.ts";

const POLL_MS = 100;
const SCREEN_PATIENCE = { everyMs: POLL_MS, limitMs: 15_000 };

function isRunning({ layout }: Context, id: string): boolean {
  return liveRuns(layout, id).some(({ main }) => main);
}

function terminalOf(context: Context, id: string): tmux.Terminal | null {
  const socket = readText(terminalFile(context, id));
  return socket !== null && exists(socket) && isRunning(context, id) ? { socket, env: context.env } : null;
}

function notAChat(context: Context, record: SessionRecord): HarnessError {
  const handle = handleOf(record);
  if (!isRunning(context, record.id)) {
    return new HarnessError("failed", `No agent is running in session ${handle}.`, [
      record.provider
        ? hint("Continue it", ["gz-ia", "resume", handle])
        : hint("Open a shell in it", ["gz-ia", "exec", handle, "--"], '"$SHELL"'),
    ]);
  }
  return new HarnessError(
    "failed",
    `Session ${handle} is running, but not as a background chat, so it takes no input.`,
    [
      hint("Watch it", ["gz-ia", "logs", handle, "--output", "-f"]),
      hint("Wait for it to end", ["gz-ia", "wait", handle]),
    ],
  );
}

export async function attachSession(context: Context, handle: string): Promise<void> {
  const record = findSession(context, handle);
  requireMayChange(context, record);
  const terminal = terminalOf(context, record.id);
  if (terminal === null) throw notAChat(context, record);
  if ((await tmux.attachTo(terminal)) === 0) return;
  throw new HarnessError("failed", "tmux could not take this terminal.", [
    hint("Run it in a terminal, or send a message", ["gz-ia", "send", handleOf(record)], "<text>"),
  ]);
}

/** Letters and digits only, because a client wraps long lines and draws boxes around them. */
const lettersOf = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, "");

/** Presses Enter only once the text shows, because in a dialog that key would approve whatever is being asked. */
async function typeMessage(terminal: tmux.Terminal, text: string): Promise<boolean> {
  const before = await tmux.readScreen(terminal);
  const ending = lettersOf(text).slice(-12);
  const traces = (screen: string): number =>
    (ending ? lettersOf(screen).split(ending).length : screen.split(text.trim()).length) +
    screen.split(/\[Pasted/).length;
  await tmux.paste(terminal, text);
  const isShown = async (): Promise<boolean> => traces(await tmux.readScreen(terminal)) > traces(before);
  if (!(await poll(isShown, SCREEN_PATIENCE))) return false;
  // Clients take an Enter that comes right after a paste for part of it.
  await sleep(300);
  await tmux.pressEnter(terminal);
  return true;
}

/** A client that is still starting drops what it is sent. */
async function waitForStillScreen(terminal: tmux.Terminal): Promise<void> {
  const screens: string[] = [];
  await poll(async () => {
    screens.unshift((await tmux.readScreen(terminal)).trim());
    return screens.length > 10 && screens.slice(0, 10).every((screen) => screen !== "" && screen === screens[0]);
  }, SCREEN_PATIENCE);
}

export async function sendToSession(context: Context, handle: string, text: string): Promise<Session> {
  const { layout } = context;
  const record = findSession(context, handle);
  const { id } = record;
  requireMayChange(context, record);
  checkPrompt(text);
  if (!isRunning(context, id)) return (await resumeSession(context, id, { prompt: text, background: true })).session;
  const terminal = terminalOf(context, id);
  if (terminal === null) throw notAChat(context, record);
  await withLock(lockFile(layout, `send-${id}`), async () => {
    const { events } = readEvents(layout, id);
    const thisRun = events.slice(events.findLastIndex(({ type }) => type === "started"));
    if (!thisRun.some(({ type }) => type === "message" || type === "tool")) await waitForStillScreen(terminal);
    const { offset } = readEvents(layout, id);
    const wasWaiting = toSession(layout, readRecord(layout, id)).state === "waiting";
    if (!(await typeMessage(terminal, printable(text)))) {
      throw new HarnessError(
        "failed",
        "The message was not sent: the agent seems to be asking a question of its own.",
        [hint("Answer it", ["gz-ia", "attach", handleOf(record)])],
      );
    }
    // So that a `wait` which follows waits for the answer. A client's own commands, such as /help, start no turn.
    const limitMs = /^\s*[/!]/.test(text) ? 3000 : 30_000;
    if (wasWaiting) await poll(() => readEvents(layout, id, offset).events.length > 0, { everyMs: POLL_MS, limitMs });
  });
  return toSession(layout, readRecord(layout, id));
}
