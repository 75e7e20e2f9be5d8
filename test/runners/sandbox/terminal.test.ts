import { join } from "node:path";
import { expect, test } from "vitest";
import { needs } from "../../support/programs.ts";
import { eventually } from "../../support/scratch.ts";
import { sandboxRepo } from "./support.ts";

const AGENT = `
require("fs").writeFileSync("/dev/tty", "ready " + process.stdout.columns + "\\n");
let interrupts = 0;
process.on("SIGINT", () => console.log("interrupt", ++interrupts));
process.stdout.on("resize", () => console.log("resized", process.stdout.columns));
process.stdin.on("data", () => process.exit(40 + interrupts));`;

/** Asks the kernel to type a character into the terminal. */
const TYPIST = 'my $key = "#"; print ioctl(STDIN, 0x5412, $key) ? "typed\\n" : "refused " . ($! + 0) . "\\n"';

test("the agent has the terminal, with resize and Ctrl-C, and cannot type into it", async (t) => {
  needs(t, "tmux", "perl");
  const repo = sandboxRepo(t, { files: { "agent.js": AGENT, "typist.pl": TYPIST } });
  const { id } = repo.sandboxed();
  const tmux = (...args) => repo.sh('exec tmux -f /dev/null -S "$@"', join(repo.root, "tmux"), ...args);
  const shows = (text) => eventually(() => tmux("capture-pane", "-p").includes(text));
  const type = (line) => tmux("send-keys", `${line}; echo status $?`, "Enter");
  tmux("new-session", "-d", "-x", "150", "-y", "50", "bash --norc");

  type(`gz-ia exec ${id} -- node agent.js`);
  await shows("ready 150");
  tmux("resize-window", "-x", "120");
  await shows("resized 120");
  tmux("send-keys", "C-c");
  await shows("interrupt 1");
  tmux("send-keys", "Enter");
  await shows("status 41");

  type(`gz-ia exec ${id} -- perl typist.pl`);
  await shows("status 0");
  expect(tmux("capture-pane", "-p")).toMatch(/^refused 1$/m);

  type(`gz-ia exec ${id} -- env PS1=in\\side: bash --norc`);
  await shows("inside:");
  tmux("send-keys", "exit 5", "Enter");
  await shows("status 5");
});
