import { hostsIn, reachesInternet } from "../../base/model/network.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import type { Network } from "../../base/model/session.ts";
import { runnerOf } from "../../runners/runner-of.ts";

function networkLine(network: Network): string {
  if (network === "host") return "";
  if (reachesInternet(network)) {
    const ports = hostsIn(network).length > 0 ? `, apart from ${hostsIn(network).join(", ")}` : "";
    return ` The network reaches the internet. Its loopback is your own, with none of the developer's servers${ports}.`;
  }
  return network === "none" ? " There is no network." : ` The network reaches only ${hostsIn(network).join(", ")}.`;
}

const wayOut = (how: string): string =>
  `If you cannot or should not go on (the task is unclear or impossible, or a check could only pass by weakening it), ${how} and end your turn. That is no failure.`;

/** A configured provider has none of our tools. */
export const WAY_OUT_BY_COMMAND = wayOut('run `gz-ia ask "<question>"`');

/** The note that tells an agent where it is and what it may do. */
export function briefingFor(record: SessionRecord, base: string): string {
  const { id, path, branch, port } = record;
  const isolated = [
    `You work in your own git worktree, ${path}, on the branch ${branch}. Edit and commit there freely.`,
    `The developer's checkout is ${base}. You may read it, but never change it or run git in it, nor in another session.`,
    "Do not push, switch to the developer's branches or change git's config. The developer reviews your diff and integrates it.",
    "Other agents may be changing the same files in worktrees of their own. You need not keep out of their way.",
    "Project instructions are those of the developer's checkout, for subfolders too. Editing your copies does not change them.",
  ];
  const lines = [
    ...(record.isWorktree
      ? isolated
      : [`You work directly in ${path}, with no worktree: every change is real at once.`]),
    record.permission === "readonly" && "This session is read-only: look and report, and change nothing.",
    runnerOf(record).confines &&
      `You are in a sandbox, where only your worktree reaches the developer: what you write in the home folder does not.${networkLine(record.network)}`,
    port !== null && `For servers, use the ports ${port} to ${port + 9}.`,
    port !== null &&
      "Any variable GZ_IA_PORT_<NAME> is the port of a service that already runs for this session alone.",
    record.parentId === null
      ? wayOut("call the tool ask_developer")
      : "Another agent started you. It gets your last message, so make that a short report.",
  ];
  return [`# gz-ia session ${id}\n`, ...lines.filter(Boolean).map((line) => `- ${line}`)].join("\n");
}

/** Null where the developer was at the root. */
export function folderNote(folder: string, here: boolean): string | null {
  if (folder === "") return null;
  const start = here ? "You start in your worktree's copy of it." : "You start at your worktree's root.";
  return `The developer gave this task from the folder ${folder}, so its paths may be relative to that. ${start}`;
}
