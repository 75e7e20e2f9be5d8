import { eventually } from "../../support/scratch.ts";

/** Starts `gz-ia preview`, and waits for its first line. */
export async function startPreview(repo, ...args) {
  const { child, output, done } = repo.startGz(["preview", "--no-open", ...args]);
  await eventually(() => output.stdout.includes("\n") || child.exitCode !== null, 90_000);
  if (!output.stdout) throw new Error(output.stderr);
  return { url: output.stdout.split("\n")[0], output, done, stop: () => child.kill("SIGINT") && done };
}
