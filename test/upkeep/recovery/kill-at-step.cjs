// Preloaded into the real CLI, to kill it at its Nth change: node --require kill-at-step.cjs, with KILL_AT_STEP=N.
// A change is a rename, which is how every journal entry and record is written, or a git command that writes.
const childProcess = require("node:child_process");
const fs = require("node:fs");

const WRITING_COMMANDS = ["update-ref", "read-tree", "checkout-index", "worktree", "commit", "hook", "symbolic-ref"];
let stepsLeft = Number(process.env.KILL_AT_STEP);

function step() {
  if (--stepsLeft === 0) process.kill(process.pid, "SIGKILL");
}

const { renameSync } = fs;
fs.renameSync = (...args) => {
  step();
  return renameSync(...args);
};

// The git command is left running with no parent, as it would be after a real kill.
const { spawn } = childProcess;
childProcess.spawn = (program, args, options) => {
  const child = spawn(program, args, options);
  if (program === "git" && args.some((word) => WRITING_COMMANDS.includes(word))) step();
  return child;
};
