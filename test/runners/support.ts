import * as fs from "node:fs";
import { join } from "node:path";
import { at, eventually, processesOf, scratchRepo } from "../support/scratch.ts";

/** Adds to the user's own config, which needs no approval. */
export function configure(repo, toml) {
  const file = join(repo.home, ".config/gz-ia/config.toml");
  const earlier = repo.has(file) ? repo.read(file) : "";
  // Keys outside a table must come first.
  repo.write(file, toml.startsWith("[") ? `${earlier}\n${toml}\n` : `${toml}\n${earlier}`);
}

/** The same repository, with the runner `far` and the variables that it takes to reach that. */
export function withRunner(repo, { runner, env = {} }) {
  configure(repo, `[runners.far]\n${runner}`);
  return { ...repo, ...at(repo.dir, { ...repo.env, ...env }) };
}

/** A repository whose runner `far` is a `command` that passes on no variable, and that `cut` makes fail. */
export function relayRepo(options?) {
  const repo = scratchRepo(options);
  const [relay, folder] = ["relay", "far"].map((name) => join(repo.root, name));
  const script = `#!/bin/sh
    [ ! -e "$0.down" ] || { echo "no route to host" >&2; exit 255; }
    echo $$ >>"$0.pids"
    exec env -i PATH="$PATH" HOME="$HOME" GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_GLOBAL=/dev/null "$@"`;
  repo.write(relay, script, 0o755);
  const clone = () =>
    join(
      folder,
      fs.readdirSync(folder).find((name) => /^repo-[0-9a-f]+$/.test(name)),
    );
  return {
    ...withRunner(repo, { runner: `command = ["${relay}"]\nfolder = "${folder}"\nenv = ["CARRIED_*"]` }),
    folder,
    clone: () => repo.at(clone()),
    there: (id) => repo.at(join(clone(), ".harness/worktrees", id)),
    cut() {
      repo.write(`${relay}.down`, "");
      for (const pid of repo.read(`${relay}.pids`).match(/\d+/g)) {
        // The id may have been given to another process since.
        const isRelay = repo.run(["grep", "-qa", "gz-ia:ready", `/proc/${pid}/cmdline`]).status === 0;
        if (isRelay && repo.run(["grep", "-qa", repo.home, `/proc/${pid}/environ`]).status === 0)
          repo.run(["kill", "-KILL", pid]);
      }
    },
    mend: () => fs.rmSync(`${relay}.down`),
  };
}

/** A delete writes its snapshot in the background, and `git fsck` calls a commit missing that appears while it runs. */
export async function fsckWhenTidy(repo) {
  const isTidying = (pid) =>
    /worker\.cjs (tidy|warm|sweep|runners) /.test(repo.run(["ps", "-ww", "-o", "args=", "-p", String(pid)]).stdout);
  await eventually(() => !processesOf(repo.home).some(isTidying));
  repo.git("fsck", "--strict");
}
