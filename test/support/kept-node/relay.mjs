// A thread that talks to the host, while the test's own thread stands still as it would in `spawnSync`.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { workerData } from "node:worker_threads";

const { cli, port, answered, timeoutMs } = workerData;
const END_MARK = `<${randomUUID()}>`;
// A small heap keeps the start of each git cheap.
const FLAGS = ["--max-semi-space-size=1", "--no-opt"];

let host = null;
let result = null;
let timer;

function answer(ending) {
  if (result === null) return;
  clearTimeout(timer);
  const [stdout, stderr] = [result.stdout, result.stderr].map((text) => text.replace(END_MARK, ""));
  port.postMessage({ ...result, stdout, stderr, ...ending });
  result = null;
  Atomics.store(answered, 0, 1);
  Atomics.notify(answered, 0);
}

function startHost() {
  const child = spawn(process.execPath, [...FLAGS, join(import.meta.dirname, "host.cjs"), cli, END_MARK], {
    cwd: "/",
    env: { LANG: "C.UTF-8" },
    stdio: ["pipe", "pipe", "pipe", "ipc"],
  });
  child.stdin.end();
  const note = (change) => {
    if (host !== child || result === null) return;
    change();
    if (result.status !== null && result.stdout.includes(END_MARK) && result.stderr.includes(END_MARK)) answer();
  };
  for (const name of ["stdout", "stderr"])
    child[name].setEncoding("utf8").on("data", (text) => note(() => (result[name] += text)));
  child.on("message", (status) => note(() => (result.status = status)));
  const giveUp = (ending) => {
    if (host !== child) return;
    host = null;
    answer(ending);
  };
  // A command that exits, crashes or is killed takes the host with it, and the next one gets a new host.
  return child.on("close", (status, signal) => giveUp({ status, signal })).on("error", (error) => giveUp({ error }));
}

port.on("message", (command) => {
  host ??= startHost();
  result = { status: null, signal: null, stdout: "", stderr: "" };
  timer = setTimeout(() => {
    host.kill("SIGKILL");
    host = null;
    answer({ error: new Error(`Never ended: gz-ia ${command.args.join(" ")}`) });
  }, timeoutMs);
  host.send(command);
});
