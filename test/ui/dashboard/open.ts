import { openTerminal } from "../../support/terminal.ts";

/** The dashboard, started from a shell that outlives it. */
export async function openDashboard(testContext, repo, options) {
  const script =
    'trap : INT; echo before; stty -g > ../tty-before; gz-ia; s=$?; stty -g > ../tty-after; echo "status $s"; exec cat';
  const terminal = openTerminal(testContext, repo, ["sh", "-c", script], options);
  await terminal.shows("q quit");
  return terminal;
}

export function dashboardProcess(repo, terminal) {
  return repo.sh('pgrep -P "$1"', terminal.ask("pane_pid"));
}
