import { existsSync, readFileSync } from "node:fs";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { Launch } from "../../base/model/launch.ts";
import type { Env } from "../../base/model/session.ts";
import { findProgram } from "../../base/system/spawn.ts";
import { inContainer } from "../container-hint.ts";
import type { MountTable } from "./mounts.ts";

/** The sandbox's own folder inside. Paths under it stay right when the repository is moved. */
export const INSIDE = "/run/gz-ia";

export const WITHOUT_SANDBOX = [
  inContainer("Or start a session"),
  hint("Or with the other guards only", ["gz-ia", "run", "--no-sandbox", "..."]),
];

export function findBubblewrap(env: Env): string {
  const program = findProgram("bwrap", env);
  if (program !== null) return program;
  throw new HarnessError("no-sandbox", "The sandbox needs bubblewrap, and there is no bwrap on the PATH.", [
    "Install it: sudo apt install bubblewrap (or dnf install, or pacman -S)",
    ...WITHOUT_SANDBOX,
  ]);
}

/** Root would keep its capabilities, and with them could mount everything writable again. */
export const ISOLATION = [
  ...["--die-with-parent", "--unshare-user-try", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"],
  ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
];

/** Is in the command line of every process that stands between the supervisor and the agent. */
export const RESTORE_SIGNALS = "--default-signal=HUP,INT,QUIT,TERM";

// bubblewrap dies of Ctrl-C and takes the agent with it, so it starts with these signals ignored.
const OUTSIDE_SCRIPT = `trap '' HUP INT QUIT TERM; filter=$1; shift; exec "$@" 9<"$filter"`;

// The bridge prints its port and closes its output once it is listening.
const BRIDGE_SCRIPT = `port=$("$1" "$2" "$3" </dev/null &); shift 3
[ -n "$port" ] || { echo "gz-ia: the sandbox's proxy did not start" >&2; exit 125; }`;
// The JVM reads none of the usual variables.
const PROXY_SCRIPT = `proxy=http://127.0.0.1:$port
export HTTP_PROXY=$proxy HTTPS_PROXY=$proxy http_proxy=$proxy https_proxy=$proxy
java="-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=$port -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=$port"
export JAVA_TOOL_OPTIONS="$JAVA_TOOL_OPTIONS $java"`;

/** Ubuntu 25.10's `env` cannot restore signals, and GNU's is beside it under this name. */
const ENV = existsSync("/usr/bin/gnuenv") ? "/usr/bin/gnuenv" : "/usr/bin/env";

/** `env` would take a program with "=" in its name for a variable, so a shell starts it. */
export const AGENT_PREFIX = [ENV, RESTORE_SIGNALS, "/bin/sh", "-c", 'exec "$@"', "gz-ia"];

/** Not the worktree: an empty entry of LD_LIBRARY_PATH would have bubblewrap load an agent's library from there. */
const OUTSIDE_FOLDER = "/";

export interface Confinement {
  mounts: MountTable;
  /** The command that enters the namespaces which the session's sandboxes share. */
  enter: string[];
  /** The file that holds the seccomp filter. */
  filter: string;
  unsharesNetwork: boolean;
  /** The command that joins the sandbox's loopback to the proxy, and whether programs are to use it as one. */
  bridge?: { command: [node: string, script: string, settings: string]; isProxy: boolean };
}

function hasControllingTerminal(): boolean {
  const stat = readFileSync("/proc/self/stat", "utf8");
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ")[4] !== "0";
}

export function inBubblewrap(launch: Launch, { mounts, enter, filter, unsharesNetwork, bridge }: Confinement): Launch {
  const bubblewrap = [
    ...enter,
    findBubblewrap(launch.env),
    ...ISOLATION,
    ...(unsharesNetwork ? ["--unshare-net"] : []),
    // A new session keeps `kill 0` inside, but would cost an agent its terminal.
    ...(hasControllingTerminal() ? [] : ["--new-session"]),
    ...mounts.toArguments(),
    ...["--seccomp", "9", "--chdir", launch.cwd, "--"],
  ];
  const script = [BRIDGE_SCRIPT, ...(bridge?.isProxy ? [PROXY_SCRIPT] : []), 'exec "$@"'].join("\n");
  const inside = [...(bridge ? ["/bin/sh", "-c", script, "gz-ia", ...bridge.command] : []), ...AGENT_PREFIX];
  return {
    ...launch,
    cwd: OUTSIDE_FOLDER,
    argv: ["/bin/sh", "-c", OUTSIDE_SCRIPT, "gz-ia", filter, ...bubblewrap, ...inside, ...launch.argv],
  };
}

/** For gz-ia's own short commands, which have no terminal and need no network. */
export function inPlainBubblewrap(launch: Launch, mounts: MountTable): Launch {
  const options = [...ISOLATION, "--unshare-net", "--new-session", ...mounts.toArguments(), "--chdir", launch.cwd];
  return { ...launch, cwd: OUTSIDE_FOLDER, argv: [findBubblewrap(launch.env), ...options, "--", ...launch.argv] };
}
