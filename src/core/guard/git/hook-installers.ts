import { delimiter, join } from "node:path";
import type { Env } from "../../../base/model/session.ts";
import { writeAtomically } from "../../../base/system/files.ts";
import { findProgram } from "../../../base/system/spawn.ts";

/**
 * A hook installer asks git where hooks go. Told the truth, it would refuse the guard's `core.hooksPath`, overwrite the
 * guard or change the developer's hooks. This `git` sends it to the session's own git directory, where the guard looks
 * first, and passes every other command on.
 */
const GIT_FOR_INSTALLERS = `#!/bin/sh
guard=\${0%/*}/..
IFS= read -r git <"$guard/real-git"
IFS= read -r own <"$guard/git-dir"
case " $* " in
  *" core.hooks"[Pp]"ath "* | " rev-parse --git-common-dir " | " rev-parse "*"--git-path hooks"* | " lfs install "*) ;;
  *) exec "$git" "$@" ;;
esac
[ "$("$git" rev-parse --absolute-git-dir 2>/dev/null)" -ef "$own" ] || exec "$git" "$@"

case "$1 $2" in
  "config --global" | "config --system" | "config --file" | "config -f") ;;
  "config "*)
    case " $* " in *" --unset"* | *" unset "*) rm -f "$own/hooks-path"; exit ;; esac
    while case $1 in core.hooks[Pp]ath) false ;; esac; do shift; done
    if [ $# -gt 1 ]; then printf '%s\\n' "$2" >"$own/hooks-path"; exit; fi
    echo "$PPID" >"$own/hooks-installer"
    exec cat "$own/hooks-path" 2>/dev/null ;;
  "rev-parse --git-common-dir")
    # pre-commit adds /hooks to this. Scripts find the main checkout by it, so only one who has just asked for the hooks path is sent elsewhere.
    if [ "$(cat "$own/hooks-installer" 2>/dev/null)" = "$PPID" ]; then rm "$own/hooks-installer"; printf '%s\\n' "$own"; exit; fi ;;
  *) mkdir -p "$own/hooks"; exec "$git" -c "core.hooksPath=$own/hooks" "$@" ;;
esac
exec "$git" "$@"
`;

/** The variables under which a `setup` command installs hooks for its session alone. `folder` is the session's guard. */
export function hookInstallerVariables(folder: string, env: Env): Env {
  const git = findProgram("git", env);
  if (git === null) return {};
  writeAtomically(join(folder, "real-git"), `${git}\n`);
  writeAtomically(join(folder, "bin/git"), GIT_FOR_INSTALLERS, 0o755);
  return { PATH: `${join(folder, "bin")}${delimiter}${env.PATH}` };
}
