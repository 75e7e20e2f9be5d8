import { readFileSync } from "node:fs";
import { processesOf, scratchRepo } from "../../support/scratch.ts";

// A later prompt begins with what has happened so far, and ends with advice on how to ask.
const RUN_NEWEST_MESSAGE = 'message=${0##*"# The new message"}; eval "${message%%If you cannot or should not*}"';

export const shellProvider = (flags) =>
  `[providers.shell]\ncommand = ${JSON.stringify(["sh", flags, RUN_NEWEST_MESSAGE, "{prompt}"])}`;

/** Its provider runs the prompt as a shell script. `notify` appends to ~/events. */
export function repoWithShellAgent(config = "") {
  const repo = scratchRepo();
  const provider = shellProvider("-ec");
  repo.write("../home/.config/gz-ia/config.toml", `provider = "shell"\nspare = false\n${config}\n${provider}\n`);
  const lines = (name) => (repo.has(`../home/${name}`) ? repo.read(`../home/${name}`).split("\n").filter(Boolean) : []);
  return {
    ...repo,
    lines,
    open: (gate) => repo.write(`../home/${gate}`, ""),
    states: () => Object.fromEntries(repo.json("list").sessions.map(({ name, state }) => [name, state])),
    /** As a restart of the machine would. */
    killEverything() {
      for (let pids = processesOf(repo.home); pids.length > 0; pids = processesOf(repo.home)) {
        // Stopped first, so that none of them sees another die.
        for (const signal of ["STOP", "KILL"]) repo.run(["kill", `-${signal}`, ...pids.map(String)]);
      }
    },
  };
}

export const until = (gate) => `until test -e ~/${gate}; do sleep 0.05; done`;

export const parentOf = (pid) => Number(readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ")[1]);

/** The most that were between their `+` line and their `-` line at once. */
export function mostAtOnce(lines) {
  let now = 0;
  return Math.max(...lines.map((line) => (now += line[0] === "+" ? 1 : -1)));
}
