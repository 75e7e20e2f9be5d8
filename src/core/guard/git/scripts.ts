/**
 * The guard's shell scripts. They are the same for every session: paths and ids are read from the data files
 * beside them. Plain `sh` with no subprocess on the allowed path, because one fetch can run them hundreds of times.
 */

/** The hooks that git runs on the client's side. Each gets a stub, so the project's own hook of that name runs. */
export const HOOK_NAMES = [
  "applypatch-msg",
  "commit-msg",
  "post-applypatch",
  "post-checkout",
  "post-commit",
  "post-merge",
  "post-rewrite",
  "pre-applypatch",
  "pre-auto-gc",
  "pre-commit",
  "pre-merge-commit",
  "pre-push",
  "pre-rebase",
  "prepare-commit-msg",
  "reference-transaction",
  "sendemail-validate",
];

/** Git runs this one after most commands and few projects have it, so it gets a stub only in those that do. */
export const RARE_HOOK = "post-index-change";

export const HOOK_STUB = `#!/bin/sh
# Written by gz-ia, and written again at each launch.
guard=\${0%/*}/..
. "$guard/dispatch"
`;

const REFUSE = `IFS= read -r id <"$guard/id"
refuse() {
  printf 'gz-ia: refused %s: %s\\n' "$1" "$2" >&2
  { IFS= read -r node; IFS= read -r program; IFS= read -r events; } <"$guard/reporter"
  "$node" "$program" git-refusal "$events" "$1" "$2" </dev/null >/dev/null 2>&1
  exit 1
}
refuse_push() {
  refuse "git push" "a session cannot push. Commit your work here; the developer reviews it and integrates it with gz-ia get."
}
`;

/** Stands in for a server. Its error packet keeps git from blaming the user's access rights. */
export const REFUSE_PUSH = `guard=\${0%/*}
${REFUSE}(refuse_push)
printf '001cERR nothing was pushed.\\n'
`;

export const DISPATCH = `${REFUSE}
IFS= read -r base <"$guard/base"

check_update() {
  [ . -ef "$base" ] && refuse "to change $ref in the base checkout" "this session is isolated. Run git in its own worktree."
  case $ref in
    refs/heads/harness/*)
      owner=\${ref#refs/heads/harness/}
      if [ -f "$guard/owned/\${owner%%-*}" ]; then
        case $owner:$new in *-*:* | *:*[!0]*) return 0 ;; esac
        refuse "to delete or rename $ref" "the session's work is kept on that branch."
      fi ;;
    refs/bisect/* | refs/worktree/* | refs/rewritten/* | refs/remotes/* | refs/stash) return 0 ;;
    */*) ;;
    *) return 0 ;;
  esac
  refuse "to change $ref" "a session may change only its own branches, harness/$id and harness/$id-<name>."
}

check_updates() {
  while read -r old new ref; do [ -z "$ref" ] || check_update; done
}

# A relative hooks folder that is generated and ignored, like husky's, exists only in the base checkout.
IFS= read -r folder <"$guard/project-hooks"
case $folder in /*) ;; *) if [ -d "$folder" ]; then folder=./$folder; else folder=$base/$folder; fi ;; esac
project_hook=$folder/\${0##*/}

# What the setup command installed for this session comes first.
IFS= read -r own <"$guard/git-dir"
folder=$own/hooks
[ ! -f "$own/hooks-path" ] || IFS= read -r folder <"$own/hooks-path"
[ ! -x "$folder/\${0##*/}" ] || [ "$folder" -ef "$guard/hooks" ] || project_hook=$folder/\${0##*/}
[ -x "$project_hook" ] && [ -f "$project_hook" ] || project_hook=

case \${0##*/}:$1 in
  pre-push:*) refuse_push ;;
  reference-transaction:prepared)
    [ -n "$project_hook" ] || { check_updates; exit 0; }
    updates=$(cat)
    printf '%s\\n' "$updates" | check_updates || exit 1
    printf '%s\\n' "$updates" | "$project_hook" "$@"
    exit ;;
esac
[ -z "$project_hook" ] || exec "$project_hook" "$@"
`;
