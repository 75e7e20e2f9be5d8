import { type CommandHint, hint } from "../base/model/error.ts";

/** Whether bubblewrap could work here at all. Where it cannot, no hint should offer it. */
export function canHaveSandbox({ platform, arch }: Pick<NodeJS.Process, "platform" | "arch"> = process): boolean {
  return platform === "linux" && ["x64", "arm64"].includes(arch);
}

/** A container stands in for the sandbox. */
export function inContainer(purpose: string, ...flags: string[]): CommandHint {
  return hint(
    `${purpose} in a container (see gz-ia's docs/runners.md)`,
    ["gz-ia", "run", ...flags, "--on"],
    "<runner> ...",
  );
}
