import { scratchRepo } from "../../support/scratch.ts";

const FILES = { f: "1\n2\n3\n4\n5\n6\n7\n8\n" };

const PRELUDE = `
  run() { name=$1 script=$2; shift 2; gz-ia run --name "$name" "$@" -- sh -ec "$script"; }
  inside() { gz-ia exec "$1" -- sh -ec "$2"; }
  commit() { git add -A; git commit -qm "$1"; }`;

/** A repository in which this shell script has run. */
export function after(script) {
  const repo = scratchRepo({ files: FILES });
  repo.sh(`${PRELUDE}\n${script}`);
  return repo;
}

/** The same repository with a session for each script, made in turn. It costs half of what `run` in a script does. */
export function withSessions(scripts) {
  const repo = scratchRepo({ files: FILES });
  for (const [name, script] of Object.entries(scripts)) repo.session(name, script);
  return repo;
}

export const contents = (repo) => repo.sh("git status --porcelain; git grep '' -- ':!f' | xargs");

/** From now on no sandbox can be made, as on a machine whose sessions run in containers. */
export const breakSandbox = (repo) => repo.write("../bin/bwrap", "#!/bin/sh\necho not here >&2; exit 1\n", 0o755);
