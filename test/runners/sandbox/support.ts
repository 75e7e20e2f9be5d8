import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { needs, skipBecause } from "../../support/programs.ts";
import { scratchRepo } from "../../support/scratch.ts";

/** A scratch repository, on a machine where bubblewrap works. */
export function sandboxRepo(testContext, options = {}) {
  needs(testContext, "bwrap");
  const trial = spawnSync("bwrap", ["--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]);
  if (trial.status !== 0) skipBecause(testContext, `bubblewrap does not work here: ${trial.stderr}`);
  const repo = scratchRepo(options);
  return {
    ...repo,
    /** A sandboxed session with no agent. `sh` runs a script inside it, and `outside` is its worktree from here. */
    sandboxed(...flags) {
      const session = JSON.parse(repo.gz("new", "--sandbox", "--json", ...flags));
      const argv = (script, args) => ["exec", session.id, "--", "sh", "-ec", script, "sh", ...args];
      return {
        ...session,
        outside: repo.at(session.path),
        sh: (script, ...args) => repo.gz(...argv(script, args)),
        trySh: (script, ...args) => repo.tryGz(...argv(script, args)),
        start: (script, ...args) => repo.startGz(argv(script, args)),
      };
    },
  };
}

/** The developer's own upkeep. `git gc` writes a commit graph, which only a later `git fsck` checks. */
export function requireHealthy(repo) {
  repo.sh(`git fsck --no-dangling; git gc -q --prune=now; git fsck --no-dangling
    rm -rf ../mirror; git clone -q --mirror --no-local . ../mirror`);
}

/** `gz-ia` on a machine that refuses an overlay: its sessions are on one already, as in a container. */
export function withoutOverlays(repo) {
  const script = `mkdir -p "$1/upper" "$1/work" "$2"; cd "$1"; ln -sfn "$2" lower
    mount -n -t overlay -o lowerdir=lower,upperdir=upper,workdir=work,userxattr overlay "$2"
    cd "$3"; shift 3; exec setpriv --ambient-caps=-all --inh-caps=-all gz-ia "$@"`;
  const sandboxes = join(repo.read(".git/gz-ia/outside"), "sandboxes");
  const namespace = ["bwrap", "--unshare-user", "--cap-add", "ALL", "--dev-bind", "/", "/"];
  return [...namespace, "sh", "-ec", script, "sh", join(repo.root, "container"), sandboxes, repo.dir];
}

/** Every name, mode and content under a folder, but for the entries named like `except`. */
export function contentsOf(folder, except = "", alsoExcept = "") {
  const listing = "-printf '%p %m %l\\n' -type f -exec cksum {} +";
  return folder.sh(`find . -name "$1" -prune -o -name "$2" -prune -o ${listing} | sort`, except, alsoExcept);
}
