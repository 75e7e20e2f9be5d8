import { expect } from "vitest";

/** The type, mode, time and bytes of everything in a folder. */
export const fingerprintOf = (place, folder) =>
  place.sh(`find "$1" -printf '%p %y %m %T@ %l\\n' | sort | cksum; find "$1" -type f -exec cat {} + | cksum`, folder);

/** Runs a script in a session as an agent would, and gives its status with all that it printed. */
export function tryIn(repo, session, script) {
  const { status, stdout, stderr } = repo.tryGz("exec", session.id, "--", "sh", "-ec", script);
  return { status, output: stdout + stderr };
}

export function runIn(repo, session, script) {
  const { status, output } = tryIn(repo, session, script);
  expect(status, output).toBe(0);
  return output;
}
